#include "export/job.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRAIN_BYTES = 128 << 10 };

char *export_default_path(const char *trace_path) {
    const char *suffix = strrchr(trace_path, '.');
    size_t stem = suffix && strcmp(suffix, ".clprof") == 0 ? (size_t)(suffix - trace_path)
                                                           : strlen(trace_path);
    return alloc_format("%.*s.json", (int)stem, trace_path);
}

static bool is_part_of(const struct stat *target, const char *trace_path) {
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal", ".spool"};
    bool is_part = false;
    for (size_t i = 0; i < COUNT_OF(suffixes) && !is_part; i++) {
        char *path = alloc_format("%s%s", trace_path, suffixes[i]);
        struct stat status;
        is_part = stat(path, &status) == 0 && status.st_dev == target->st_dev &&
                  status.st_ino == target->st_ino;
        free(path);
    }
    return is_part;
}

static bool is_database(const char *path) {
    char magic[16];
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool is_match = read(descriptor, magic, sizeof magic) == sizeof magic &&
                    memcmp(magic, "SQLite format 3", sizeof magic) == 0;
    close(descriptor);
    return is_match;
}

static bool check_target(struct trace *trace, const char *path, struct error *error) {
    struct stat target;
    bool is_dash = strcmp(path, "-") == 0;
    if ((is_dash ? fstat(STDOUT_FILENO, &target) : stat(path, &target)) != 0 ||
        !S_ISREG(target.st_mode))
        return true;
    if (is_part_of(&target, trace_path(trace)))
        return error_set(error, "will not write to %s: it is the trace itself",
                         is_dash ? "standard output" : path);
    if (!is_dash && is_database(path))
        return error_set(error, "will not replace %s: it is a trace or another database", path);
    return true;
}

static bool report_part(void *context, double fraction) {
    struct export_job *job = context;
    job->fraction = job->part_start + job->part_share * fraction;
    return progress_report(job->progress, job->fraction);
}

static bool flush(struct export_job *job, struct error *error) {
    size_t size = job->text.size;
    job->text.size = 0;
    return sink_write(&job->sink, job->text.data, size, error) &&
           (progress_report(job->progress, job->fraction) || error_set(error, "cancelled"));
}

bool job_drain(struct export_job *job, struct error *error) {
    return job->text.size < DRAIN_BYTES || flush(job, error);
}

static bool write_parts(struct export_job *job, struct error *error) {
    struct scan_estimate rows = scan_estimate(job->trace, job->options->range);
    /* The costs are relative, and serve only to move the progress evenly. */
    const struct {
        bool (*write)(struct export_job *job, struct error *error);
        double cost;
    } parts[] = {
        {job_write_ranges, 1},
        {job_write_calls, job->options->without_calls ? 0 : (double)rows.calls},
        {job_write_commands, 2 * (double)rows.commands},
        {job_write_counters, (double)rows.commands},
    };
    double total_cost = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        total_cost += parts[i].cost;
    events_begin(&job->text);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        job->part_share = parts[i].cost / total_cost;
        if (!parts[i].write(job, error))
            return false;
        job->part_start += job->part_share;
    }
    events_end(&job->text, &job->catalog->run);
    job->fraction = 1;
    return flush(job, error);
}

static bool run_job(struct export_job *job, struct error *error) {
    job->catalog = catalog_load(job->trace, error);
    job->details = job->catalog ? details_open(job->trace, error) : NULL;
    if (!job->details)
        return false;
    job->result->run_end_ns = job->catalog->run.end_ns;
    job->tracks = tracks_open(job->catalog, &job->text);
    return write_parts(job, error) && sink_commit(&job->sink, error);
}

bool export_perfetto(struct trace *trace, const struct export_options *options,
                     const struct progress *progress, struct export_result *result,
                     struct error *error) {
    *result = (struct export_result){0};
    if (!check_target(trace, options->path, error))
        return false;
    struct export_job job = {trace, options, result, .progress = progress,
                             .part_progress = {report_part, &job}};
    /* The parts must agree, though the trace may still be growing. */
    bool ok = sink_open(&job.sink, options->path, error) &&
              trace_execute(trace, "SAVEPOINT export", error);
    if (ok) {
        ok = run_job(&job, error);
        details_close(job.details);
        trace_execute(trace, "RELEASE export", &(struct error){0});
    }
    result->json_bytes = job.sink.text_bytes;
    result->file_bytes = job.sink.file_bytes;
    tracks_close(job.tracks);
    catalog_free(job.catalog);
    buffer_free(&job.text);
    sink_close(&job.sink);
    return ok;
}
