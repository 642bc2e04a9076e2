#include "analysis/steps/steps_job.h"

#include "analysis/steps/steady.h"
#include "analysis/steps/steps.h"
#include "base/pool.h"
#include "store/block_copy.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Fewer are added up in the time that it takes to open a connection. */
enum { LEAST_CALLS = 50000 };

struct steps_job {
    struct analysis *whole;
    struct analysis own; /* it borrows the whole's scope, catalog and calibrations */
    analysis_adder *add_up;
    struct pool *pool;
    atomic_bool is_cancelled;
    bool ok;
    struct error error;
};

static bool is_wanted(void *context, double fraction) {
    (void)fraction;
    return !((struct steps_job *)context)->is_cancelled;
}

static void run(void *context, size_t index) {
    (void)index;
    struct steps_job *job = context;
    struct analysis *own = &job->own;
    const struct progress progress = {is_wanted, job};
    job->ok = trace_execute(own->trace, "BEGIN", &job->error) &&
              (own->shapes = shapes_open(own->trace, &job->error)) != NULL &&
              steps_find(own, &progress, &job->error);
    if (!job->ok || steady_is_most(own) || !(own->steady = steady_start(own)))
        return;
    steady_copy_loop(own->steady, own);
    job->ok = job->add_up(own->steady, &progress, &job->error);
}

struct steps_job *steps_job_start(struct analysis *analysis, analysis_adder *add_up) {
    /* Without a writer's copy of the rows, the first pass makes one, and uses the other cores. */
    const struct block_copy *copy = trace_block_copy(analysis->trace);
    if (block_copy_is_empty(copy) || pool_processors() < 2 || !sqlite3_threadsafe() ||
        trace_last_call_id(analysis->trace) < LEAST_CALLS)
        return NULL;
    struct trace *trace = trace_reopen(analysis->trace);
    if (!trace)
        return NULL;
    trace_set_block_copy(trace, block_copy_share(copy));
    struct steps_job *job = alloc_zeroed(1, sizeof *job);
    job->whole = analysis;
    job->own = (struct analysis){.trace = trace,
                                 .scope = analysis->scope,
                                 .catalog = analysis->catalog,
                                 .calibrations = analysis->calibrations};
    job->add_up = add_up;
    job->pool = pool_create();
    pool_start(job->pool, 1, 1, run, job);
    return job;
}

bool steps_job_finish(struct steps_job *job, struct error *error) {
    pool_finish(job->pool);
    pool_free(job->pool);
    struct analysis *whole = job->whole, *own = &job->own;
    whole->statistics.loops = own->statistics.loops;
    whole->statistics.step_parts = own->statistics.step_parts;
    whole->steady = own->steady;
    if (whole->steady) {
        whole->steady->trace = whole->trace;
        whole->steady->shapes = whole->shapes;
    }
    shapes_close(own->shapes);
    trace_close(own->trace);
    bool ok = job->ok;
    if (!ok)
        *error = job->error;
    free(job);
    return ok;
}

void steps_job_cancel(struct steps_job *job) {
    job->is_cancelled = true;
    steps_job_finish(job, &(struct error){0});
}
