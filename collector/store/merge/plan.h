/* The first look at a merge's inputs: whether they go together, and where each lies in time. */
#pragma once

#include "base/alloc.h"
#include "store/trace.h"

#include <sys/stat.h>

/* One `clprof run`; share/schema/merged.sql explains the fields. Texts may be NULL and numbers
 * UNKNOWN, but for `start_realtime_ns` and the times on the merged trace's clock. */
struct merge_recording {
    const char *path; /* of the input that holds it */
    char *host, *monotonic_id;
    int64_t rank, rank_count, exit_status;
    int64_t origin_ns, start_ns, end_ns;
    int64_t start_realtime_ns, realtime_error_ns, start_monotonic_ns;
};

struct merge_input {
    const char *path; /* borrowed */
    struct stat status;
    bool is_merged;
    int64_t sample;     /* 0 for --calls-only */
    int64_t first_rank; /* or UNKNOWN */
    int64_t row_count;  /* about; for progress */
    int64_t start_realtime_ns;
    int64_t origin_ns;                       /* what to add to its times */
    size_t first_recording, recording_count; /* only while the plan is made */
};

struct merge_plan {
    ARRAY(struct merge_input) inputs;         /* by rank, then by time */
    ARRAY(struct merge_recording) recordings; /* likewise, once the plan is made */
    bool is_recovered;                        /* any input is */
    int64_t start_realtime_ns;                /* of the merged trace's time 0 */
    size_t host_count;
    /* The most that the times of two hosts can be off from each other: 0 for one host, and UNKNOWN
     * if nothing bounds the error of `loose_host`. */
    int64_t uncertainty_ns;
    const char *loose_host;
};

/* Fails at the first input that is unreadable, unfinished, there twice, or unlike the others. Free
 * the plan in any case. */
bool merge_plan_make(struct merge_plan *plan, char *const *paths, size_t count,
                     struct error *error);
void merge_plan_free(struct merge_plan *plan);

/* Fails if the file has changed since the plan was made. */
struct trace *merge_input_open(const struct merge_input *input, struct error *error);
