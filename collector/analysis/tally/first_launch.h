/* With --sample, a process's first launch of a kernel is always timed, and it is often slow. So it
 * stands for no skipped launch if that can be helped. */
#pragma once

#include "store/rows.h"

#include <math.h>

/* A zeroed one has seen no launch. */
struct first_launch {
    int64_t command_id, duration_ns;
};

/* Takes the timed launches in any order. True if this one is the earliest so far. */
static inline bool first_launch_offer(struct first_launch *first,
                                      const struct command_row *launch) {
    if (first->command_id && first->command_id < launch->id)
        return false;
    *first = (struct first_launch){launch->id, launch->duration_ns};
    return true;
}

/* The mean of some timed launches without the first ones among them; NaN if no other is left. */
static inline double mean_of_later_ns(int64_t count, int64_t total_ns, int64_t first_count,
                                      int64_t first_total_ns) {
    return count > first_count ? (double)(total_ns - first_total_ns) / (double)(count - first_count)
                               : NAN;
}
