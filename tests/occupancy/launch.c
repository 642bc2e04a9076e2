/* Usage: occupancy_launch STEP...
 * Builds and launches kernels on the first GPU, or failing that the first device, and prints what
 * the driver tells the program itself.
 *
 *   source=FILE options=TEXT          for the builds that follow
 *   build | link | from_binary        from source, by compiling and linking, or from the last build
 *   log                               prints the build log
 *   launch=KERNEL,GLOBAL,LOCAL,BYTES  LOCAL 0 leaves it to the driver; BYTES is a __local argument
 *   transfer=BYTES                    writes and reads, and prints their events' nanoseconds */
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PLATFORMS = 16, DATA_BYTES = 16 << 20, TRANSFERS = 5 };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem data;
static cl_int status;
static char source[1 << 16];
static const char *options = "";

static void check(cl_int result, const char *what) {
    if (result == CL_SUCCESS)
        return;
    fprintf(stderr, "%s: %d\n", what, result);
    exit(EXIT_FAILURE);
}

static void open_device(void) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    check(clGetPlatformIDs(MAX_PLATFORMS, platforms, &count), "platforms");
    for (cl_uint i = 0; i < count && i < MAX_PLATFORMS && !device; i++)
        clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    if (!device)
        check(clGetDeviceIDs(platforms[0], CL_DEVICE_TYPE_ALL, 1, &device, NULL), "devices");
    char name[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name - 1, name, NULL);
    printf("device %s\n", name);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "context");
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    check(status, "queue");
    data = clCreateBuffer(context, CL_MEM_READ_WRITE, DATA_BYTES, NULL, &status);
    check(status, "buffer");
}

static void read_source(const char *path) {
    FILE *file = fopen(path, "r");
    check(file ? CL_SUCCESS : CL_INVALID_VALUE, path);
    source[fread(source, 1, sizeof source - 1, file)] = '\0';
    fclose(file);
}

static void build(const char *step) {
    if (strcmp(step, "from_binary") == 0) {
        size_t size = 0;
        check(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL), step);
        unsigned char *binary = malloc(size + 1);
        check(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL), step);
        program = clCreateProgramWithBinary(context, 1, &device, &size,
                                            (const unsigned char **)&binary, NULL, &status);
        free(binary);
    } else {
        program = clCreateProgramWithSource(context, 1, (const char *[]){source}, NULL, &status);
    }
    check(status, step);
    if (strcmp(step, "link") == 0) {
        check(clCompileProgram(program, 1, &device, options, 0, NULL, NULL, NULL, NULL), step);
        program = clLinkProgram(context, 1, &device, "", 1, &program, NULL, NULL, &status);
    } else {
        status = clBuildProgram(program, 1, &device, options, NULL, NULL);
    }
    check(status, step);
}

static void print_log(void) {
    static char log[1 << 16];
    check(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL),
          "log");
    puts(log);
}

static void launch(char *fields) {
    const char *name = strsep(&fields, ",");
    size_t numbers[3] = {0};
    for (int i = 0; i < 3 && fields; i++)
        numbers[i] = strtoul(strsep(&fields, ","), NULL, 10);
    cl_kernel kernel = clCreateKernel(program, name, &status);
    check(status, name);
    check(clSetKernelArg(kernel, 0, sizeof data, &data), name);
    if (numbers[2])
        check(clSetKernelArg(kernel, 1, numbers[2], NULL), name);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &numbers[0],
                                 numbers[1] ? &numbers[1] : NULL, 0, NULL, NULL),
          name);
    check(clFinish(queue), name);
    cl_ulong local_bytes = 0;
    clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof local_bytes,
                             &local_bytes, NULL);
    printf("local_mem %s %llu\n", name, (unsigned long long)local_bytes);
    clReleaseKernel(kernel);
}

static void print_duration(const char *direction, cl_event event) {
    cl_ulong start = 0, end = 0;
    check(clWaitForEvents(1, &event), direction);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    printf("%s %llu\n", direction, (unsigned long long)(end - start));
    clReleaseEvent(event);
}

static void transfer(size_t bytes) {
    void *host = calloc(bytes + 1, 1);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    check(status, "buffer");
    for (int i = 0; i < TRANSFERS; i++) {
        cl_event event;
        check(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, &event),
              "write");
        print_duration("host_to_device", event);
        check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, &event), "read");
        print_duration("device_to_host", event);
    }
    clReleaseMemObject(buffer);
    free(host);
}

int main(int argc, char **argv) {
    open_device();
    for (int i = 1; i < argc; i++) {
        char *value = argv[i];
        const char *step = strsep(&value, "=");
        if (!value && strcmp(step, "log") == 0)
            print_log();
        else if (!value)
            build(step);
        else if (strcmp(step, "source") == 0)
            read_source(value);
        else if (strcmp(step, "options") == 0)
            options = value;
        else if (strcmp(step, "launch") == 0)
            launch(value);
        else if (strcmp(step, "transfer") == 0)
            transfer(strtoul(value, NULL, 10));
        else
            check(CL_INVALID_VALUE, step);
    }
    return EXIT_SUCCESS;
}
