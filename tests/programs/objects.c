/* Steps that make and release objects. */
#include "step.h"

#include <stdio.h>
#include <string.h>

#define KERNEL(name, expression)                                                                   \
    "kernel void " name "(global float *a, int rounds) {\n"                                        \
    "    size_t i = get_global_id(0) % 1024;\n"                                                    \
    "    for (int k = 0; k < rounds; k++) a[i] = " expression ";\n"                                \
    "}\n"

static const char *source =
    KERNEL("scale", "a[i] * 0.5f") KERNEL("shift", "a[i] + 1.0f") KERNEL("fold", "fabs(a[i])");

static void make_queue(struct rig *rig, const char *wishes) {
    cl_command_queue_properties bits =
        (strstr(wishes, "profiling") ? CL_QUEUE_PROFILING_ENABLE : 0) |
        (strstr(wishes, "out_of_order") ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    cl_queue_properties list[] = {CL_QUEUE_PROPERTIES, bits, 0};
    const cl_queue_properties *given = strstr(wishes, "null_list")    ? NULL
                                       : strstr(wishes, "empty_list") ? list + 2
                                                                      : list;
    if (strstr(wishes, "list"))
        rig->queue = MAKE(clCreateCommandQueueWithProperties, rig->context, rig->device, given);
    else
        rig->queue = MAKE(clCreateCommandQueue, rig->context, rig->device, bits);
}

static void set_arguments(struct rig *rig) {
    CALL(clSetKernelArg, rig->kernel, 0, sizeof(cl_mem), &rig->buffer);
    CALL(clSetKernelArg, rig->kernel, 1, sizeof(cl_int), &(cl_int){1});
}

/* device=PLATFORM.DEVICE chooses the device of the next `open`. */
static void choose_device(struct rig *rig, const char *choice) {
    char *dot;
    unsigned long platform = strtoul(choice, &dot, 10);
    unsigned long device = *dot ? strtoul(dot + 1, NULL, 10) : 0;
    cl_platform_id platforms[8] = {0};
    cl_device_id devices[8] = {0};
    CALL(clGetPlatformIDs, 8, platforms, NULL);
    rig->platform = platforms[platform];
    CALL(clGetDeviceIDs, rig->platform, CL_DEVICE_TYPE_ALL, 8, devices, NULL);
    rig->device = devices[device];
}

STEP(device) {
    choose_device(rig, step->text);
}

/* Replaces the device by a part of it with one compute unit. */
STEP(sub_device) {
    cl_device_partition_property one_unit[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                               CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id part;
    CALL(clCreateSubDevices, rig->device, one_unit, 1, &part, NULL);
    rig->device = part;
}

/* The context of the next `open` has all devices of the platform. */
STEP(all_devices) {
    rig->uses_all_devices = true;
}

/* Makes all that a launch needs. The value is that of `queue`. */
STEP(open) {
    if (!rig->device)
        choose_device(rig, "0");
    cl_context_properties platform[] = {CL_CONTEXT_PLATFORM, (intptr_t)rig->platform, 0};
    if (rig->uses_all_devices)
        rig->context = MAKE(clCreateContextFromType, platform, CL_DEVICE_TYPE_ALL, NULL, NULL);
    else
        rig->context = MAKE(clCreateContext, NULL, 1, &rig->device, NULL, NULL);
    make_queue(rig, step->text);
    rig->buffer = MAKE(clCreateBuffer, rig->context, CL_MEM_READ_WRITE, BUFFER_BYTES, NULL);
    rig->program = MAKE(clCreateProgramWithSource, rig->context, 1, &source, NULL);
    const cl_device_id *only = rig->uses_all_devices ? NULL : &rig->device;
    CALL(clBuildProgram, rig->program, only != NULL, only, "-DWIDTH=4", NULL, NULL);
    rig->kernel = MAKE(clCreateKernel, rig->program, "scale");
    set_arguments(rig);
}

STEP(close) {
    CALL(clReleaseKernel, rig->kernel);
    CALL(clReleaseProgram, rig->program);
    CALL(clReleaseMemObject, rig->buffer);
    CALL(clReleaseCommandQueue, rig->queue);
    CALL(clReleaseContext, rig->context);
}

/* The value lists any of profiling and out_of_order, and to use the call of OpenCL 2.0, one of
 * list, empty_list and null_list. */
STEP(queue) {
    make_queue(rig, step->text);
}

/* Retains and releases it, as C++ bindings do when they copy a handle. */
STEP(retain_queue) {
    CALL(clRetainCommandQueue, rig->queue);
    CALL(clReleaseCommandQueue, rig->queue);
}

STEP(release_queue) {
    CALL(clReleaseCommandQueue, rig->queue);
}

/* kernel=NAME. The fake driver knows every name. */
STEP(kernel) {
    rig->kernel = MAKE(clCreateKernel, rig->program, *step->text ? step->text : "scale");
    set_arguments(rig);
}

/* With a number, the source gets that many rounds once it has been cloned. */
STEP(clone_kernel) {
    cl_kernel first = rig->kernel;
    rig->kernel = MAKE(clCloneKernel, first);
    if (*step->text)
        CALL(clSetKernelArg, first, 1, sizeof(cl_int), &(cl_int){step->number});
}

/* Takes the first kernel that clCreateKernelsInProgram gives. */
STEP(all_kernels) {
    cl_kernel kernels[8];
    char name[64];
    CALL(clCreateKernelsInProgram, rig->program, 8, kernels, NULL);
    rig->kernel = kernels[0];
    CALL(clGetKernelInfo, rig->kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    witness_saw("kernel", "%s", name);
    set_arguments(rig);
}

STEP(release_kernel) {
    CALL(clReleaseKernel, rig->kernel);
}

/* rounds=N sets how long the kernel runs on a real device. */
STEP(rounds) {
    CALL(clSetKernelArg, rig->kernel, 1, sizeof(cl_int), &(cl_int){step->number});
}

/* set_argument=N makes N of the cheapest call. */
STEP(set_argument) {
    for (long i = 0; i < step->number; i++)
        CALL(clSetKernelArg, rig->kernel, 1, sizeof(cl_int), &(cl_int){1});
}

/* buffer=BYTES */
STEP(buffer) {
    rig->buffer = MAKE(clCreateBuffer, rig->context, CL_MEM_READ_ONLY, step->number, NULL);
    witness_saw("handle", "%p", (void *)rig->buffer);
}

STEP(sub_buffer) {
    cl_buffer_region region = {0, step->number};
    rig->buffer = MAKE(clCreateSubBuffer, rig->buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

STEP(retain_buffer) {
    CALL(clRetainMemObject, rig->buffer);
}

STEP(release_buffer) {
    CALL(clReleaseMemObject, rig->buffer);
}

static void tell_build(cl_program program, cl_device_id device) {
    static const struct {
        const char *key;
        cl_program_build_info query;
    } questions[] = {{"options", CL_PROGRAM_BUILD_OPTIONS}, {"log", CL_PROGRAM_BUILD_LOG}};
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++) {
        char text[3000] = "";
        CALL(clGetProgramBuildInfo, program, device, questions[i].query, sizeof text, text, NULL);
        witness_saw(questions[i].key, "%s", text);
    }
}

STEP(build_info) {
    tell_build(rig->program, rig->device);
}

/* Builds a faulty source, given in pieces of which the first has no terminator at its length. */
STEP(bad_build) {
    const char *pieces[] = {"#error on purpose\nNOT PART OF IT", "kernel void k() {}\n"};
    size_t lengths[] = {strlen("#error on purpose\n"), 0};
    cl_program program = MAKE(clCreateProgramWithSource, rig->context, 2, pieces, lengths);
    TRY(clBuildProgram, program, 0, NULL, NULL, NULL, NULL);
    tell_build(program, rig->device);
    CALL(clReleaseProgram, program);
}

/* Replaces the program by one that was compiled and linked in two calls. */
STEP(link) {
    cl_program part = MAKE(clCreateProgramWithSource, rig->context, 1, &source, NULL);
    CALL(clCompileProgram, part, 1, &rig->device, "-DPART", 0, NULL, NULL, NULL, NULL);
    rig->program = MAKE(clLinkProgram, rig->context, 1, &rig->device, "", 1, &part, NULL, NULL);
}

static void CL_CALLBACK on_built(cl_program program, void *releases) {
    if (releases)
        CALL(clReleaseProgram, program);
}

/* Builds one program and links another, each with a callback. With the value `release` the callback
 * releases the program, which is otherwise left to the end. */
STEP(notified_builds) {
    void *releases = strcmp(step->text, "release") == 0 ? rig : NULL;
    cl_program built = MAKE(clCreateProgramWithSource, rig->context, 1, &source, NULL);
    CALL(clBuildProgram, built, 0, NULL, "-DBUILT", on_built, releases);
    cl_program part = MAKE(clCreateProgramWithSource, rig->context, 1, &source, NULL);
    CALL(clCompileProgram, part, 0, NULL, "", 0, NULL, NULL, NULL, NULL);
    cl_program linked =
        MAKE(clLinkProgram, rig->context, 0, NULL, "", 1, &part, on_built, releases);
    CALL(clReleaseProgram, part);
    on_built(built, releases ? NULL : rig);
    on_built(linked, releases ? NULL : rig);
}

/* long_source=BYTES builds the usual source followed by that many spaces. */
STEP(long_source) {
    char *text;
    witness_require(asprintf(&text, "%s%*s", source, (int)step->number, "") > 0, "asprintf");
    rig->program = MAKE(clCreateProgramWithSource, rig->context, 1, (const char **)&text, NULL);
    witness_saw("source_bytes", "%zu", strlen(text));
    free(text);
    CALL(clBuildProgram, rig->program, 0, NULL, NULL, NULL, NULL);
}

STEP(device_info) {
    char name[256];
    cl_uint units;
    CALL(clGetDeviceInfo, rig->device, CL_DEVICE_NAME, sizeof name, name, NULL);
    CALL(clGetDeviceInfo, rig->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    witness_saw("device", "%s", name);
    witness_saw("compute_units", "%u", units);
}
