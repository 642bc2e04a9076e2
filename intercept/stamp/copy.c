#include "intercept/stamp/copy.h"

#include "intercept/describe/answers.h"
#include "intercept/stamp/build.h"
#include "intercept/stamp/worker.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Each copy that is built holds a module on the device, and a few pages of the driver's. */
enum { MAX_COPIES = 16384, MAX_BUILT = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct copy *unused;
static _Atomic unsigned copy_count, built_count;
static bool is_forked;

static struct copy *take_unused(void) {
    struct copy *copy = unused;
    if (copy)
        unused = copy->next;
    else
        copy = calloc(1, sizeof *copy);
    return copy;
}

/* Takes the name over if it adds a copy. */
static struct copy *find_or_add(struct route *route, struct mirrored_program *program, char **name,
                                cl_device_id device) {
    for (struct copy *copy = program->copies; copy; copy = copy->next)
        if (copy->device == device && strcmp(copy->name, *name) == 0)
            return copy;
    struct copy *copy = copy_count < MAX_COPIES ? take_unused() : NULL;
    if (!copy)
        return NULL;
    copy_count++;
    copy->short_launches = copy->told_refusals = 0;
    copy->route = route;
    copy->device = device;
    copy->name = *name;
    *name = NULL;
    copy->state = COPY_COUNTING;
    copy->next = program->copies;
    program->copies = copy;
    return copy;
}

struct copy *copy_of(struct route *route, struct mirrored_kernel *kernel, cl_device_id device) {
    struct copy *copy = kernel->copy;
    if (copy && copy->device == device)
        return copy;
    char *name = answer_kernel_name(route, (cl_kernel)kernel->entry.handle);
    if (!name)
        return NULL;
    pthread_mutex_lock(&lock);
    copy = find_or_add(route, kernel->program, &name, device);
    pthread_mutex_unlock(&lock);
    free(name);
    kernel->copy = copy;
    return copy;
}

static void recycle(struct copy *copy) {
    for (struct stand_in *stand_in = copy->stand_ins; stand_in < copy->stand_ins + COPY_STAND_INS;
         stand_in++) {
        if (stand_in->kernel)
            OWN_CALL(copy->route, clReleaseKernel, stand_in->kernel);
        stand_in->kernel = NULL;
        stand_in->source_serial = 0;
    }
    if (copy->program) {
        OWN_CALL(copy->route, clReleaseProgram, copy->program);
        built_count--;
    }
    copy->program = NULL;
    free(copy->name);
    copy->state = COPY_UNUSED;
    pthread_mutex_lock(&lock);
    copy->next = unused;
    unused = copy;
    copy_count--;
    pthread_mutex_unlock(&lock);
}

void copy_drop_all(struct mirrored_program *program) {
    struct copy *copy = atomic_exchange(&program->copies, NULL);
    for (struct copy *next; copy && !is_forked; copy = next) {
        next = copy->next;
        if (atomic_exchange(&copy->state, COPY_DROPPED) != COPY_BUILDING)
            recycle(copy);
    }
}

struct job {
    struct copy *copy;
    struct build_order order;
};

static void end_build(struct copy *copy, enum stamp_refusal refusal) {
    copy->refusal = refusal;
    if (!atomic_compare_exchange_strong(&copy->state, &(enum copy_state){COPY_BUILDING}, COPY_DONE))
        recycle(copy);
}

static void build(void *data) {
    struct job *job = data;
    struct copy *copy = job->copy;
    enum stamp_refusal refusal = build_run(&job->order, &copy->program, &copy->registers);
    if (!refusal) {
        built_count++;
        /* The driver may put work off until the first kernel is made. */
        copy->stand_ins[0].kernel =
            OWN_MAKE(copy->route, clCreateKernel, copy->program, copy->name, NULL);
    }
    build_free(&job->order);
    free(job);
    end_build(copy, refusal);
}

void copy_order(struct copy *copy, const struct mirrored_program *program) {
    if (copy->state != COPY_COUNTING || !worker_reserve())
        return;
    if (!atomic_compare_exchange_strong(&copy->state, &(enum copy_state){COPY_COUNTING},
                                        COPY_BUILDING)) {
        worker_cancel();
        return;
    }
    /* A linked program's options are not those that its code was made with. */
    enum stamp_refusal refusal = program->is_linked         ? STAMP_LINKED
                                 : built_count >= MAX_BUILT ? STAMP_TOO_MANY
                                                            : STAMP_ACCEPTED;
    struct job *job = refusal ? NULL : malloc(sizeof *job);
    if (job)
        job->copy = copy;
    if (!job || !build_prepare(&job->order, copy->route, (cl_program)program->entry.handle,
                               copy->device, copy->name))
        worker_cancel();
    else if (worker_run(build, job))
        return;
    if (job)
        build_free(&job->order);
    free(job);
    end_build(copy, refusal ? refusal : STAMP_BUILD_FAILED);
}

static cl_int set_argument(struct route *route, cl_kernel kernel, cl_uint index,
                           const struct mirrored_argument *argument) {
    if (argument->form == ARGUMENT_POINTER)
        return OWN_CALL(route, clSetKernelArgSVMPointer, kernel, index,
                        (const void *)argument->small_value[0]);
    return OWN_CALL(route, clSetKernelArg, kernel, index, argument->size, mirror_value(argument));
}

/* Sets only what the program has set since this stand-in last took the kernel's place. */
static bool catch_up(struct copy *copy, struct stand_in *stand_in,
                     const struct mirrored_kernel *kernel) {
    bool is_same_source = stand_in->source_serial == kernel->serial;
    uint64_t version = kernel->version;
    if (is_same_source && stand_in->source_version == version)
        return true;
    stand_in->source_serial = 0;
    for (cl_uint i = 0; i < kernel->argument_count; i++) {
        const struct mirrored_argument *argument = &kernel->arguments[i];
        if (argument->form == ARGUMENT_UNSET)
            return false;
        if (is_same_source && argument->version <= stand_in->source_version)
            continue;
        if (set_argument(copy->route, stand_in->kernel, i, argument) != CL_SUCCESS) {
            copy->refusal = STAMP_LAUNCH_FAILED;
            return false;
        }
    }
    stand_in->source_serial = kernel->serial;
    stand_in->source_version = version;
    return true;
}

struct stand_in *copy_take(struct copy *copy, const struct mirrored_kernel *kernel) {
    struct stand_in *stand_in = copy->stand_ins;
    while (atomic_exchange_explicit(&stand_in->is_taken, true, memory_order_acquire))
        if (++stand_in == copy->stand_ins + COPY_STAND_INS)
            return NULL;
    if (!stand_in->kernel)
        stand_in->kernel = OWN_MAKE(copy->route, clCreateKernel, copy->program, copy->name, NULL);
    if (!stand_in->kernel)
        copy->refusal = STAMP_LAUNCH_FAILED;
    else if (catch_up(copy, stand_in, kernel))
        return stand_in;
    copy_give_back(stand_in);
    return NULL;
}

void copy_forget_parent(void) {
    is_forked = true;
}
