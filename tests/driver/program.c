/* Programs and kernels. A source builds unless it holds "#error", and has a kernel of any name. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *program_callback)(cl_program, void *);

static const char first_kernel[] = "scale";

ENTRY(cl_program, clCreateProgramWithSource, cl_context context, cl_uint count, const char **pieces,
      const size_t *lengths, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(context, CONTEXT), CL_INVALID_CONTEXT);
    REQUIRE_TO_MAKE(count > 0 && pieces, CL_INVALID_VALUE);
    for (cl_uint i = 0; i < count; i++)
        REQUIRE_TO_MAKE(pieces[i], CL_INVALID_VALUE);
    struct object *program = object_new(PROGRAM, context);
    program->program.status = CL_BUILD_NONE;
    size_t bytes;
    FILE *source = open_memstream((char **)&program->data, &bytes);
    for (cl_uint i = 0; i < count; i++)
        fwrite(pieces[i], 1, lengths && lengths[i] ? lengths[i] : strlen(pieces[i]), source);
    fclose(source);
    return made(program, CL_SUCCESS, errcode_ret);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices,
                    const char *options) {
    REQUIRE(object_is(program, PROGRAM), CL_INVALID_PROGRAM);
    REQUIRE((count > 0) == (devices != NULL), CL_INVALID_VALUE);
    snprintf(program->program.options, sizeof program->program.options, "%s",
             options ? options : "");
    bool fails = strstr(program->data, "#error");
    program->program.status = fails ? CL_BUILD_ERROR : CL_BUILD_SUCCESS;
    return fails ? CL_BUILD_PROGRAM_FAILURE : CL_SUCCESS;
}

/* As PoCL does: before the call returns, and with no reference of the driver's own. */
static cl_int build_and_notify(cl_program program, cl_uint count, const cl_device_id *devices,
                               const char *options, program_callback notify, void *user) {
    cl_int status = build(program, count, devices, options);
    if (notify) {
        fake_leave(NULL);
        notify(program, user);
        fake_enter("fake_notify");
    }
    return status;
}

ENTRY(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices,
      const char *options, program_callback notify, void *user) {
    ENTER();
    return build_and_notify(program, count, devices, options, notify, user);
}

ENTRY(cl_int, clCompileProgram, cl_program program, cl_uint count, const cl_device_id *devices,
      const char *options, cl_uint header_count, const cl_program *headers, const char **names,
      program_callback notify, void *user) {
    ENTER();
    return build_and_notify(program, count, devices, options, notify, user);
}

ENTRY(cl_program, clLinkProgram, cl_context context, cl_uint count, const cl_device_id *devices,
      const char *options, cl_uint part_count, const cl_program *parts, program_callback notify,
      void *user, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(context, CONTEXT), CL_INVALID_CONTEXT);
    REQUIRE_TO_MAKE(part_count > 0 && parts, CL_INVALID_VALUE);
    struct object *program = object_new(PROGRAM, context);
    program->data = strdup("");
    return made(program, build_and_notify(program, count, devices, options, notify, user),
                errcode_ret);
}

ENTRY(cl_int, clGetProgramInfo, cl_program program, QUERY) {
    ENTER();
    counters.binary_queries += query == CL_PROGRAM_BINARY_SIZES || query == CL_PROGRAM_BINARIES;
    REQUIRE(object_is(program, PROGRAM), CL_INVALID_PROGRAM);
    switch (query) {
        ANSWER(CL_PROGRAM_REFERENCE_COUNT, cl_uint, program->references);
        ANSWER(CL_PROGRAM_CONTEXT, cl_context, program->owner);
        ANSWER(CL_PROGRAM_NUM_DEVICES, cl_uint, 1);
        ANSWER(CL_PROGRAM_DEVICES, cl_device_id, program->device);
        ANSWER_TEXT(CL_PROGRAM_SOURCE, program->data);
        ANSWER_TEXT(CL_PROGRAM_KERNEL_NAMES, first_kernel);
    }
    return CL_INVALID_VALUE;
}

