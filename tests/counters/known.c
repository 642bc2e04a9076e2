/* Runs the kernels of known.cl and a transfer each way on the first GPU. For each command it prints
 * its name, the bytes that it must move, and its start and end on the device's clock. An argument
 * is the milliseconds to wait before the first. */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern const char known_cl[];

enum {
    LAUNCHES = 20,
    REST_US = 2000,
    ELEMENT_BYTES = 16,
    BUFFER_BYTES = 1 << 30,
    TRANSFER_BYTES = 256 << 20
};

static const struct launch {
    const char *name;
    cl_uint bytes, rounds;
    double groups_per_unit;
    size_t group_size;
} launches[] = {
    {"stream_write", BUFFER_BYTES, 32, 8, 256},
    {"stream_read", BUFFER_BYTES, 32, 8, 256},
    {"l2_resident", 8 << 20, 4000, 8, 256},
    {"l1_resident", 16 << 10, 20000, 8, 256},
    {"stride_2", 0, 60000, 8, 256},
    {"stride_32", 0, 4000, 8, 256},
    {"stride_33", 0, 100000, 8, 256},
    {"high_occupancy", 0, 10000, 128, 256},
    {"low_occupancy", 0, 30000, 128, 64},
    {"few_groups", 0, 400000, 0.25, 256},
    {"brief", 0, 1000, 8, 256},
};

static cl_int status;

static void check(const char *what) {
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "known: %s failed with %d\n", what, status);
    exit(EXIT_FAILURE);
}

static cl_device_id first_gpu(void) {
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device = NULL;
    clGetPlatformIDs(16, platforms, &count);
    status = CL_DEVICE_NOT_FOUND;
    for (cl_uint i = 0; i < count && i < 16 && status != CL_SUCCESS; i++)
        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    check("finding a GPU");
    return device;
}

static void print(const char *name, size_t bytes, cl_event event) {
    cl_ulong start_ns, end_ns;
    check(name);
    status = clWaitForEvents(1, &event);
    check(name);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start_ns, &start_ns, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end_ns, &end_ns, NULL);
    clReleaseEvent(event);
    printf("%s %zu %llu %llu\n", name, bytes, (unsigned long long)start_ns,
           (unsigned long long)end_ns);
}

static void run(cl_command_queue queue, cl_program program, cl_mem data, cl_uint units,
                const struct launch *launch) {
    cl_kernel kernel = clCreateKernel(program, launch->name, &status);
    check(launch->name);
    cl_uint count = launch->bytes / ELEMENT_BYTES;
    size_t size = (size_t)(units * launch->groups_per_unit) * launch->group_size;
    size_t bytes = launch->bytes == BUFFER_BYTES ? (size_t)BUFFER_BYTES * launch->rounds
                   : launch->bytes               ? size * ELEMENT_BYTES * launch->rounds
                                                 : 0;
    clSetKernelArg(kernel, 0, sizeof data, &data);
    clSetKernelArg(kernel, 1, sizeof count, &count);
    clSetKernelArg(kernel, 2, sizeof launch->rounds, &launch->rounds);
    for (int i = 0; i < LAUNCHES; i++) {
        cl_event event;
        status = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &size, &launch->group_size, 0, NULL,
                                        &event);
        print(launch->name, bytes, event);
    }
    clReleaseKernel(kernel);
}

static void transfer(cl_context context, cl_command_queue queue, cl_mem data) {
    cl_event event;
    cl_mem pinned = clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, TRANSFER_BYTES, NULL, &status);
    check("clCreateBuffer");
    void *host = clEnqueueMapBuffer(queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                    TRANSFER_BYTES, 0, NULL, NULL, &status);
    check("clEnqueueMapBuffer");
    status = clEnqueueReadBuffer(queue, data, CL_TRUE, 0, TRANSFER_BYTES, host, 0, NULL, &event);
    print("read", TRANSFER_BYTES, event);
    status = clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, TRANSFER_BYTES, host, 0, NULL, &event);
    print("write", TRANSFER_BYTES, event);
    clEnqueueUnmapMemObject(queue, pinned, host, 0, NULL, NULL);
    clFinish(queue);
    clReleaseMemObject(pinned);
}

int main(int argc, char **argv) {
    cl_device_id device = first_gpu();
    cl_uint units;
    clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check("clCreateContext");
    cl_command_queue queue =
        clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check("clCreateCommandQueue");
    const char *source = known_cl;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    status = clBuildProgram(program, 1, &device, "", NULL, NULL);
    check("clBuildProgram");
    cl_mem data = clCreateBuffer(context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL, &status);
    check("clCreateBuffer");

    usleep(argc > 1 ? (useconds_t)strtoul(argv[1], NULL, 10) * 1000 : 0);
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
        run(queue, program, data, units, &launches[i]);
        usleep(REST_US);
    }
    transfer(context, queue, data);

    clReleaseMemObject(data);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return EXIT_SUCCESS;
}
