/* The stamped copies: at most one for each program, kernel name and device, however many cl_kernel
 * objects the program makes of it. A copy is built once its kernel has proved short and frequent,
 * and goes when its program does. */
#pragma once

#include "intercept/mirror/mirror.h"
#include "intercept/stamp/refusal.h"
#include "intercept/stamp/registers.h"

enum copy_state { COPY_UNUSED, COPY_COUNTING, COPY_BUILDING, COPY_DROPPED, COPY_DONE };

/* A cl_kernel of the copy, which one thread at a time gives arguments and launches. */
struct stand_in {
    _Atomic bool is_taken;
    cl_kernel kernel;
    uint64_t source_serial, source_version; /* of the kernel whose arguments it has */
};

enum { COPY_STAND_INS = 8, COPY_DUE_LAUNCHES = 64, COPY_SHORT_NS = 200000 };

/* Its memory is never freed, so that a late copy_count_launch does no harm. */
struct copy {
    _Atomic(enum copy_state) state;
    _Atomic unsigned short_launches;
    _Atomic unsigned told_refusals; /* a bit for each */
    struct route *route;
    cl_device_id device;
    char *name;
    struct copy *next;

    /* Valid from COPY_DONE on. */
    _Atomic(enum stamp_refusal) refusal;
    cl_program program;
    struct register_use registers;
    struct stand_in stand_ins[COPY_STAND_INS];
};

/* NULL if there are too many, or memory runs out. */
struct copy *copy_of(struct route *route, struct mirrored_kernel *kernel, cl_device_id device);

/* Takes the duration of a launch that had an event. Any thread. */
static inline void copy_count_launch(struct copy *copy, uint64_t duration_ns) {
    if (duration_ns < COPY_SHORT_NS)
        copy->short_launches++;
}

/* Starts the build, unless it has been started or no thread is free for it. */
void copy_order(struct copy *copy, const struct mirrored_program *program);

/* A stand-in with the kernel's arguments, until copy_give_back. NULL if none is free, if an
 * argument is not set, or if the driver refuses; the last also sets the copy's refusal. */
struct stand_in *copy_take(struct copy *copy, const struct mirrored_kernel *kernel);

static inline void copy_give_back(struct stand_in *stand_in) {
    atomic_store_explicit(&stand_in->is_taken, false, memory_order_release);
}

/* Call when none of the program's kernels is left. */
void copy_drop_all(struct mirrored_program *program);

/* The copies are the parent's to release. */
void copy_forget_parent(void);
