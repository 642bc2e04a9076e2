#include "analysis/side_job.h"

#include "base/monotonic.h"
#include "base/pool.h"
#include "store/block_copy.h"

/* Fewer are added up in the time that it takes to open a connection. */
enum { LEAST_CALLS = 50000 };

static bool is_wanted(void *context, double fraction) {
    struct side_job *job = context;
    job->fraction = fraction;
    return !job->is_cancelled;
}

static void run(void *context, size_t index) {
    (void)index;
    struct side_job *job = context;
    struct analysis *own = &job->own;
    job->ok = trace_execute(own->trace, "BEGIN", &job->error) &&
              (own->shapes = shapes_open(own->trace, &job->error)) != NULL &&
              job->work(job->context, own, &(struct progress){is_wanted, job}, &job->error);
    sem_post(&job->done);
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
                             .pool = pool_create()};
    sem_init(&job->done, 0, 0);
    job->has_thread = pool_start(job->pool, 1, 1, run, job) > 0;
    return true;
}

bool side_job_finish(struct side_job *job, const struct progress *progress, struct error *error) {
    enum { REPORT_PERIOD_NS = 50000000 };
    while (job->has_thread && !job->is_cancelled && !monotonic_wait(&job->done, REPORT_PERIOD_NS))
        if (!progress_report(progress, job->fraction))
            job->is_cancelled = true;
    pool_finish(job->pool);
    pool_free(job->pool);
    shapes_close(job->own.shapes);
    trace_close(job->own.trace);
    if (!job->ok)
        *error = job->error;
    return job->ok;
}
