"""Array arithmetic, and ten launches whose times go to stderr."""

import sys

import numpy
import pyopencl
import pyopencl.array

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
profiling = pyopencl.command_queue_properties.PROFILING_ENABLE
queue = pyopencl.CommandQueue(context, properties=profiling)

values = pyopencl.array.to_device(queue, numpy.arange(4096, dtype=numpy.int32))
values = values * 3 + values
source = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }"
twice = pyopencl.Program(context, source).build().twice
for _ in range(10):
    event = twice(queue, values.shape, None, values.data)
    event.wait()
    print("twice took", event.profile.end - event.profile.start, file=sys.stderr)
print(values.get().sum(dtype=numpy.int64))
