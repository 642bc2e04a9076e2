#include "analysis/path/path_job.h"

#include "analysis/amount.h"
#include "analysis/side_job.h"

#include <stdlib.h>

/* With more, the job gives up. The kernel tally can take any number, since it joins shapes. */
enum { MOST_LAUNCH_KINDS = 1 << 16 };

struct launch_kind {
    int64_t name_id, queue_id, shape_id, critical_ns;
};

struct path_job {
    struct side_job side;
    const struct delays *delays;
    struct patterns patterns;
    struct map launch_kinds;
};

static void keep_critical(void *context, const struct command_row *launch, int64_t time_ns) {
    struct path_job *job = context;
    const int64_t key[] = {launch->name_id, launch->queue_id, launch->shape_id};
    bool is_new;
    struct launch_kind *kind =
        map_insert(&job->launch_kinds, map_hash(key, sizeof key, 0), &is_new);
    if (is_new)
        *kind = (struct launch_kind){launch->name_id, launch->queue_id, launch->shape_id, 0};
    amount_add(&kind->critical_ns, time_ns);
    if (job->launch_kinds.count > MOST_LAUNCH_KINDS)
        job->side.is_cancelled = true;
}

static bool walk(void *context, struct analysis *own, const struct progress *progress,
                 struct error *error) {
    struct path_job *job = context;
    struct path_tallies tallies = {job->delays, &job->patterns, true, keep_critical, job};
    return path_follow(own, &tallies, progress, error);
}

struct path_job *path_job_start(const struct analysis *analysis, const struct delays *delays) {
    struct path_job *job = alloc_zeroed(1, sizeof *job);
    job->delays = delays;
    job->patterns = PATTERNS_EMPTY;
    job->launch_kinds = MAP_OF(struct launch_kind);
    if (side_job_start(&job->side, analysis, walk, job))
        return job;
    free(job);
    return NULL;
}

/* Only the walk finds patterns of its kinds, so the tallies have none of them yet. */
static void hand_over(const struct path_job *job, struct analysis *analysis,
                      const struct path_tallies *tallies) {
    analysis->statistics.path = job->side.own.statistics.path;
    size_t cursor = 0;
    for (const struct found_pattern *found;
         (found = map_next(&job->patterns.found, &cursor, NULL));)
        *patterns_entry(tallies->patterns, found->record.pattern, found->record.device_id,
                        found->record.variant) = *found;
    cursor = 0;
    for (const struct launch_kind *kind; (kind = map_next(&job->launch_kinds, &cursor, NULL));)
        tallies->take_critical(tallies->context,
                               &(struct command_row){.name_id = kind->name_id,
                                                     .queue_id = kind->queue_id,
                                                     .shape_id = kind->shape_id},
                               kind->critical_ns);
}

/* Hands the results over if there are tallies to take them. Returns whether it did. */
static bool end(struct path_job *job, struct analysis *analysis, const struct path_tallies *tallies,
                const struct progress *progress) {
    if (!job)
        return false;
    if (!tallies)
        job->side.is_cancelled = true;
    bool is_used = side_job_finish(&job->side, progress, &(struct error){0}) && tallies;
    if (is_used)
        hand_over(job, analysis, tallies);
    map_free(&job->patterns.found);
    map_free(&job->launch_kinds);
    free(job);
    return is_used;
}

bool path_job_finish(struct path_job *job, struct analysis *analysis,
                     const struct path_tallies *tallies, const struct progress *progress,
                     struct error *error) {
    return end(job, analysis, tallies->has_launches ? tallies : NULL, progress) ||
           path_follow(analysis, tallies, progress, error);
}

void path_job_cancel(struct path_job *job) {
    end(job, NULL, NULL, NULL);
}
