"""Filters on a UMat, which OpenCV runs through OpenCL."""

import zlib

import cv2
import numpy

assert cv2.ocl.useOpenCL()
image = cv2.UMat(numpy.random.default_rng(1).integers(0, 256, (240, 320, 3), dtype=numpy.uint8))
for _ in range(5):
    gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    _, mask = cv2.threshold(cv2.blur(gray, (5, 5)), 127, 255, cv2.THRESH_BINARY)
    print(zlib.crc32(mask.get().tobytes()))
