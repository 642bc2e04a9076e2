/* Does a part of an analysis on another thread and connection, while the caller does the rest. */
#pragma once

#include "analysis/analysis.h"

#include <semaphore.h>
#include <stdatomic.h>

/* The progress tells it to stop once the job is cancelled. */
typedef bool side_work(void *context, struct analysis *own, const struct progress *progress,
                       struct error *error);

struct side_job {
    /* It borrows the scope, catalog and calibrations. Its statistics are the caller's to take. */
    struct analysis own;
    atomic_bool is_cancelled;

    side_work *work;
    void *context;
    struct pool *pool;
    bool has_thread;
    sem_t done;
    _Atomic double fraction;
    bool ok;
    struct error error;
};

/* False if a thread would not pay, or cannot be had. The rows must be committed. */
bool side_job_start(struct side_job *job, const struct analysis *whole, side_work *work,
                    void *context);

/* Waits for the work, gives its result, and closes the connection. Meanwhile `progress` follows the
 * work, and can cancel it. */
bool side_job_finish(struct side_job *job, const struct progress *progress, struct error *error);
