"""Usage: with_short_kernels.py WORKLOAD

Launches short kernels often enough for clprof to stamp them, and prints a checksum of all results.
The workloads `spin`, `features` and `crash` need an NVIDIA GPU."""

import ctypes
import sys
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as ca
import pyopencl.clmath
import pyopencl.scan

RANDOM = np.random.default_rng(1)

SPIN = r"""
ulong now(void) { ulong t; asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(t)); return t; }
void spin(ulong ns) { for (ulong end = now() + ns; now() < end;); }
kernel void one_2us(void) { spin(2000); }
kernel void one_20us(void) { spin(20000); }
kernel void one_150us(void) { spin(150000); }
kernel void all_5us(void) { spin(5000); }
kernel void first_group_10us(void) { if (get_group_id(0) == 0) spin(10000); }
kernel void last_warp_7us(void) { if (get_local_id(0) == 255) spin(7000); }
"""

FEATURES = r"""
typedef struct { float scale[7]; int shift; } Options;
constant int primes[] = {2, 3, 5, 7};
__attribute__((noinline)) float twice(float x) { return x > 0.5f ? 2 * x : sin(1e6f * x); }
kernel void early_return(global float *x, local float *shared, int count) {
    int i = get_global_id(0), l = get_local_id(0);
    if (get_group_id(0) >= count) return;
    shared[l] = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l & 1) return;
    x[i] = shared[l + 1] * 0.5f + 0.25f * primes[i & 3];
}
kernel void geometry(global float *x) {
    int row = get_global_id(1) - get_global_offset(1);
    int i = row * 96 + get_global_id(0) - get_global_offset(0);
    x[i] = get_local_size(0) + 1000 * get_local_size(1) + get_num_groups(0) + get_global_id(1);
}
kernel void by_value(global float *x, Options options, global const float *absent) {
    int i = get_global_id(0);
    x[i] = twice(x[i]) * options.scale[i % 7] / (absent ? 1 : 3) + options.shift;
}
kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void sampled(global float *x, read_only image2d_t image, sampler_t given) {
    const sampler_t own = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
    int i = get_global_id(0);
    x[i] += read_imagef(image, own, (float2)(i % 40 + 0.3f, i / 40)).x
          + read_imagef(image, given, (float2)(i % 40, i / 40)).y;
}
"""


def random(*shape):
    return RANDOM.random(shape, np.float32)


def spin(queue):
    sizes = {"all_5us": 1 << 15, "first_group_10us": 1 << 17, "last_warp_7us": 1 << 12}
    kernels = cl.Program(queue.context, SPIN).build().all_kernels()
    while True:
        for kernel in kernels:
            size = sizes.get(kernel.function_name, 1)
            kernel(queue, (size,), (min(size, 256),))
        queue.finish()
        yield np.zeros(1)


def features(queue):
    context, programs = queue.context, []
    for options in ("", "-cl-kernel-arg-info -cl-fast-relaxed-math", "-cl-std=CL3.0 -nv-line-info"):
        built = cl.Program(context, FEATURES).build(options)
        programs.append({kernel.function_name: kernel for kernel in built.all_kernels()})
    image = cl.image_from_array(context, random(32, 32, 4), 4)
    sampler = cl.Sampler(context, False, cl.addressing_mode.CLAMP_TO_EDGE, cl.filter_mode.NEAREST)
    while True:
        for kernels in programs:
            x, count = ca.to_device(queue, random(96 * 64)), np.int32(RANDOM.integers(1, 96))
            kernels["early_return"](queue, x.shape, (64,), x.data, cl.LocalMemory(256), count)
            options = np.append(random(7), count.view(np.float32))
            kernels["by_value"](queue, (1000,), None, x.data[1024:], options, None)
            kernels["sampled"](queue, (1280,), (64,), x.data, image, sampler)
            yield x.get()
            kernels["geometry"](queue, (96, 64), None, x.data, global_offset=(5, int(count)))
            yield x.get()
        yield np.array([context.reference_count, queue.reference_count])


def arrays(queue):
    scan = pyopencl.scan.InclusiveScanKernel(queue.context, np.float32, "a+b", neutral="0")
    while True:
        x, y = ca.to_device(queue, random(50_000)), ca.to_device(queue, random(50_000))
        z = pyopencl.clmath.exp(x) * y + pyopencl.clmath.sin(y * 1000) / (x + 1)
        yield np.array([ca.dot(z, y).get(), ca.max(z).get()])
        yield scan(z).get()


def clblast(queue):
    library, size = ctypes.CDLL("libclblast.so.1"), ctypes.c_size_t
    row_major, plain, half, zero = 101, 111, ctypes.c_float(0.5), size(0)
    end = ctypes.byref(ctypes.c_void_p(queue.int_ptr)), None

    def at(array, stride):
        return ctypes.c_void_p(array.data.int_ptr), zero, size(stride)

    while True:
        a, b, c = (ca.to_device(queue, random(96, 96)) for _ in range(3))
        n, whole = size(96), size(96 * 96)
        product = *at(a, 96), *at(b, 96), half, *at(c, 96)
        assert library.CLBlastSgemm(row_major, plain, plain, n, n, n, half, *product, *end) == 0
        product = *at(a, 96), *at(c, 1), half, *at(b, 1)
        assert library.CLBlastSgemv(row_major, plain, n, n, half, *product, *end) == 0
        assert library.CLBlastSaxpy(whole, half, *at(b, 1), *at(c, 1), *end) == 0
        assert library.CLBlastSdot(whole, *at(a, 1)[:2], *at(b, 1), *at(c, 1), *end) == 0
        yield a.get()
        yield c.get()


def opencv(_):
    import cv2

    assert cv2.ocl.useOpenCL()
    while True:
        image = cv2.UMat((random(240, 320, 3) * 255).astype(np.uint8))
        gray = cv2.GaussianBlur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (5, 5), 1.2)
        edges = cv2.magnitude(cv2.Sobel(gray, cv2.CV_32F, 1, 0), cv2.Sobel(gray, cv2.CV_32F, 0, 1))
        yield cv2.resize(edges, (200, 150)).get()
        yield cv2.dilate(cv2.threshold(gray, 127, 255, cv2.THRESH_BINARY)[1], None).get()


def crash(queue):
    source = "kernel void store(global int *x, long at) { x[at] = 1; }"
    store, x = cl.Program(queue.context, source).build().store, ca.zeros(queue, 1, np.int32)
    for at in [0] * 1500 + [1 << 44]:
        store(queue, (1,), None, x.data, np.int64(at))
        try:
            queue.finish()
        except cl.Error as error:
            print(error.code)
            sys.exit(3)
        time.sleep(0.001)


def await_copies():
    """clprof builds each copy on a thread of its own, and has one more thread for good."""
    while True:
        with suppress(OSError):
            names = [path.read_text() for path in Path("/proc/self/task").glob("*/comm")]
            if names.count("clprof\n") <= 1:
                return
        time.sleep(0.01)


def main():
    queue = cl.CommandQueue(cl.create_some_context(False))
    results, checksum = globals()[sys.argv[1]](queue), 0
    for i in range(1000):
        checksum = zlib.crc32(next(results).tobytes(), checksum)
        if 400 < i < 800:
            await_copies()
    print(checksum)


main()
