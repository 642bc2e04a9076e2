#include "finish/steps.h"

#include "base/alloc.h"
#include "finish/calibration_copy.h"
#include "finish/distinct_codes.h"
#include "finish/occupancy.h"
#include "finish/statistics.h"

struct finish_step {
    const char *label;
    unsigned occasions;
    bool (*run)(struct trace *trace, const struct finish_settings *settings, struct error *error);
};

/* The index must have the occupancy by the next commit, which a live viewer will see. */
static bool add_occupancy(struct trace *trace, const struct finish_settings *settings,
                          struct error *error) {
    return occupancy_record(trace, &settings->rebuild, &settings->progress, error) &&
           writer_finish_index(settings->writer, error);
}

static bool add_calibration(struct trace *trace, const struct finish_settings *settings,
                            struct error *error) {
    (void)settings;
    return calibration_copy(trace, error);
}

static bool add_distinct_codes(struct trace *trace, const struct finish_settings *settings,
                               struct error *error) {
    (void)settings;
    return distinct_codes_store(trace, error);
}

static bool add_statistics(struct trace *trace, const struct finish_settings *settings,
                           struct error *error) {
    return statistics_store(trace, &settings->progress, error);
}

/* The statistics come last, since they depend on what the others store. */
static const struct finish_step steps[] = {
    {"Counting registers", FINISH_RECORDING, add_occupancy},
    {"Copying the calibration", FINISH_RECORDING, add_calibration},
    {"Telling kernels apart", FINISH_RECORDING | FINISH_MERGE | FINISH_UPGRADE, add_distinct_codes},
    {"Adding it up", FINISH_RECORDING | FINISH_MERGE | FINISH_UPGRADE, add_statistics},
};

bool finish_steps_run(struct trace *trace, const struct finish_settings *settings,
                      struct error *error) {
    for (const struct finish_step *step = steps; step < steps + COUNT_OF(steps); step++) {
        if (!(step->occasions & settings->occasion))
            continue;
        settings->begin_step(settings->progress.context, step->label);
        if (!step->run(trace, settings, error))
            return false;
    }
    return true;
}
