/* A queue's log: host memory in which stamped launches store their times, each in a slot of its
 * own, in the order of the queue. Nothing here calls the driver. */
#pragma once

#include "intercept/stamp/layout.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct stamp_log {
    volatile uint64_t *words;     /* as layout.h has them */
    _Atomic bool is_claimed;      /* by a thread that is launching */
    _Atomic uint64_t added, read; /* launches, ever */
    _Atomic bool has_given_up;    /* the last one was read after an error, and may still store */
    pthread_mutex_t reading;
    struct {
        uint64_t key, enqueued_ticks;
    } launches[STAMP_SLOTS];
};

/* Call once in the life of its memory. A log that is empty can go on with other `words`. */
void log_init(struct stamp_log *log);

static inline bool log_is_empty(const struct stamp_log *log) {
    return log->read == log->added;
}

/* Claims the next slot, and returns its address. 0 if the log is full, or if another
 * thread is launching, since then it could not be known which launch comes first. */
uintptr_t log_claim(struct stamp_log *log);

/* One of these ends a claim: the first once the accepted launch's call is recorded. */
void log_add(struct stamp_log *log, uint64_t key, uint64_t enqueued_ticks);
void log_cancel(struct stamp_log *log);

/* Records the launches whose enqueue returned before `before_ticks`, which were over at
 * `seen_ticks`. `status` is that of the wait which showed this. */
void log_collect(struct stamp_log *log, uint64_t before_ticks, uint64_t seen_ticks, int32_t status);

/* Records the launches that the stamps of later ones show to be over. */
void log_collect_overtaken(struct stamp_log *log);
