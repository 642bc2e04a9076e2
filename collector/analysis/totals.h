/* The sums over all kernels, transfers and errors of the statistics. */
#pragma once

#include "analysis/statistics.h"

/* None is UNKNOWN, or above AMOUNT_MAX. */
struct totals {
    int64_t launch_count;
    int64_t moved_bytes; /* without what was mapped and not copied */
    int64_t error_count;
};

struct totals totals_of(const struct statistics *statistics);
