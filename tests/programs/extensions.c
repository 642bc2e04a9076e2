/* Steps that use extension functions. */
#include "step.h"

#include "../driver/vendor.h"

#include <CL/cl_ext.h>

static void *look_up(struct rig *rig, const char *name) {
    return WITNESS_OBJECT("clGetExtensionFunctionAddressForPlatform",
                          clGetExtensionFunctionAddressForPlatform(rig->platform, name));
}

static void *require(struct rig *rig, const char *name) {
    void *function = look_up(rig, name);
    witness_require(function, name);
    return function;
}

/* As CALL and MAKE, for a function that is looked up first. */
#define CALL_EXTENSION(name, ...)                                                                  \
    do {                                                                                           \
        __typeof__(name) *function_ = require(rig, #name);                                         \
        witness_require(WITNESS(#name, function_(__VA_ARGS__)) == CL_SUCCESS, #name);              \
    } while (0)
#define MAKE_EXTENSION(name, ...)                                                                  \
    ({                                                                                             \
        __typeof__(name) *function_ = require(rig, #name);                                         \
        WITNESS_OBJECT(#name, function_(__VA_ARGS__, &status_));                                   \
    })
#define ENQUEUE(name, ...) CALL_EXTENSION(name, __VA_ARGS__, 0, NULL, rig_next_event(rig))

/* NVIDIA's function, which Khronos' headers lack. */
cl_mem clCreateBufferNV(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);

STEP(look_up) {
    void *first = look_up(rig, step->text);
    witness_saw("found", "%d", first != NULL);
    witness_saw("same_again", "%d", first == look_up(rig, step->text));
}

STEP(usm_commands) {
    static char plain[1024];
    char *host = MAKE_EXTENSION(clHostMemAllocINTEL, rig->context, NULL, 1024, 0);
    char *device = MAKE_EXTENSION(clDeviceMemAllocINTEL, rig->context, rig->device, NULL, 2048, 0);
    char *shared = MAKE_EXTENSION(clSharedMemAllocINTEL, rig->context, rig->device, NULL, 4096, 0);
    ENQUEUE(clEnqueueMemcpyINTEL, rig->queue, CL_FALSE, device + 64, host + 8, 100);
    ENQUEUE(clEnqueueMemcpyINTEL, rig->queue, CL_TRUE, plain, device + 128, 200);
    ENQUEUE(clEnqueueMemcpyINTEL, rig->queue, CL_FALSE, device + 1024, device, 300);
    ENQUEUE(clEnqueueMemcpyINTEL, rig->queue, CL_FALSE, host, plain, 400);
    ENQUEUE(clEnqueueMemFillINTEL, rig->queue, shared, &(cl_int){7}, 4, 500);
    CALL(clFinish, rig->queue);
    CALL_EXTENSION(clMemFreeINTEL, rig->context, host);
    CALL_EXTENSION(clMemFreeINTEL, rig->context, device);
    CALL_EXTENSION(clMemBlockingFreeINTEL, rig->context, shared);
}

/* Runs a buffer of one launch twice, naming the queue only the first time. */
STEP(command_buffer) {
    cl_command_buffer_khr buffer = MAKE_EXTENSION(clCreateCommandBufferKHR, 1, &rig->queue, NULL);
    CALL_EXTENSION(clCommandNDRangeKernelKHR, buffer, NULL, NULL, rig->kernel, 1, NULL,
                   &rig->global_size, NULL, 0, NULL, NULL, NULL);
    CALL_EXTENSION(clFinalizeCommandBufferKHR, buffer);
    ENQUEUE(clEnqueueCommandBufferKHR, 1, &rig->queue, buffer);
    CALL(clFinish, rig->queue);
    ENQUEUE(clEnqueueCommandBufferKHR, 0, NULL, buffer);
    CALL(clFinish, rig->queue);
    CALL_EXTENSION(clReleaseCommandBufferKHR, buffer);
}

STEP(semaphore) {
    cl_semaphore_properties_khr binary[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    cl_semaphore_khr semaphore =
        MAKE_EXTENSION(clCreateSemaphoreWithPropertiesKHR, rig->context, binary);
    ENQUEUE(clEnqueueSignalSemaphoresKHR, rig->queue, 1, &semaphore, NULL);
    ENQUEUE(clEnqueueWaitSemaphoresKHR, rig->queue, 1, &semaphore, NULL);
    CALL_EXTENSION(clReleaseSemaphoreKHR, semaphore);
}

STEP(external_memory) {
    ENQUEUE(clEnqueueAcquireExternalMemObjectsKHR, rig->queue, 1, &rig->buffer);
    ENQUEUE(clEnqueueReleaseExternalMemObjectsKHR, rig->queue, 1, &rig->buffer);
}

/* nv_buffer=BYTES */
STEP(nv_buffer) {
    rig->buffer = MAKE_EXTENSION(clCreateBufferNV, rig->context, 0, 0, step->number, NULL);
}

STEP(khr_queue) {
    rig->queue =
        MAKE_EXTENSION(clCreateCommandQueueWithPropertiesKHR, rig->context, rig->device, NULL);
}

/* Loaders answer the look-up of these with an entry point of their own. */
STEP(loader_extensions) {
    CALL_EXTENSION(clRetainDeviceEXT, rig->device);
    CALL_EXTENSION(clReleaseDeviceEXT, rig->device);
    clGetKernelSubGroupInfoKHR_fn ask = require(rig, "clGetKernelSubGroupInfoKHR");
    WITNESS("clGetKernelSubGroupInfoKHR", ask(rig->kernel, rig->device, 0, 0, NULL, 0, NULL, NULL));
}

STEP(unknown_extension) {
    int (*multiply)(int, int) = require(rig, FAKE_UNKNOWN_FUNCTION);
    witness_saw("product", "%d", multiply(6, 7));
}