ENTRY(cl_int, clGetProgramBuildInfo, cl_program program, cl_device_id device, QUERY) {
    ENTER();
    REQUIRE(object_is(program, PROGRAM), CL_INVALID_PROGRAM);
    REQUIRE(object_is(device, DEVICE), CL_INVALID_DEVICE);
    const char *log = program->program.status == CL_BUILD_ERROR ? "error: on purpose" : "built";
    if (settings.hostile)
        log = "\033[1A\033]52;c;aGk=\a\b\302\2331m\377'); DROP TABLE call; --";
    switch (query) {
        ANSWER(CL_PROGRAM_BUILD_STATUS, cl_build_status, program->program.status);
        ANSWER_TEXT(CL_PROGRAM_BUILD_OPTIONS, program->program.options);
        ANSWER_TEXT(CL_PROGRAM_BUILD_LOG, log);
    }
    return CL_INVALID_VALUE;
}

static cl_kernel make_kernel(cl_program program, const char *name) {
    struct object *kernel = object_new(KERNEL, program);
    kernel->data = strdup(name);
    return kernel;
}

ENTRY(cl_kernel, clCreateKernel, cl_program program, const char *name, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(program, PROGRAM), CL_INVALID_PROGRAM);
    REQUIRE_TO_MAKE(name, CL_INVALID_VALUE);
    return made(make_kernel(program, name), CL_SUCCESS, errcode_ret);
}

ENTRY(cl_int, clCreateKernelsInProgram, cl_program program, cl_uint room, cl_kernel *kernels,
      cl_uint *count) {
    ENTER();
    REQUIRE(object_is(program, PROGRAM), CL_INVALID_PROGRAM);
    REQUIRE(!kernels || room > 0, CL_INVALID_VALUE);
    if (kernels)
        kernels[0] = make_kernel(program, first_kernel);
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

ENTRY(cl_kernel, clCloneKernel, cl_kernel kernel, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    return made(make_kernel(kernel->owner, kernel->data), CL_SUCCESS, errcode_ret);
}

ENTRY(cl_int, clSetKernelArg, cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
    ENTER();
    REQUIRE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    REQUIRE(index < 2, CL_INVALID_ARG_INDEX);
    return bytes > 0 && bytes <= 8 ? CL_SUCCESS : CL_INVALID_ARG_SIZE;
}

ENTRY(cl_int, clGetKernelInfo, cl_kernel kernel, QUERY) {
    ENTER();
    REQUIRE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    switch (query) {
        ANSWER_TEXT(CL_KERNEL_FUNCTION_NAME, kernel->data);
        ANSWER(CL_KERNEL_NUM_ARGS, cl_uint, 2);
        ANSWER(CL_KERNEL_REFERENCE_COUNT, cl_uint, kernel->references);
        ANSWER(CL_KERNEL_PROGRAM, cl_program, kernel->owner);
        ANSWER(CL_KERNEL_CONTEXT, cl_context, kernel->owner->owner);
    }
    return CL_INVALID_VALUE;
}

ENTRY(cl_int, clGetKernelWorkGroupInfo, cl_kernel kernel, cl_device_id device, QUERY) {
    ENTER();
    REQUIRE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    switch (query) {
        ANSWER(CL_KERNEL_WORK_GROUP_SIZE, size_t, 256);
        ANSWER(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size_t, 0, 0, 0);
        ANSWER(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong, 0);
        ANSWER(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t, 32);
    }
    return CL_INVALID_VALUE;
}

ENTRY(cl_int, clEnqueueNDRangeKernel, cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
      const size_t *offset, const size_t *global, const size_t *local, WAIT_LIST) {
    ENTER();
    REQUIRE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    REQUIRE(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
    REQUIRE(global, CL_INVALID_GLOBAL_WORK_SIZE);
    int64_t items = 1;
    for (cl_uint i = 0; i < dimensions; i++)
        items *= global[i];
    return ENQUEUE(.type = CL_COMMAND_NDRANGE_KERNEL, .work_ns = items);
}

ENTRY(cl_int, clEnqueueTask, cl_command_queue queue, cl_kernel kernel, WAIT_LIST) {
    ENTER();
    REQUIRE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    return ENQUEUE(.type = CL_COMMAND_TASK, .work_ns = 1);
}
