#include "analysis/tally/tally.h"

#include "analysis/tally/activity.h"
#include "analysis/tally/calls.h"
#include "analysis/tally/commands.h"
#include "analysis/tally/distribution.h"
#include "analysis/tally/kernels.h"
#include "analysis/tally/memory.h"

struct tally {
    const struct catalog *catalog;
    struct call_tally calls;
    struct command_tally commands;
    struct kernel_tally *kernels;
    struct activity_tally *activity;
};

static void take_call(void *context, struct sweep *sweep, const struct call_row *call,
                      bool is_repeat) {
    struct tally *tally = context;
    activity_tally_add_call(tally->activity, sweep, call);
    if (!is_repeat)
        call_tally_add(&tally->calls, call);
}

static bool take_command(void *context, struct sweep *sweep, const struct command_row *command,
                         bool is_repeat, struct error *error) {
    struct tally *tally = context;
    activity_tally_add_command(tally->activity, sweep, command, is_repeat);
    if (is_repeat)
        return true;
    if (command->timing == TIMING_FAILED)
        call_tally_add_failed_command(&tally->calls, command);
    int64_t device_id = catalog_queue(tally->catalog, command->queue_id)->device_id;
    if (command->kind == KIND_KERNEL)
        return kernel_tally_add(tally->kernels, command, device_id, error);
    command_tally_add(&tally->commands, command, device_id);
    return true;
}

static bool take_span(void *context, const struct sweep_span *span, struct error *error) {
    (void)error;
    activity_tally_add_span(((struct tally *)context)->activity, span);
    return true;
}

bool tally_run(struct analysis *analysis, const struct progress *progress, struct error *error) {
    struct statistics *statistics = &analysis->statistics;
    int64_t shared_room = DISTRIBUTION_SHARED_VALUES;
    struct tally tally = {
        .catalog = analysis->catalog,
        .calls = call_tally_start(&shared_room),
        .commands = command_tally_start(statistics),
        .kernels = kernel_tally_start(analysis->shapes, &shared_room),
        .activity = activity_tally_start(analysis),
    };
    struct sweep_client client = {&tally, take_call, take_command, take_span, 0};
    bool ok = sweep_run(analysis->trace, analysis->range, &client, progress, error);
    kernel_tally_estimate(tally.kernels, activity_tally_add_estimate, tally.activity);
    kernel_tally_finish(tally.kernels, statistics);
    command_tally_finish(&tally.commands);
    activity_tally_finish(tally.activity);
    ok = call_tally_finish(&tally.calls, analysis->trace, statistics, error) && ok;
    return ok && memory_tally_run(analysis->trace, catalog_window(tally.catalog, analysis->range),
                                  statistics, error);
}
