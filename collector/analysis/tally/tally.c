#include "analysis/tally/tally.h"

#include "analysis/delays.h"
#include "analysis/path/path_job.h"
#include "analysis/patterns/copies.h"
#include "analysis/patterns/objects.h"
#include "analysis/patterns/pauses.h"
#include "analysis/tally/activity.h"
#include "analysis/tally/calls.h"
#include "analysis/tally/commands.h"
#include "analysis/tally/distribution.h"
#include "analysis/tally/host.h"
#include "analysis/tally/kernels.h"
#include "analysis/tally/memory.h"
#include "analysis/tally/ranges.h"
#include "analysis/tally/ranks.h"
#include "analysis/tally/sites.h"

struct tally {
    const struct catalog *catalog;
    const struct scope *scope;
    struct delays delays;
    struct call_tally calls;
    struct command_tally commands;
    struct kernel_tally *kernels;
    struct activity_tally *activity;
    struct rank_tally *ranks; /* or NULL */
    struct patterns patterns;
    struct pause_tally *pauses;
    struct copy_tally copies;
    struct site_tally *sites;
    struct host_tally *host;
};

static void take_call(void *context, struct sweep *sweep, const struct call_row *call,
                      bool is_repeat) {
    struct tally *tally = context;
    if (!scope_has_call(tally->scope, call))
        return;
    if (!activity_tally_add_call(tally->activity, sweep, call))
        pause_tally_add_call(tally->pauses, sweep, call);
    if (is_repeat)
        return;
    call_tally_add(&tally->calls, call);
    site_tally_add_call(tally->sites, call);
    if (tally->ranks)
        rank_tally_add_call(tally->ranks, call);
}

static bool take_command(void *context, struct sweep *sweep, const struct command_row *command,
                         bool is_repeat, struct error *error) {
    struct tally *tally = context;
    if (!scope_has_command(tally->scope, command))
        return true;
    activity_tally_add_command(tally->activity, sweep, command, is_repeat);
    if (is_repeat)
        return true;
    if (tally->ranks)
        rank_tally_add_command(tally->ranks, command);
    site_tally_add_command(tally->sites, command);
    if (command->timing == TIMING_FAILED)
        call_tally_add_failed_command(&tally->calls, command);
    int64_t device_id = catalog_queue(tally->catalog, command->queue_id)->device_id;
    if (!copy_tally_add(&tally->copies, command, device_id, error))
        return false;
    if (command->kind == KIND_KERNEL)
        return kernel_tally_add(tally->kernels, command, device_id, error);
    command_tally_add(&tally->commands, command, device_id);
    return true;
}

static bool take_span(void *context, const struct sweep_span *real, struct error *error) {
    (void)error;
    struct tally *tally = context;
    struct sweep_span packed = *real, *span = &packed;
    packed.start_ns = interval_set_pack(&tally->scope->times, real->start_ns);
    packed.end_ns = interval_set_pack(&tally->scope->times, real->end_ns);
    activity_tally_add_span(tally->activity, span);
    if (span->activity != ACTIVITY_CALL && tally->ranks)
        rank_tally_add_span(tally->ranks, activity_tally_process_id(tally->activity, span), span);
    if (activity_is_command(span->activity))
        host_tally_add_command(tally->host, span, activity_tally_process_id(tally->activity, span));
    pause_tally_add_span(tally->pauses, span, activity_tally_device_id(tally->activity, span));
    return true;
}

static bool finish_patterns(struct tally *tally, struct analysis *analysis, bool ok,
                            struct error *error) {
    struct trace *trace = analysis->trace;
    const struct scope *scope = &analysis->scope;
    pause_tally_finish(tally->pauses);
    copy_tally_close(&tally->copies);
    ok = ok && objects_find_rebuilds(trace, scope, &tally->patterns, error) &&
         objects_find_reallocations(trace, scope, &tally->patterns, error) &&
         objects_find_leaks(trace, scope, tally->copies.first_launch_call_id, &tally->patterns,
                            error) &&
         patterns_store(&tally->patterns, trace, &analysis->statistics, error);
    map_free(&tally->patterns.found);
    return ok;
}

static bool may_have_path(const struct analysis *analysis) {
    return !analysis->catalog->run.is_calls_only && !analysis_skips_launches(analysis);
}

static bool finish_path(struct tally *tally, struct analysis *analysis, struct path_job *job,
                        bool ok, const struct progress *progress, struct error *error) {
    if (!ok || !may_have_path(analysis) || analysis->statistics.budget.neither_ns == UNKNOWN) {
        path_job_cancel(job);
        return ok;
    }
    struct path_tallies tallies = {&tally->delays, &tally->patterns,
                                   kernel_tally_has_launches(tally->kernels),
                                   kernel_tally_add_critical, tally->kernels};
    return path_job_finish(job, analysis, &tallies, progress, error);
}

bool tally_run(struct analysis *analysis, const struct progress *progress, struct error *error) {
    struct statistics *statistics = &analysis->statistics;
    int64_t shared_room = DISTRIBUTION_SHARED_VALUES;
    struct tally tally = {
        .catalog = analysis->catalog,
        .scope = &analysis->scope,
        .calls = call_tally_start(&shared_room),
        .commands = command_tally_start(statistics),
        .kernels = kernel_tally_start(analysis, &shared_room),
        .activity = activity_tally_start(analysis, &tally.delays.compiles),
        .ranks = rank_tally_start(analysis),
        .patterns = PATTERNS_EMPTY,
        .sites = site_tally_start(analysis),
        .host = host_tally_start(analysis),
    };
    tally.pauses = pause_tally_start(analysis, &tally.delays, &tally.patterns);
    struct sweep_client client = {&tally, take_call, take_command, take_span, 0};
    bool ok = delays_load(analysis->trace, tally.scope, &tally.delays, error) &&
              copy_tally_open(&tally.copies, analysis, &tally.patterns, error);
    struct path_job *path =
        ok && may_have_path(analysis) ? path_job_start(analysis, &tally.delays) : NULL;
    ok = ok && sweep_run(analysis->trace, tally.scope->range, &client,
                         PROGRESS_STAGE(progress, 0, 0.6), error);
    kernel_tally_estimate(tally.kernels, activity_tally_add_estimate, tally.activity);
    command_tally_finish(&tally.commands);
    activity_tally_finish(tally.activity);
    ok = finish_path(&tally, analysis, path, ok, PROGRESS_STAGE(progress, 0.6, 0.9), error);
    kernel_tally_finish(tally.kernels, statistics);
    delays_free(&tally.delays);
    rank_tally_finish(tally.ranks, statistics);
    ok = call_tally_finish(&tally.calls, analysis->trace, statistics, error) && ok;
    ok = site_tally_finish(tally.sites, error) && ok;
    ok = host_tally_finish(tally.host, error) && ok;
    return finish_patterns(&tally, analysis, ok, error) &&
           range_tally_run(analysis, PROGRESS_STAGE(progress, 0.9, 1), error) &&
           memory_tally_run(analysis->trace, scope_window(tally.scope), statistics, error);
}
