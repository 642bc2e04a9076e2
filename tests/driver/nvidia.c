/* With FAKE_CL=nvidia, what in-kernel timing needs of NVIDIA's driver: binaries that are PTX, a
 * verbose build log, and kernels that store the time if their PTX asks for a log. The value may
 * name one fault, which is any word that `has_fault` is asked about below. */
#include "fake.h"

#include "intercept/stamp/layout.h"
#include "intercept/stamp/rewrite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_PTX(name)                                                                            \
    ".entry " name "(\n\t.param .u64 a,\n\t.param .u32 rounds\n)\n{\n\tret;\n}\n"
#define MODULE_PTX                                                                                 \
    ".version 8.0\n.target sm_90\n.address_size 64\n" ENTRY_PTX("scale") ENTRY_PTX("shift")        \
        ENTRY_PTX("fold")

enum { MAX_RUNNING = 1 << 15, MAX_LOGS = 256 };

static cl_icd_dispatch common;

/* Launches that have yet to store their times. */
static struct running {
    struct object *event;
    volatile uint64_t *slot;
} running[MAX_RUNNING];
static size_t running_count;

static cl_context launching_context;

/* The buffers that the timer has run on. A launch does not keep one alive. */
static struct object *logs[MAX_LOGS];

static void add_log(struct object *log) {
    size_t i = 0;
    while (logs[i] && logs[i] != log && logs[i]->kind == MEMORY)
        if (++i == MAX_LOGS)
            abort();
    logs[i] = log;
}

static bool is_in_log(uintptr_t address) {
    for (size_t i = 0; i < MAX_LOGS && logs[i]; i++)
        if (logs[i]->kind == MEMORY &&
            address - (uintptr_t)logs[i]->data < STAMP_SLOTS * sizeof(uint64_t))
            return true;
    return false;
}

/* Whether the driver has compiled the text before. It remembers the text from now on. */
static bool is_cached(const char *text) {
    static char *texts[64];
    size_t i = 0;
    for (; i < sizeof texts / sizeof *texts && texts[i]; i++)
        if (strcmp(texts[i], text) == 0)
            return true;
    if (i < sizeof texts / sizeof *texts)
        texts[i] = strdup(text);
    return false;
}

static bool has_fault(const char *fault) {
    return strcmp(settings.nvidia, fault) == 0;
}

static bool is_copy(const struct object *program) {
    return strstr(program->data, "clprof_stamp_slot");
}

static cl_int fake_program_info(cl_program program, QUERY) {
    if (query != CL_PROGRAM_BINARY_SIZES && query != CL_PROGRAM_BINARIES)
        return common.clGetProgramInfo(program, query, size, value, size_ret);
    const char *ptx = has_fault("variable") ? MODULE_PTX ".global .u32 total;\n"
                      : has_fault("cubin")  ? "\177ELF"
                                            : MODULE_PTX;
    if (query == CL_PROGRAM_BINARY_SIZES)
        return answer(size, value, size_ret, &(size_t){strlen(ptx) + 1}, sizeof(size_t));
    memcpy(*(char **)value, ptx, strlen(ptx) + 1);
    return CL_SUCCESS;
}

static cl_program fake_from_binary(cl_context context, cl_uint count, const cl_device_id *devices,
                                   const size_t *sizes, const unsigned char **binaries,
                                   cl_int *statuses, cl_int *errcode_ret) {
    const char *text = has_fault("no_build") ? "#error" : (const char *)binaries[0];
    cl_program program = common.clCreateProgramWithSource(context, 1, &text, NULL, errcode_ret);
    ENTER();
    counters.binary_programs++;
    counters.blocking_builds += !is_cached(text) && context == launching_context;
    return program;
}

static cl_int fake_build_info(cl_program program, cl_device_id device, QUERY) {
    if (query != CL_PROGRAM_BUILD_LOG || !is_copy(program))
        return common.clGetProgramBuildInfo(program, device, query, size, value, size_ret);
    static const char *const names[] = {REWRITE_PLAIN_NAME, "scale", "shift", "fold"};
    char log[1024] = "";
    /* A build that the driver has cached, which is any without a comment, says nothing. */
    bool is_verbose = strstr(program->program.options, "-cl-nv-verbose") &&
                      (!has_fault("cached") || strstr(program->data, "//"));
    for (size_t i = 0; is_verbose && i < sizeof names / sizeof *names; i++)
        snprintf(log + strlen(log), sizeof log - strlen(log),
                 "ptxas info    : Function properties for %s\n"
                 "ptxas         .     0 bytes stack frame, %d bytes spill stores\n"
                 "ptxas info    : Used %d registers, used 0 barriers\n",
                 names[i], i > 0 && has_fault("spills") ? 8 : 0,
                 i > 0 && has_fault("registers") ? 34 : 32);
    return answer(size, value, size_ret, log, strlen(log) + 1);
}

static cl_int fake_set_argument(cl_kernel kernel, cl_uint index, size_t bytes, const void *value) {
    ENTER();
    REQUIRE(object_is(kernel, KERNEL), CL_INVALID_KERNEL);
    REQUIRE(index < (is_copy(kernel->owner) ? 3 : 2), CL_INVALID_ARG_INDEX);
    REQUIRE(bytes > 0 && bytes <= 8, CL_INVALID_ARG_SIZE);
    kernel->arguments[index] = 0;
    memcpy(&kernel->arguments[index], value ? value : &bytes, bytes);
    return CL_SUCCESS;
}

