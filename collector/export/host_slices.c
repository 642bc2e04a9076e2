/* What a thread did: its calls and its named ranges. */
#include "export/job.h"
#include "store/scan_marks.h"

/* What never ended is drawn up to here. */
static int64_t end_of_process(const struct export_job *job, int64_t thread_id, int64_t start_ns) {
    const struct catalog *catalog = job->catalog;
    int64_t end_ns =
        catalog_process(catalog, catalog_thread(catalog, thread_id)->process_id)->end_ns;
    if (end_ns < start_ns)
        end_ns = catalog->run.end_ns;
    return end_ns < start_ns ? start_ns : end_ns;
}

int64_t job_end_of_call(const struct export_job *job, const struct call_row *call) {
    return call->duration_ns >= 0 ? call->start_ns + call->duration_ns
                                  : end_of_process(job, call->thread_id, call->start_ns);
}

static bool write_call(void *context, const struct call_row *call, struct error *error) {
    struct export_job *job = context;
    int64_t end_ns = job_end_of_call(job, call);
    if (end_ns < job->options->range.from_ns)
        return true;
    events_begin_slice(&job->text, tracks_calls(job->tracks, call->thread_id), "call",
                       catalog_name(job->catalog, call->name_id), call->start_ns, end_ns);
    if (!details_of_call(job->details, call, events_add_detail, &job->text, error))
        return false;
    events_end_slice(&job->text);
    job->result->slices++;
    return job_drain(job, error);
}

bool job_write_calls(struct export_job *job, struct error *error) {
    return job->options->without_calls ||
           scan_calls(job->trace, job->options->range, write_call, job, &job->part_progress, error);
}

static bool write_range(void *context, const struct phase_row *phase, struct error *error) {
    static const struct detail unended = {"result", .text = "never ended", .text_size = 11};
    struct export_job *job = context;
    int64_t end_ns = phase->end_ns != UNKNOWN
                         ? phase->end_ns
                         : end_of_process(job, phase->thread_id, phase->start_ns);
    if (end_ns < job->options->range.from_ns)
        return true;
    events_begin_slice(&job->text, tracks_ranges(job->tracks, phase->thread_id, phase->depth),
                       "range", catalog_name(job->catalog, phase->name_id), phase->start_ns,
                       end_ns);
    if (phase->end_ns == UNKNOWN)
        events_add_detail(&job->text, &unended);
    events_end_slice(&job->text);
    job->result->slices++;
    return job_drain(job, error);
}

bool job_write_ranges(struct export_job *job, struct error *error) {
    return scan_phases(job->trace, job->options->range, write_range, job, error);
}
