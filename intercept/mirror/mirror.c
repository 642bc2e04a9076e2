#include "intercept/mirror/mirror.h"

#include "intercept/stamp/copy.h"
#include "intercept/stamp/queue_log.h"
#include "intercept/stamp/side_context.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKET_BITS = 12 };

struct table {
    _Atomic(struct mirrored *) buckets[1 << BUCKET_BITS];
};

_Atomic bool mirror_is_on;

static struct table programs, kernels;
static pthread_mutex_t add_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic uint64_t last_serial;

/* Rises with each object that is made, which may have the handle of an earlier one. */
static _Atomic uint64_t generation;

static struct mirrored *find_in(struct mirrored *entry, const void *handle) {
    while (entry && entry->handle != handle)
        entry = entry->next_in_bucket;
    return entry;
}

static void *find(struct table *table, const void *handle) {
    return handle ? find_in(table->buckets[queue_hash(handle, BUCKET_BITS)], handle) : NULL;
}

/* Takes over an unused entry of the bucket if there is one. NULL if memory runs out. */
static void *add(struct table *table, const void *handle, size_t size) {
    _Atomic(struct mirrored *) *bucket = &table->buckets[queue_hash(handle, BUCKET_BITS)];
    pthread_mutex_lock(&add_lock);
    struct mirrored *entry = find_in(*bucket, NULL);
    if (!entry && (entry = calloc(1, size)) != NULL) {
        entry->next_in_bucket = *bucket;
        *bucket = entry;
    }
    if (entry) {
        entry->references = 1;
        entry->handle = handle;
    }
    pthread_mutex_unlock(&add_lock);
    return entry;
}

struct mirrored_kernel *mirror_find_kernel(cl_kernel handle) {
    return find(&kernels, handle);
}

static void release_program(struct mirrored_program *program) {
    if (program && --program->entry.references == 0) {
        copy_drop_all(program);
        program->entry.handle = NULL;
    }
}

static void drop_kernel(struct mirrored_kernel *kernel) {
    for (cl_uint i = 0; i < kernel->argument_count; i++)
        free(kernel->arguments[i].large_value);
    free(kernel->arguments);
    kernel->program->kernel_count--;
    release_program(kernel->program);
    kernel->entry.handle = NULL;
}

/* Here and below, a handle that is still listed was released where we could not see it. */
static void add_program(cl_program handle, bool is_linked) {
    struct mirrored_program *program = find(&programs, handle);
    if (program)
        program->entry.handle = program; /* which is no handle */
    if ((program = add(&programs, handle, sizeof *program)) != NULL)
        program->is_linked = is_linked;
}

static struct mirrored_kernel *add_kernel(struct route *route, cl_kernel handle,
                                          struct mirrored_program *program) {
    struct mirrored_kernel *kernel = find(&kernels, handle);
    if (kernel)
        drop_kernel(kernel);
    cl_uint count = 0;
    if (!program || OWN_CALL(route, clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS, sizeof count,
                             &count, NULL) != CL_SUCCESS)
        return NULL;
    struct mirrored_argument *arguments = calloc((size_t)count + 1, sizeof *arguments);
    if (!arguments || (kernel = add(&kernels, handle, sizeof *kernel)) == NULL) {
        free(arguments);
        return NULL;
    }
    program->entry.references++;
    program->kernel_count++;
    kernel->program = program;
    kernel->serial = ++last_serial;
    kernel->version = 0;
    kernel->is_incomplete = false;
    kernel->argument_count = count;
    kernel->arguments = arguments;
    kernel->copy = NULL;
    return kernel;
}

static inline bool has_value(const struct mirrored_argument *argument, const void *value) {
    if (argument->size == 4)
        return memcmp(argument->small_value, value, 4) == 0;
    if (argument->size == 8)
        return memcmp(argument->small_value, value, 8) == 0;
    return memcmp(mirror_value(argument), value, argument->size) == 0;
}

/* Programs often set the same values before each launch, and that changes nothing here.
 *
 * A parameter has one size, so the room for a large value is made once, and cannot move while
 * another thread reads it. */
