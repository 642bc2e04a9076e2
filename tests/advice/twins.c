/* `twins RULE slow|fixed [TIMES]` makes the mistake that a rule of advice is about, or does the
 * same work as the rule advises. It prints the milliseconds that the work took, and the device: the
 * first of the first platform. */
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern const char twins_source[];

enum { MIB = 1 << 20, BYTES = 16 * MIB, COUNT = BYTES / sizeof(float) };

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_kernel churn;
static cl_mem data;
static bool is_fixed;
static double start_ms;

static void check(cl_int status, int line) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "twins: status %d at line %d\n", status, line);
        exit(EXIT_FAILURE);
    }
}

#define CHECK(call) check(call, __LINE__)

static double now_ms(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

/* What came before was preparation. */
static void start_clock(void) {
    CHECK(clFinish(queue));
    start_ms = now_ms();
}

static cl_kernel build(const char *name, const char *options) {
    const char *source = twins_source;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &device, options, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    CHECK(clReleaseProgram(program));
    return kernel;
}

static cl_mem allocate(cl_mem_flags flags, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, flags, bytes, NULL, &status);
    CHECK(status);
    return buffer;
}

static void *map(cl_mem buffer) {
    cl_int status;
    void *host = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0,
                                    BYTES, 0, NULL, NULL, &status);
    CHECK(status);
    return host;
}

static void *host_memory(bool is_pinned) {
    static char pageable[BYTES];
    return memset(is_pinned ? map(allocate(CL_MEM_ALLOC_HOST_PTR, BYTES)) : pageable, 0, BYTES);
}

static void launch(cl_command_queue on, cl_kernel kernel, cl_mem buffer, cl_int count,
                   cl_int rounds, size_t global, size_t local) {
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof count, &count));
    CHECK(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
    CHECK(clEnqueueNDRangeKernel(on, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
}

static void launch_little(cl_mem buffer) {
    launch(queue, churn, buffer, 256, 1, 256, 64);
}

static void excess_sync(void) {
    for (int i = 0; i < 5000; i++) {
        launch_little(data);
        if (!is_fixed)
            CHECK(clFinish(queue));
    }
}

static void small_transfers(void) {
    enum { PIECE = 256, PIECES = 5000 };
    const char *host = host_memory(false);
    size_t step = is_fixed ? PIECE * PIECES : PIECE;
    start_clock();
    for (size_t at = 0; at < PIECE * PIECES; at += step)
        CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, at, step, host + at, 0, NULL, NULL));
}

static void pageable_transfer(void) {
    const char *host = host_memory(is_fixed);
    start_clock();
    for (int i = 0; i < 50; i++)
        CHECK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
}

