/* Follows the program's programs and kernels, since OpenCL cannot be asked for a kernel's
 * arguments. It does nothing until it is switched on, and knows only the objects made after that.
 * It takes no reference of its own, so an entry may be used only during a call that names its
 * object. */
#pragma once

#include "intercept/entry/call.h"

/* An entry's memory is never freed, so that looking one up needs no lock. */
struct mirrored {
    _Atomic(const void *) handle; /* NULL while the entry is unused */
    struct mirrored *next_in_bucket;
    _Atomic int references;
};

struct mirrored_program {
    struct mirrored entry; /* each of its kernels counts as a reference */
    _Atomic int kernel_count;
    bool is_linked;
    _Atomic(struct copy *) copies; /* belong to stamp/copy.c */
};

enum argument_form {
    ARGUMENT_UNSET,
    ARGUMENT_VALUE,   /* `size` bytes, which may be a handle */
    ARGUMENT_NULL,    /* `size` bytes of local memory, or no buffer */
    ARGUMENT_POINTER, /* the bytes are an address in shared or unified memory */
};

struct mirrored_argument {
    enum argument_form form;
    uint64_t version; /* the kernel's, when this last changed */
    uint64_t generation;
    size_t size;
    uint64_t small_value[2];
    void *large_value;
};

struct mirrored_kernel {
    struct mirrored entry;
    struct mirrored_program *program;
    uint64_t serial;  /* unique in the process */
    uint64_t version; /* rises whenever an argument changes */
    /* It has state that is not here: execution info, or an argument that could not be kept. */
    bool is_incomplete;
    cl_uint argument_count;
    struct mirrored_argument *arguments;
    _Atomic(struct copy *) copy; /* belongs to stamp/copy.c */
};

extern _Atomic bool mirror_is_on;

static inline void mirror_switch_on(void) {
    mirror_is_on = true;
}

/* For every call, while it is on. */
void mirror_before_call(const struct call *call);
void mirror_after_call(const struct call *call);

/* The same as mirror_after_call, for a clSetKernelArg that succeeded. Returns false if the argument
 * is known to have had that value already. */
bool mirror_set_argument(cl_kernel handle, cl_uint index, size_t size, const void *value);

/* Takes any value as the handle. NULL if it is not known. */
struct mirrored_kernel *mirror_find_kernel(cl_kernel handle);

/* NULL for ARGUMENT_NULL. */
static inline const void *mirror_value(const struct mirrored_argument *argument) {
    if (argument->form == ARGUMENT_NULL)
        return NULL;
    return argument->size > sizeof argument->small_value ? argument->large_value
                                                         : argument->small_value;
}

void mirror_forget_parent(void);
