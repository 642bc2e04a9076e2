#include "analysis/side_job.h"

#include "base/pool.h"
#include "store/block_copy.h"

#include <sys/resource.h>
#include <unistd.h>

/* Fewer are added up in the time that it takes to open a connection. */
enum { LEAST_CALLS = 50000 };

static bool is_wanted(void *context, double fraction) {
    (void)fraction;
    return !((struct side_job *)context)->is_cancelled;
}

static void run(void *context, size_t index) {
    (void)index;
    struct side_job *job = context;
    struct analysis *own = &job->own;
    /* The caller has the longest part, so it should not share its core. On Linux this changes only
     * the thread. The caller itself does the work if no other thread has begun by then. */
    if (gettid() != job->caller_tid)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
    job->ok = trace_execute(own->trace, "BEGIN", &job->error) &&
              (own->shapes = shapes_open(own->trace, &job->error)) != NULL &&
              job->work(job->context, own, &(struct progress){is_wanted, job}, &job->error);
}

bool side_job_start(struct side_job *job, const struct analysis *whole, side_work *work,
                    void *context) {
    /* Without a copy of the rows, the first pass makes one, and uses the other cores. */
    const struct block_copy *copy = trace_block_copy(whole->trace);
    if (block_copy_is_empty(copy) || pool_processors() < 2 ||
        trace_last_call_id(whole->trace) < LEAST_CALLS)
        return false;
    struct trace *trace = trace_reopen(whole->trace);
    if (!trace)
        return false;
    trace_set_block_copy(trace, block_copy_share(copy));
    *job = (struct side_job){.own = {.trace = trace,
                                     .scope = whole->scope,
                                     .catalog = whole->catalog,
                                     .calibrations = whole->calibrations},
                             .work = work,
                             .context = context,
                             .caller_tid = gettid(),
                             .pool = pool_create()};
    pool_start(job->pool, 1, 1, run, job);
    return true;
}

bool side_job_finish(struct side_job *job, struct error *error) {
    pool_finish(job->pool);
    pool_free(job->pool);
    shapes_close(job->own.shapes);
    trace_close(job->own.trace);
    if (!job->ok)
        *error = job->error;
    return job->ok;
}
