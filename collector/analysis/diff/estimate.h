/* A time, and how far it might be off in another run of the same program. */
#pragma once

#include "analysis/analysis.h"

struct estimate {
    double time_ns; /* NaN if it is not known */
    double noise_ns;
};

/* The sum of these durations. */
struct estimate estimate_total(const struct durations *durations);

/* The same, where only the longest one is known besides. */
struct estimate estimate_sum(int64_t count, int64_t total_ns, int64_t longest_ns);

/* A kernel's launches in one run. */
struct launches {
    struct analysis *analysis;
    const struct kernel_statistics *const *shapes;
    size_t shape_count;
};

/* Sets `*has_same_sizes` if most of both runs' time is in global sizes that they share. The
 * estimates are then of one typical launch of those, in the mix of the new run, and otherwise of
 * all launches together. Index 0 is the old run. */
bool estimate_launches(const struct launches launches[2], struct estimate estimates[2],
                       bool *has_same_sizes, struct error *error);