static void needless_copy(void) {
    cl_mem buffer = is_fixed ? allocate(CL_MEM_ALLOC_HOST_PTR, BYTES) : data;
    char *host = host_memory(false);
    start_clock();
    for (int i = 0; i < 20; i++) {
        host = memset(is_fixed ? map(buffer) : host, i, BYTES);
        CHECK(is_fixed
                  ? clEnqueueUnmapMemObject(queue, buffer, host, 0, NULL, NULL)
                  : clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
        launch_little(buffer);
    }
}

static void no_overlap(void) {
    const char *host = host_memory(true);
    cl_command_queue queues[2] = {queue, clCreateCommandQueue(context, device, 0, NULL)};
    cl_mem buffers[2] = {data, allocate(0, BYTES)};
    start_clock();
    for (int i = 0; i < 100; i++) {
        int turn = is_fixed ? i % 2 : 0;
        CHECK(clEnqueueWriteBuffer(queues[turn], buffers[turn], CL_FALSE, 0, BYTES, host, 0, NULL,
                                   NULL));
        launch(queues[turn], churn, buffers[turn], COUNT, 2000, COUNT, 256);
        CHECK(clFlush(queues[turn]));
    }
    CHECK(clFinish(queues[1]));
}

static void device_idle(void) {
    cl_device_type type;
    CHECK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    cl_int count = type & CL_DEVICE_TYPE_GPU ? COUNT : 64;
    for (int i = 0; i < 20; i++) {
        launch(queue, churn, data, count, 30000, (size_t)count, 64);
        CHECK(is_fixed ? clFlush(queue) : clFinish(queue));
        nanosleep(&(struct timespec){.tv_nsec = 4000000}, NULL); /* the host's own work */
    }
}

static void group_size(void) {
    for (int i = 0; i < 20; i++)
        launch(queue, churn, data, COUNT, 2000, COUNT, is_fixed ? 64 : 8);
}

static void small_grid(void) {
    for (int i = 0; i < 20; i++)
        launch(queue, churn, data, COUNT, 200, is_fixed ? COUNT : 2048, 256);
}

static void low_occupancy(void) {
    cl_kernel gather = build("gather", "-DGATHER");
    CHECK(clSetKernelArg(gather, 3, is_fixed ? 64 * sizeof(float) : 40 << 10, NULL));
    start_clock();
    for (int i = 0; i < 20; i++)
        launch(queue, gather, data, COUNT, 100, COUNT / 2, 64);
}

/* Four launches with a quarter of the values each, in place of one. */
static void register_spill(void) {
    cl_kernel juggle = build("juggle", is_fixed ? "-DLIVE=96" : "-DLIVE=384");
    start_clock();
    for (int i = 0; i < (is_fixed ? 20 : 5); i++)
        launch(queue, juggle, data, COUNT, 100, COUNT / 4, 128);
}

static void repeated_build(void) {
    for (int i = 0; i < 5; i++) {
        if (!is_fixed) {
            CHECK(clReleaseKernel(churn));
            churn = build("churn", "");
        }
        launch_little(data);
        CHECK(clFinish(queue));
    }
}

static void repeated_alloc(void) {
    for (int i = 0; i < 200; i++) {
        cl_mem buffer = is_fixed ? data : allocate(0, BYTES);
        launch(queue, churn, buffer, COUNT / 16, 1, COUNT / 16, 64);
        CHECK(clFinish(queue));
        if (!is_fixed)
            CHECK(clReleaseMemObject(buffer));
    }
}

static void leak(void) {
    for (int i = 0; i < 40; i++) {
        cl_mem buffer = allocate(0, MIB);
        launch_little(buffer);
        if (is_fixed)
            CHECK(clReleaseMemObject(buffer));
    }
}

static void failed_call(void) {
    clSetKernelArg(churn, is_fixed ? 2 : 3, sizeof(cl_int), &(cl_int){1});
}

static const struct {
    const char *rule;
    void (*run)(void);
} twins[] = {
    {"excess-sync", excess_sync},
    {"small-transfers", small_transfers},
    {"pageable-transfer", pageable_transfer},
    {"needless-copy", needless_copy},
    {"no-overlap", no_overlap},
    {"device-idle", device_idle},
    {"group-size", group_size},
    {"small-grid", small_grid},
    {"low-occupancy", low_occupancy},
    {"register-spill", register_spill},
    {"repeated-build", repeated_build},
    {"repeated-alloc", repeated_alloc},
    {"leak", leak},
    {"failed-call", failed_call},
};

int main(int argc, char **argv) {
    void (*run)(void) = NULL;
    for (size_t i = 0; argc >= 3 && i < sizeof twins / sizeof *twins; i++)
        run = strcmp(argv[1], twins[i].rule) == 0 ? twins[i].run : run;
    is_fixed = run && strcmp(argv[2], "fixed") == 0;
    if (!run || (!is_fixed && strcmp(argv[2], "slow") != 0)) {
        fputs("usage: twins RULE slow|fixed [TIMES]\n", stderr);
        return 2;
    }
    cl_platform_id platform;
    char name[256];
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    CHECK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    churn = build("churn", "");
    data = allocate(0, BYTES);
    CHECK(clEnqueueFillBuffer(queue, data, &(cl_int){0}, sizeof(cl_int), 0, BYTES, 0, NULL, NULL));
    launch_little(data);
    for (long times = argc > 3 ? strtol(argv[3], NULL, 10) : 1; times > 0; times--) {
        start_clock();
        run();
        CHECK(clFinish(queue));
        printf("%.2f ms, ", now_ms() - start_ms);
    }
    puts(name);
    return EXIT_SUCCESS;
}
