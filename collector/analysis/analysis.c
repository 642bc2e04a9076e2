#include "analysis/analysis.h"

#include "analysis/cache.h"
#include "analysis/counters/attribute.h"
#include "analysis/tally/tally.h"

#include <stdlib.h>

static bool load(struct analysis *analysis, bool may_use_cache, const struct progress *progress,
                 struct error *error) {
    analysis->catalog = catalog_load(analysis->trace, error);
    analysis->shapes = analysis->catalog ? shapes_open(analysis->trace, error) : NULL;
    if (!analysis->shapes || !calibrations_load(&analysis->calibrations, analysis->trace, error))
        return false;
    bool is_whole_run = analysis->range.from_ns <= 0 && analysis->range.to_ns == INT64_MAX;
    return (may_use_cache && is_whole_run && cache_load(analysis)) ||
           (tally_run(analysis, progress, error) &&
            counters_attribute(analysis->trace, analysis->catalog,
                               (struct attribution_scope){analysis->range, 0},
                               &analysis->statistics, progress, error));
}

static struct analysis *open_range(struct trace *trace, struct time_range range, bool may_use_cache,
                                   const struct progress *progress, struct error *error) {
    /* One transaction, so that a trace that is still growing is seen at one moment. */
    if (!trace_execute(trace, "SAVEPOINT analysis", error))
        return NULL;
    struct analysis *analysis = alloc_zeroed(1, sizeof *analysis);
    analysis->trace = trace;
    analysis->range = range;
    bool ok = load(analysis, may_use_cache, progress, error);
    struct error ignored;
    trace_execute(trace, "RELEASE analysis", &ignored);
    if (!ok) {
        analysis_free(analysis);
        return NULL;
    }
    return analysis;
}

struct analysis *analysis_open(struct trace *trace, struct time_range range,
                               const struct progress *progress, struct error *error) {
    return open_range(trace, range, true, progress, error);
}

void analysis_free(struct analysis *analysis) {
    if (!analysis)
        return;
    statistics_free(&analysis->statistics);
    calibrations_free(&analysis->calibrations);
    shapes_close(analysis->shapes);
    catalog_free(analysis->catalog);
    free(analysis);
}

bool analysis_store(struct trace *trace, const struct progress *progress, struct error *error) {
    struct analysis *analysis = open_range(trace, WHOLE_RUN, false, progress, error);
    bool ok = analysis && cache_store(analysis, error);
    analysis_free(analysis);
    return ok;
}
