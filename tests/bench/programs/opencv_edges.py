"""Usage: opencv_edges.py FRAMES

Finds the edges in 720p frames with OpenCV, which runs filters on a UMat through OpenCL."""

import sys

import cv2
import numpy as np
from result import measure


def find_edges(frame):
    gray = cv2.GaussianBlur(cv2.cvtColor(cv2.UMat(frame), cv2.COLOR_BGR2GRAY), (5, 5), 1.2)
    edges = cv2.magnitude(cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1))
    _, mask = cv2.threshold(cv2.convertScaleAbs(edges), 40, 255, cv2.THRESH_BINARY)
    return cv2.resize(cv2.dilate(mask, None), (640, 360)).get()


def play(count):
    for _ in range(count):
        find_edges(frame)


assert cv2.ocl.useOpenCL()
frame = np.random.default_rng(1).integers(0, 256, (720, 1280, 3), dtype=np.uint8)
measure(play, 5, int(sys.argv[1]), cv2.ocl.Device.getDefault().name())
