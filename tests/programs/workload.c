/* A small job. Built with LINKED it calls OpenCL by name, and without through dlsym. */
#include "workload.h"

#include "witness.h"

#include <dlfcn.h>

#ifdef LINKED
#define FIND(name) name
#else
#define FIND(name) ((__typeof__(name) *)find(library, #name))

static void *find(void *library, const char *name) {
    void *function = dlsym(library, name);
    witness_require(function, name);
    return function;
}
#endif

#define DO(name, ...) witness_require(WITNESS(#name, FIND(name)(__VA_ARGS__)) == CL_SUCCESS, #name)
#define NEW(name, ...) WITNESS_OBJECT(#name, FIND(name)(__VA_ARGS__, &status_))

static void run(void *library, bool tidies_up) {
    const char *source = "kernel void tick(global int *a) { a[0]++; }";
    cl_platform_id platform;
    cl_device_id device;
    DO(clGetPlatformIDs, 1, &platform, NULL);
    DO(clGetDeviceIDs, platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = NEW(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_command_queue queue = NEW(clCreateCommandQueue, context, device, 0);
    cl_mem buffer = NEW(clCreateBuffer, context, CL_MEM_READ_WRITE, 64, NULL);
    cl_program program = NEW(clCreateProgramWithSource, context, 1, &source, NULL);
    DO(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = NEW(clCreateKernel, program, "tick");
    DO(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffer);
    for (int i = 0; i < 10; i++)
        DO(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL);
    if (!tidies_up)
        return;
    DO(clFinish, queue);
    DO(clReleaseKernel, kernel);
    DO(clReleaseProgram, program);
    DO(clReleaseMemObject, buffer);
    DO(clReleaseCommandQueue, queue);
    DO(clReleaseContext, context);
}

void workload_run(void *library) {
    run(library, true);
}

void workload_abandon(void *library) {
    run(library, false);
}
