#include "export/worker.h"

#include "base/pool.h"

enum { DRAIN_BYTES = 128 << 10, MAX_WORKERS = 4, ROWS_PER_WORKER = 16384 };

static bool go_on(struct export_worker *worker) {
    struct export_job *job = worker->job;
    double fraction = 0;
    for (enum part part = 0; part < PART_COUNT; part++)
        fraction += job->shares[part] * job->fractions[part];
    return !job->has_failed && (!worker->is_caller || progress_report(job->progress, fraction));
}

static bool report_part(void *context, double fraction) {
    struct export_worker *worker = context;
    _Atomic double *known = &worker->job->fractions[worker->part];
    for (double old = *known; old < fraction;)
        if (atomic_compare_exchange_weak(known, &old, fraction))
            break;
    return go_on(worker);
}

static bool flush(struct export_worker *worker, struct error *error) {
    pthread_mutex_lock(&worker->job->lock);
    bool ok = sink_write(&worker->job->sink, worker->text.data, worker->text.size, error);
    pthread_mutex_unlock(&worker->job->lock);
    worker->text.size = 0;
    return ok && (go_on(worker) || error_set(error, "cancelled"));
}

bool worker_drain(struct export_worker *worker, struct error *error) {
    return worker->text.size < DRAIN_BYTES || flush(worker, error);
}

static bool write_part(struct export_worker *worker, enum part part, struct error *error) {
    static bool (*const writers[PART_COUNT])(struct export_worker *, struct error *) = {
        [PART_RANGES] = worker_write_ranges,     [PART_COMMANDS] = worker_write_commands,
        [PART_COUNTERS] = worker_write_counters, [PART_SAMPLES] = worker_write_samples,
        [PART_PAUSES] = worker_write_pauses,     [PART_CALLS] = worker_write_calls,
    };
    worker->part = part;
    if (part != PART_CALLS && atomic_exchange(&worker->job->is_claimed[part], true))
        return true;
    return writers[part](worker, error) &&
           (report_part(worker, 1) || error_set(error, "cancelled"));
}

/* The commands are the longest part that cannot be shared. They go to the caller's thread, which is
 * then there to report progress until the end. */
static void work(void *workers, size_t index) {
    struct export_worker *worker = (struct export_worker *)workers + index;
    struct error error;
    worker->progress = (struct progress){report_part, worker};
    worker->details = details_open(worker->trace, worker->job->catalog->codes, &error);
    bool ok = worker->details != NULL;
    for (enum part part = worker->is_caller ? 0 : PART_COUNTERS; ok && part < PART_COUNT; part++)
        ok = write_part(worker, part, &error);
    if (!(ok && flush(worker, &error)) && !atomic_exchange(&worker->job->has_failed, true))
        worker->job->error = error;
    details_close(worker->details);
    buffer_free(&worker->text);
}

/* Sets the parts' shares, and returns how many workers are worth having. */
static size_t plan(struct export_job *job, struct trace *trace) {
    struct scan_estimate rows = scan_estimate(trace, job->options.range);
    int64_t calls = job->options.without_calls ? 0 : rows.calls;
    double total = (double)calls + 3 * (double)rows.commands + 1;
    job->shares[PART_RANGES] = 1 / total;
    job->shares[PART_COMMANDS] = 2 * (double)rows.commands / total;
    job->shares[PART_COUNTERS] = (double)rows.commands / total;
    job->shares[PART_CALLS] = (double)calls / total;

    /* The trace may be finished by now, with more rows than the first connection sees. */
    if (strcmp(job->catalog->run.state, "recording") == 0)
        return 1;
    size_t most = pool_processors() < MAX_WORKERS ? pool_processors() : MAX_WORKERS;
    size_t useful = 1 + (size_t)(calls + rows.commands) / ROWS_PER_WORKER;
    return useful < most ? useful : most;
}

bool workers_run(struct export_job *job, struct trace *trace, struct export_result *result,
                 struct error *error) {
    struct export_worker workers[MAX_WORKERS] = {{job, .is_caller = true, .trace = trace}};
    size_t wanted = plan(job, trace), count = 1;
    for (struct trace *own; count < wanted && (own = trace_reopen(trace));)
        workers[count++] = (struct export_worker){job, .trace = own};
    struct pool *pool = pool_create();
    pool_start(pool, count - 1, count - 1, work, workers + 1);
    work(workers, 0);
    pool_finish(pool);
    pool_free(pool);
    for (size_t i = 0; i < count; i++) {
        if (!workers[i].is_caller)
            trace_close(workers[i].trace);
        result->slices += workers[i].counts.slices;
        result->flows += workers[i].counts.flows;
        result->untimed_commands += workers[i].counts.untimed_commands;
    }
    if (job->has_failed)
        *error = job->error;
    return !job->has_failed;
}
