"""Usage: pyopencl_cg.py ITERATIONS

Conjugate gradients on pyopencl's arrays."""

import sys

import numpy as np
import pyopencl as cl
import pyopencl.array as ca
import pyopencl.tools
from result import measure

SIZE = 1 << 16
SOURCE = """kernel void stencil(global const float *x, global float *y) {
    int i = get_global_id(0), n = get_global_size(0);
    y[i] = 2.0001f * x[i] - (i ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
}"""


def solve(queue):
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    stencil = cl.Program(queue.context, SOURCE).build().stencil
    r = ca.to_device(queue, np.random.default_rng(1).random(SIZE, np.float32), allocator=pool)
    p, x, ap = r.copy(), ca.zeros_like(r), ca.zeros_like(r)
    old = ca.dot(r, r).get()
    while True:
        stencil(queue, (SIZE,), None, p.data, ap.data)
        alpha = old / ca.dot(p, ap).get()
        x += alpha * p
        r -= alpha * ap
        new = ca.dot(r, r).get()
        p, old = r + new / old * p, new
        yield


def iterate(count):
    for _ in range(count):
        next(iterations)


queue = cl.CommandQueue(cl.create_some_context(False))
iterations = solve(queue)
measure(iterate, 5, int(sys.argv[1]), queue.device.name)
