/* Most of a program's OpenCL calls are clSetKernelArg, and the driver spends some nanoseconds on
 * each. This writes the same record as call_run, without consulting the API table. */
#pragma once

#include "api.h"

/* Takes the route from `self.route`. */
cl_int set_kernel_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value);

/* The general way, for the cases that the shortcut leaves. Defined with the wrappers. */
cl_int set_kernel_arg_slowly(cl_kernel kernel, cl_uint index, size_t size, const void *value);
