#include "analysis/analysis.h"

#include "analysis/cache.h"
#include "analysis/counters/attribute.h"
#include "analysis/side_job.h"
#include "analysis/steps/cycle.h"
#include "analysis/steps/steady.h"
#include "analysis/steps/steps.h"
#include "analysis/tally/tally.h"
#include "base/temporary_folder.h"
#include "base/text.h"
#include "store/block_copy.h"

#include <stdlib.h>

/* Some 15 million rows. The temporary folder may be in memory. */
enum { MOST_COPIED_BYTES = 200 << 20 };

static bool add_up(struct analysis *analysis, const struct progress *progress,
                   struct error *error) {
    return tally_run(analysis, PROGRESS_STAGE(progress, 0, 0.9), error) &&
           counters_attribute(
               analysis->trace, analysis->catalog,
               (struct attribution_scope){analysis->scope.range, 0, &analysis->scope},
               &analysis->statistics, PROGRESS_STAGE(progress, 0.9, 1), error);
}

static bool refuse_steps(const struct analysis *analysis, struct error *error) {
    return error_set(error,
                     "%s%s has no steps, since no commands repeat %d times or more; choose a part "
                     "with --from and --to instead",
                     analysis->scope.is_whole_run ? "" : "that part of ",
                     trace_path(analysis->trace), CYCLE_LEAST_STEPS);
}

/* Makes it the analysis of its main loop. */
static bool narrow_to_steps(struct analysis *analysis, const struct progress *progress,
                            struct error *error) {
    bool is_added_up = analysis->steady != NULL;
    struct analysis *steady = is_added_up ? analysis->steady : steady_start(analysis);
    if (!steady)
        return refuse_steps(analysis, error);
    if (!is_added_up)
        steady_copy_loop(steady, analysis);
    struct analysis whole = *analysis;
    *analysis = *steady;
    *steady = whole;
    steady_free(steady);
    return is_added_up || add_up(analysis, progress, error);
}

/* Gives the analysis its `steady`, if it has a main loop. */
static bool add_up_steady(struct analysis *analysis, const struct progress *progress,
                          struct error *error) {
    analysis->steady = steady_start(analysis);
    if (!analysis->steady)
        return true;
    steady_copy_loop(analysis->steady, analysis);
    return add_up(analysis->steady, progress, error);
}

/* Only the whole scope's figures can tell whether the main loop needs figures of its own. So this
 * computes them in any case, unless the loop is most of the scope. */
static bool add_up_steps(void *context, struct analysis *own, const struct progress *progress,
                         struct error *error) {
    (void)context;
    return steps_find(own, progress, error) &&
           (steady_is_most(own) || add_up_steady(own, progress, error));
}

static bool compute_beside(struct analysis *analysis, struct side_job *steps,
                           const struct progress *progress, struct error *error) {
    bool ok = add_up(analysis, progress, error);
    steps->is_cancelled = !ok;
    ok = side_job_finish(steps, PROGRESS_STAGE(progress, 1, 1), ok ? error : &(struct error){0}) &&
         ok;
    analysis->statistics.loops = steps->own.statistics.loops;
    analysis->statistics.step_parts = steps->own.statistics.step_parts;
    analysis->steady = steps->own.steady;
    if (analysis->steady) {
        analysis->steady->trace = analysis->trace;
        analysis->steady->shapes = analysis->shapes;
    }
    if (ok && !steady_matters(analysis)) {
        steady_free(analysis->steady);
        analysis->steady = NULL;
    }
    return ok;
}

static bool compute(struct analysis *analysis, const struct progress *progress,
                    struct error *error) {
    struct side_job steps;
    if (side_job_start(&steps, analysis, add_up_steps, NULL))
        return compute_beside(analysis, &steps, progress, error);
    if (!steps_find(analysis, PROGRESS_STAGE(progress, 0, 0.1), error))
        return false;
    double end = steady_is_most(analysis) ? 1 : 0.6;
    if (!add_up(analysis, PROGRESS_STAGE(progress, 0.1, end), error))
        return false;
    if (steady_is_most(analysis) || !steady_matters(analysis))
        return true;
    return add_up_steady(analysis, PROGRESS_STAGE(progress, end, 1), error);
}

static bool start_scope(struct analysis *analysis, const struct scope_request *request,
                        const struct progress *progress, struct error *error) {
    scope_start(&analysis->scope, analysis->catalog, request->range);
    return !request->range_glob ||
           scope_narrow_to_ranges(&analysis->scope, analysis->trace, analysis->catalog,
                                  request->range_glob, progress, error);
}

