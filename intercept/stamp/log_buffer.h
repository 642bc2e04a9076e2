/* The buffer behind a log: pinned host memory that kernels can store to. */
#pragma once

#include "intercept/entry/route.h"
#include "intercept/stamp/refusal.h"

struct log_buffer {
    struct route *route;
    cl_command_queue queue; /* of our own, so that mapping waits for nothing of the program's */
    cl_mem memory;
    uint64_t *words; /* the mapping, which kernels reach at the same address */
};

/* Makes a cleared buffer in the context of `program`, which is a copy's. Takes milliseconds, and
 * runs a kernel to see that the device's timer is fine enough and agrees with its events. The
 * buffer must be freed even after a refusal, and only once the launches that use it are over. */
enum stamp_refusal log_buffer_make(struct log_buffer *buffer, struct route *route,
                                   cl_program program, cl_device_id device);

void log_buffer_free(struct log_buffer *buffer);
