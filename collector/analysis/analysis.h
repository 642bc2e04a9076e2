/* The way into the analysis: the statistics of a trace, from which sections make their tables. */
#pragma once

#include "analysis/calibration.h"
#include "analysis/catalog.h"
#include "analysis/scope.h"
#include "analysis/shapes.h"
#include "analysis/statistics.h"

/* Making a table reads the trace, so do that on the trace's thread. Any thread may read `catalog`
 * and `statistics`, and free the analysis once the trace is not in use. */
struct analysis {
    struct trace *trace; /* borrowed */
    struct scope scope;
    struct catalog *catalog;
    struct shapes *shapes;
    struct calibrations calibrations;
    struct statistics statistics;
    /* The same for the steps of the main loop, if the verdict and the advice are about those and
     * they are clearly less than the scope; else NULL. It borrows all but scope and statistics. */
    struct analysis *steady;
    /* For the caller to set: kernel sections then list only the names that match. Borrowed. */
    const char *kernel_glob;
};

/* Immediate for the whole of a finished trace; otherwise it reads the rows in the range.
 * `progress` may be NULL. */
struct analysis *analysis_open(struct trace *trace, struct time_range range,
                               const struct progress *progress, struct error *error);
/* Likewise for a narrower part. Fails if the trace has no such part. */
struct analysis *analysis_open_part(struct trace *trace, const struct scope_request *request,
                                    const struct progress *progress, struct error *error);
void analysis_free(struct analysis *analysis); /* accepts NULL */

/* Only the scope of such a part, which is quicker. Free it after a failure too. */
bool analysis_find_scope(struct trace *trace, struct catalog *catalog,
                         const struct scope_request *request, struct scope *scope,
                         struct error *error);

/* The whole run, from its rows even if the trace holds statistics. Like the others, it may read
 * through further connections, so a writer must commit first. */
struct analysis *analysis_scan(struct trace *trace, const struct progress *progress,
                               struct error *error);

/* Whether the trace holds the whole run's statistics as this version computes them. */
bool analysis_is_stored(struct trace *trace);

/* What to tell the user about a long trace that does not, for the caller to free; else NULL. */
char *analysis_suggest_upgrade(struct trace *trace);

/* What a launch ran. A shape that cannot be read gives the stand-in. */
const struct code *analysis_code(const struct analysis *analysis, const struct command_row *launch);

/* What the verdict and the advice are about. */
static inline struct analysis *analysis_judged(struct analysis *analysis) {
    return analysis->steady ? analysis->steady : analysis;
}

/* Only some launches were timed: totals are estimates, and idle time is not known. */
static inline bool analysis_skips_launches(const struct analysis *analysis) {
    return analysis->catalog->run.sample > 1;
}
