#include "intercept/stamp/log_buffer.h"

#include "intercept/stamp/layout.h"
#include "intercept/stamp/rewrite.h"

#include <string.h>

/* An H100's timer steps by 32 ns. */
enum { COARSEST_STEP_NS = 128, LOCATION_HOST_NV = 1 };

typedef cl_mem create_function(cl_context context, cl_mem_flags flags, cl_bitfield nvidia_flags,
                               size_t size, void *host_pointer, cl_int *status);

static cl_mem create_on_host(struct route *route, cl_context context, cl_device_id device) {
    cl_platform_id platform = NULL;
    OWN_CALL(route, clGetDeviceInfo, device, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    create_function *create = (create_function *)OWN_MAKE(
        route, clGetExtensionFunctionAddressForPlatform, platform, "clCreateBufferNV");
    cl_int status;
    return create ? create(context, CL_MEM_READ_WRITE, LOCATION_HOST_NV, STAMP_LOG_BYTES, NULL,
                           &status)
                  : NULL;
}

/* Sets the event's start and end. */
static bool run_timer(const struct log_buffer *buffer, cl_program program, cl_ulong times_ns[2]) {
    struct route *route = buffer->route;
    cl_kernel kernel = OWN_MAKE(route, clCreateKernel, program, REWRITE_TIMER_NAME, NULL);
    if (!kernel)
        return false;
    cl_event event = NULL;
    size_t one = 1;
    bool ok = OWN_CALL(route, clSetKernelArg, kernel, 0, sizeof buffer->memory, &buffer->memory) ==
                  CL_SUCCESS &&
              OWN_CALL(route, clEnqueueNDRangeKernel, buffer->queue, kernel, 1, NULL, &one, &one, 0,
                       NULL, &event) == CL_SUCCESS &&
              OWN_CALL(route, clWaitForEvents, 1, &event) == CL_SUCCESS;
    for (cl_uint i = 0; ok && i < 2; i++)
        ok = OWN_CALL(route, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START + i,
                      sizeof *times_ns, &times_ns[i], NULL) == CL_SUCCESS;
    if (event)
        OWN_CALL(route, clReleaseEvent, event);
    OWN_CALL(route, clReleaseKernel, kernel);
    return ok;
}

enum stamp_refusal log_buffer_make(struct log_buffer *buffer, struct route *route,
                                   cl_program program, cl_device_id device) {
    *buffer = (struct log_buffer){.route = route};
    cl_context context = NULL;
    OWN_CALL(route, clGetProgramInfo, program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    buffer->queue =
        OWN_MAKE(route, clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    if (buffer->queue)
        buffer->memory = create_on_host(route, context, device);
    if (buffer->memory)
        buffer->words =
            OWN_MAKE(route, clEnqueueMapBuffer, buffer->queue, buffer->memory, CL_TRUE,
                     CL_MAP_READ | CL_MAP_WRITE, 0, STAMP_LOG_BYTES, 0, NULL, NULL, NULL);
    if (!buffer->words)
        return STAMP_NO_LOG;
    memset(buffer->words, 0, STAMP_LOG_BYTES);
    cl_ulong times_ns[2];
    /* Memory that has one address on the host and the device stays there until it is released. */
    if (!run_timer(buffer, program, times_ns) || buffer->words[2] != (uintptr_t)buffer->words)
        return STAMP_NO_LOG;
    uint64_t stamp_ns = buffer->words[0], step_ns = buffer->words[1];
    memset(buffer->words, 0, 3 * sizeof *buffer->words);
    return step_ns <= COARSEST_STEP_NS && stamp_ns >= times_ns[0] && stamp_ns <= times_ns[1]
               ? STAMP_ACCEPTED
               : STAMP_COARSE_TIMER;
}

void log_buffer_free(struct log_buffer *buffer) {
    struct route *route = buffer->route;
    if (buffer->words)
        OWN_CALL(route, clEnqueueUnmapMemObject, buffer->queue, buffer->memory, buffer->words, 0,
                 NULL, NULL);
    if (buffer->memory)
        OWN_CALL(route, clReleaseMemObject, buffer->memory);
    if (buffer->queue)
        OWN_CALL(route, clReleaseCommandQueue, buffer->queue);
    *buffer = (struct log_buffer){0};
}
