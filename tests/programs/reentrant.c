/* A plugin under which the fake driver calls back: from inside a call it makes the same kind of
 * call through the loader, as a destructor's callback or a lower layer may. */
#include "witness.h"
#include "workload.h"

#include <CL/cl_icd.h>

static cl_icd_dispatch driver;
static cl_event spare_event;
static _Thread_local bool is_inside;

static cl_int set_argument_twice(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    if (!is_inside) {
        is_inside = true;
        CALL(clSetKernelArg, kernel, index, size, value);
        is_inside = false;
    }
    return driver.clSetKernelArg(kernel, index, size, value);
}

static cl_int launch_twice(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                           const size_t *offset, const size_t *global, const size_t *local,
                           cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    if (!is_inside) {
        is_inside = true;
        CALL(clEnqueueNDRangeKernel, queue, kernel, dimensions, NULL, global, NULL, 0, NULL, NULL);
        is_inside = false;
    }
    return driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                         wait_count, wait_list, event);
}

/* The program has no other event, so the outer call is a profiler's own. */
static cl_int release_spare_too(cl_event event) {
    cl_event spare = __atomic_exchange_n(&spare_event, NULL, __ATOMIC_SEQ_CST);
    if (spare)
        witness_require(clReleaseEvent(spare) == CL_SUCCESS, "clReleaseEvent");
    return driver.clReleaseEvent(event);
}

void workload_run(void *library) {
    const char *source = "kernel void tick(global int *a) { a[0]++; }";
    cl_platform_id platform;
    cl_device_id device;
    CALL(clGetPlatformIDs, 1, &platform, NULL);
    CALL(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_command_queue queue = MAKE(clCreateCommandQueue, context, device, 0);
    cl_program program = MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
    CALL(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = MAKE(clCreateKernel, program, "tick");
    spare_event = MAKE(clCreateUserEvent, context);

    cl_icd_dispatch *table = *(cl_icd_dispatch **)platform;
    driver = *table;
    table->clSetKernelArg = set_argument_twice;
    table->clEnqueueNDRangeKernel = launch_twice;
    table->clReleaseEvent = release_spare_too;
    for (int i = 0; i < 5; i++) {
        CALL(clSetKernelArg, kernel, 1, sizeof i, &i);
        CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    }
    CALL(clFinish, queue);
}