static bool load(struct analysis *analysis, const struct scope_request *request, bool may_use_cache,
                 const struct progress *progress, struct error *error) {
    analysis->catalog = catalog_load(analysis->trace, error);
    analysis->shapes = analysis->catalog ? shapes_open(analysis->trace, error) : NULL;
    if (!analysis->shapes || !calibrations_load(&analysis->calibrations, analysis->trace, error))
        return false;
    if (!start_scope(analysis, request, progress, error))
        return false;
    bool is_cached = may_use_cache && analysis->scope.is_whole_run && cache_load(analysis);
    if (!request->is_steady)
        return is_cached || compute(analysis, progress, error);
    return (is_cached || steps_find(analysis, PROGRESS_STAGE(progress, 0, 0.2), error)) &&
           narrow_to_steps(analysis, PROGRESS_STAGE(progress, 0.2, 1), error);
}

static struct analysis *open_part(struct trace *trace, const struct scope_request *request,
                                  bool may_use_cache, const struct progress *progress,
                                  struct error *error) {
    /* One transaction, so that a trace that is still growing is seen at one moment. */
    if (!trace_execute(trace, "SAVEPOINT analysis", error))
        return NULL;
    struct analysis *analysis = alloc_zeroed(1, sizeof *analysis);
    analysis->trace = trace;
    bool has_copy = trace_block_copy(trace) != NULL;
    if (!has_copy)
        trace_set_block_copy(trace, block_copy_create(temporary_folder(), MOST_COPIED_BYTES));
    bool ok = load(analysis, request, may_use_cache, progress, error);
    if (!has_copy)
        trace_set_block_copy(trace, NULL);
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
    return open_part(trace, &(struct scope_request){.range = range}, true, progress, error);
}

struct analysis *analysis_open_part(struct trace *trace, const struct scope_request *request,
                                    const struct progress *progress, struct error *error) {
    return open_part(trace, request, true, progress, error);
}

bool analysis_find_scope(struct trace *trace, struct catalog *catalog,
                         const struct scope_request *request, struct scope *scope,
                         struct error *error) {
    struct analysis analysis = {.trace = trace, .catalog = catalog};
    bool ok = start_scope(&analysis, request, NULL, error);
    if (ok && request->is_steady) {
        analysis.shapes = shapes_open(trace, error);
        ok = analysis.shapes && ((analysis.scope.is_whole_run && cache_load(&analysis)) ||
                                 steps_find(&analysis, NULL, error));
        if (ok && !analysis.steady)
            analysis.steady = steady_start(&analysis);
        ok = ok && (analysis.steady || refuse_steps(&analysis, error));
    }
    scope_copy(scope, &analysis_judged(&analysis)->scope);
    steady_free(analysis.steady);
    statistics_free(&analysis.statistics);
    scope_free(&analysis.scope);
    shapes_close(analysis.shapes);
    return ok;
}

const struct code *analysis_code(const struct analysis *analysis,
                                 const struct command_row *launch) {
    struct error ignored;
    const struct shape *shape = shapes_find(analysis->shapes, launch->shape_id, &ignored);
    return catalog_code(analysis->catalog, shape ? shape->code_id : 0);
}

void analysis_free(struct analysis *analysis) {
    if (!analysis)
        return;
    steady_free(analysis->steady);
    statistics_free(&analysis->statistics);
    scope_free(&analysis->scope);
    calibrations_free(&analysis->calibrations);
    shapes_close(analysis->shapes);
    catalog_free(analysis->catalog);
    free(analysis);
}

struct analysis *analysis_scan(struct trace *trace, const struct progress *progress,
                               struct error *error) {
    return open_part(trace, &(struct scope_request){.range = WHOLE_RUN}, false, progress, error);
}

bool analysis_is_stored(struct trace *trace) {
    struct analysis *analysis = alloc_zeroed(1, sizeof *analysis);
    analysis->trace = trace;
    analysis->catalog = catalog_load(trace, &(struct error){0});
    if (analysis->catalog)
        scope_start(&analysis->scope, analysis->catalog, WHOLE_RUN);
    bool is_stored = analysis->catalog && cache_load(analysis);
    analysis_free(analysis);
    return is_stored;
}

char *analysis_suggest_upgrade(struct trace *trace) {
    enum { QUICKLY_SCANNED_ROWS = 200000 };
    if (trace_last_call_id(trace) <= QUICKLY_SCANNED_ROWS || !trace_is_finished(trace) ||
        analysis_is_stored(trace))
        return NULL;
    return alloc_format("%s holds no statistics that this version can use, so every row is read; "
                        "'clprof upgrade %s' makes it open at once",
                        trace_path(trace), text_shell_word(trace_path(trace)).text);
}