static cl_kernel fake_clone(cl_kernel kernel, cl_int *errcode_ret) {
    cl_kernel clone = common.clCloneKernel(kernel, errcode_ret);
    if (clone)
        memcpy(clone->arguments, kernel->arguments, sizeof clone->arguments);
    return clone;
}

/* What a launch would compute depends on these. */
static long result_of(const struct object *kernel, size_t items) {
    const struct object *memory = (struct object *)kernel->arguments[0];
    size_t bytes = object_is(memory, MEMORY) ? memory->memory.bytes : 0;
    return (long)((((char *)kernel->data)[1] + bytes) * (kernel->arguments[1] + items));
}

static bool is_kernel(cl_kernel kernel) {
    ENTER();
    return object_is(kernel, KERNEL);
}

static cl_int fake_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                          const size_t *offset, const size_t *global, const size_t *local,
                          WAIT_LIST) {
    REQUIRE(is_kernel(kernel), CL_INVALID_KERNEL);
    bool is_timer = strcmp(kernel->data, REWRITE_TIMER_NAME) == 0;
    bool is_stamped = is_copy(kernel->owner) && !is_timer;
    REQUIRE(!(is_stamped && has_fault("no_launch")), CL_OUT_OF_RESOURCES);
    for (int64_t until_ns = fake_now_ns() + settings.launch_ns; fake_now_ns() < until_ns;)
        continue;
    cl_event own;
    cl_int status = common.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                  wait_count, waits, &own);
    REQUIRE(status == CL_SUCCESS, status);
    ENTER();
    launching_context = queue->owner;
    counters.events_asked -= !event;
    counters.stamped += is_stamped;
    if (is_timer) {
        uint64_t *words = ((struct object *)kernel->arguments[0])->data;
        words[0] =
            device_clock_ns(own->device, own->event.start_ns) + has_fault("other_epoch") * 9999;
        words[1] = has_fault("coarse") ? 1024 : 32;
        words[2] = (uintptr_t)words + has_fault("other_address") * 4096;
        add_log((struct object *)kernel->arguments[0]);
    } else {
        counters.results += result_of(kernel, global[0]);
    }
    if (is_stamped && running_count == MAX_RUNNING)
        abort();
    if (is_stamped)
        running[running_count++] =
            (struct running){object_retain(own), (uint64_t *)kernel->arguments[2]};
    if (event)
        *event = own;
    else
        object_release(own);
    return CL_SUCCESS;
}

/* A device's stores are ordered by nothing that ThreadSanitizer knows. */
__attribute__((no_sanitize("thread"))) static bool store_times(const struct running *launch) {
    const struct object *event = launch->event;
    int64_t now_ns = fake_now_ns(), end_ns = event->event.start_ns + event->event.work_ns;
    if (!event->event.is_scheduled || now_ns < event->event.start_ns)
        return false;
    if (event->event.outcome != CL_COMPLETE)
        return true;
    volatile uint64_t *slot = launch->slot;
    if (!is_in_log((uintptr_t)slot))
        abort();
    if (now_ns >= end_ns)
        slot[(1 + event->event.position % STAMP_WAYS) * STAMP_ROW_WORDS] =
            device_clock_ns(event->device, end_ns);
    slot[0] = device_clock_ns(event->device, event->event.start_ns);
    return now_ns >= end_ns;
}

void nvidia_run_kernels(void) {
    size_t kept = 0;
    for (size_t i = 0; i < running_count; i++) {
        if (store_times(&running[i])) {
            object_release(running[i].event);
        } else {
            running[kept++] = running[i];
        }
    }
    running_count = kept;
}

static bool is_running(void) {
    ENTER();
    return running_count > 0;
}

static cl_int fake_finish(cl_command_queue queue) {
    return has_fault("no_wait") && is_running() ? CL_OUT_OF_HOST_MEMORY : common.clFinish(queue);
}

static cl_int fake_set_property(cl_command_queue queue, cl_command_queue_properties properties,
                                cl_bool enable, cl_command_queue_properties *old) {
    ENTER();
    REQUIRE(object_is(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
    if (old)
        *old = queue->queue.properties;
    queue->queue.properties &= ~properties;
    queue->queue.properties |= enable ? properties : 0;
    return CL_SUCCESS;
}

void nvidia_install(void) {
    settings.vendor = 0x10de;
    settings.pci = 2;
    common = dispatch;
    dispatch.clGetProgramInfo = fake_program_info;
    dispatch.clCreateProgramWithBinary = fake_from_binary;
    dispatch.clGetProgramBuildInfo = fake_build_info;
    dispatch.clSetKernelArg = fake_set_argument;
    dispatch.clCloneKernel = fake_clone;
    dispatch.clEnqueueNDRangeKernel = fake_launch;
    dispatch.clFinish = fake_finish;
    dispatch.clSetCommandQueueProperty = fake_set_property;
}
