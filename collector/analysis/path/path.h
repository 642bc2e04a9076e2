/* The critical path: the chain of commands, calls and host work that decided when the scope ended.
 * Shortening anything else gains nothing. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/delays.h"
#include "analysis/patterns/patterns.h"

/* Takes a launch's time on the path. */
typedef void critical_time_taker(void *context, const struct command_row *launch, int64_t time_ns);

struct path_tallies {
    const struct delays *delays;
    struct patterns *patterns;
    bool has_launches; /* in the scope */
    critical_time_taker *take_critical;
    void *context;
};

/* Fills in `path`. `progress` may be NULL. */
bool path_follow(struct analysis *analysis, const struct path_tallies *tallies,
                 const struct progress *progress, struct error *error);