static inline bool set_argument(struct mirrored_kernel *kernel, cl_uint index,
                                enum argument_form form, size_t size, const void *value) {
    if (!kernel || index >= kernel->argument_count)
        return true;
    struct mirrored_argument *argument = &kernel->arguments[index];
    uint64_t now = atomic_load_explicit(&generation, memory_order_relaxed);
    if (form == ARGUMENT_VALUE && argument->form == form && argument->size == size &&
        (size != sizeof(cl_mem) || argument->generation == now) && has_value(argument, value))
        return kernel->is_incomplete;
    argument->generation = now;
    void *room = argument->small_value;
    if (value && size > sizeof argument->small_value) {
        if (!argument->large_value)
            argument->large_value = malloc(argument->size = size);
        room = size == argument->size ? argument->large_value : NULL;
    }
    if (!room) {
        kernel->is_incomplete = true;
        return true;
    }
    if (value)
        memcpy(room, value, size);
    argument->form = form;
    argument->size = size;
    argument->version = ++kernel->version;
    return true;
}

bool mirror_set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value) {
    return set_argument(find(&kernels, handle), index, value ? ARGUMENT_VALUE : ARGUMENT_NULL, size,
                        value);
}

static void clone_kernel(struct route *route, cl_kernel handle, cl_kernel source_handle) {
    const struct mirrored_kernel *source = find(&kernels, source_handle);
    struct mirrored_kernel *kernel = add_kernel(route, handle, source ? source->program : NULL);
    if (!kernel || !source)
        return;
    kernel->is_incomplete = source->is_incomplete;
    for (cl_uint i = 0; i < source->argument_count; i++) {
        const struct mirrored_argument *argument = &source->arguments[i];
        if (argument->form != ARGUMENT_UNSET)
            set_argument(kernel, i, argument->form, argument->size, mirror_value(argument));
    }
}

/* Once a release has been made, another thread may get the same handle for a new object. Likewise a
 * build's callback may make kernels before the build returns. */
void mirror_before_call(const struct call *call) {
    const void *handle = (const void *)call->arguments[0];
    if (call->id == API_clRetainCommandQueue || call->id == API_clReleaseCommandQueue) {
        queue_log_count_reference((cl_command_queue)handle,
                                  call->id == API_clRetainCommandQueue ? 1 : -1);
    } else if (call->id == API_clReleaseKernel) {
        struct mirrored_kernel *kernel = find(&kernels, handle);
        if (kernel && --kernel->entry.references == 0)
            drop_kernel(kernel);
    } else if (call->id == API_clReleaseProgram) {
        release_program(find(&programs, handle));
    } else if (call->id == API_clBuildProgram) {
        struct mirrored_program *program = find(&programs, handle);
        if (program && program->kernel_count == 0)
            copy_drop_all(program);
    }
}

void mirror_after_call(const struct call *call) {
    if (call->status != CL_SUCCESS)
        return;
    const uint64_t *arguments = call->arguments;
    void *first = (void *)arguments[0], *made = (void *)call->returned;
    if (api_returns_value(call->function))
        generation++;
    if (call->id == API_clSetKernelArg) {
        mirror_set_argument(first, (cl_uint)arguments[1], arguments[2], (const void *)arguments[3]);
    } else if (call->function->effect == EFFECT_SET_POINTER) {
        set_argument(find(&kernels, first), (cl_uint)arguments[1], ARGUMENT_POINTER,
                     sizeof arguments[2], &arguments[2]);
    } else if (call->id == API_clRetainKernel || call->id == API_clRetainProgram) {
        struct mirrored *entry = find(call->id == API_clRetainKernel ? &kernels : &programs, first);
        if (entry)
            entry->references++;
    } else if (call->id == API_clCreateBuffer || call->id == API_clSVMAlloc) {
        side_context_count_allocation(arguments[2]);
    } else if (call->id == API_clCreateBufferWithProperties) {
        side_context_count_allocation(arguments[3]);
    } else if (call->id == API_clSetKernelExecInfo) {
        struct mirrored_kernel *kernel = find(&kernels, first);
        if (kernel)
            kernel->is_incomplete = true;
    } else if (call->id == API_clCreateKernelsInProgram) {
        const cl_kernel *handles = (const cl_kernel *)call_argument(call, ROLE_OUT_LIST);
        for (uint64_t i = 0, count = call_list_length(call, ROLE_OUT_LIST); handles && i < count;
             i++)
            add_kernel(call->route, handles[i], find(&programs, first));
    } else if (call->id == API_clCreateKernel && made) {
        add_kernel(call->route, made, find(&programs, first));
    } else if (call->id == API_clCloneKernel && made) {
        clone_kernel(call->route, made, first);
    } else if (call->function->return_type == TYPE_PROGRAM && made) {
        add_program(made, call->id == API_clLinkProgram);
    }
}

void mirror_forget_parent(void) {
    pthread_mutex_init(&add_lock, NULL);
}
