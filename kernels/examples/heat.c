/* Heat spreads through a square plate from its hot top edge. The program is right, but slow in two
 * ways that clprof finds. Defining FIXED follows its advice.
 *
 *     cc -g -O2 heat.c -o heat -lOpenCL
 *     cc -g -O2 -DFIXED heat.c -o heat-fixed -lOpenCL
 *
 * It runs on the first GPU, or else on any device. An argument sets the number of steps. */
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SIDE = 512 };

static const char *source =
    "kernel void diffuse(global const float *now, global float *next) {\n"
    "    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);\n"
    "    int i = y * side + x;\n"
    "    if (x > 0 && y > 0 && x < side - 1 && y < side - 1)\n"
    "        next[i] = (now[i - 1] + now[i + 1] + now[i - side] + now[i + side]) / 4;\n"
    "}\n";

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "heat: %s failed with status %d\n", what, status);
        exit(EXIT_FAILURE);
    }
}

static void simulate(cl_command_queue queue, cl_kernel diffuse, cl_mem plates[2], long steps) {
    const size_t global[2] = {SIDE, SIDE};
#ifdef FIXED
    const size_t local[2] = {32, 4};
#else
    const size_t local[2] = {2, 2};
#endif
    for (long step = 0; step < steps; step++) {
        clSetKernelArg(diffuse, 0, sizeof(cl_mem), &plates[step % 2]);
        clSetKernelArg(diffuse, 1, sizeof(cl_mem), &plates[(step + 1) % 2]);
        cl_int status =
            clEnqueueNDRangeKernel(queue, diffuse, 2, NULL, global, local, 0, NULL, NULL);
        check(status, "a launch");
#ifndef FIXED
        clFinish(queue);
#endif
    }
    check(clFinish(queue), "the last wait");
}

static cl_device_id find_device(cl_device_type type) {
    cl_platform_id platforms[8];
    cl_uint count = 0;
    clGetPlatformIDs(8, platforms, &count);
    cl_device_id device;
    for (cl_uint i = 0; i < count && i < 8; i++)
        if (clGetDeviceIDs(platforms[i], type, 1, &device, NULL) == CL_SUCCESS)
            return device;
    return NULL;
}

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv) {
    long steps = argc > 1 ? labs(strtol(argv[1], NULL, 10)) : 5000;
    cl_device_id device = find_device(CL_DEVICE_TYPE_GPU);
    device = device ? device : find_device(CL_DEVICE_TYPE_ALL);
    check(device ? CL_SUCCESS : CL_DEVICE_NOT_FOUND, "finding a device");

    cl_int status;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "making a context");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "making a queue");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "the build");
    cl_kernel diffuse = clCreateKernel(program, "diffuse", &status);
    check(status, "making the kernel");

    static float plate[SIDE][SIDE];
    for (int x = 0; x < SIDE; x++)
        plate[0][x] = 100;
    cl_mem plates[2];
    for (int i = 0; i < 2; i++) {
        plates[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof plate, plate, &status);
        check(status, "making a buffer");
    }

    double start_ms = now_ms();
    simulate(queue, diffuse, plates, steps);
    double elapsed_ms = now_ms() - start_ms;
    check(clEnqueueReadBuffer(queue, plates[steps % 2], CL_TRUE, 0, sizeof plate, plate, 0, NULL,
                              NULL),
          "the read");
    printf("%.3f degrees near the edge after %ld steps, in %.1f ms\n", plate[8][SIDE / 2], steps,
           elapsed_ms);

    clReleaseMemObject(plates[0]);
    clReleaseMemObject(plates[1]);
    clReleaseKernel(diffuse);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
