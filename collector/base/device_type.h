/* The word for a kind of device, as the `devices` view has it. */
#pragma once

#include <CL/cl.h>

static inline const char *device_type_name(cl_device_type type) {
    return type & CL_DEVICE_TYPE_CPU           ? "cpu"
           : type & CL_DEVICE_TYPE_GPU         ? "gpu"
           : type & CL_DEVICE_TYPE_ACCELERATOR ? "accelerator"
                                               : "custom";
}
