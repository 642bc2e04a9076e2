#include "cli/stages.h"

#include "cli/install_path.h"
#include "cli/interruption.h"
#include "cli/option.h"

#include <stdlib.h>

static bool report(void *context, double fraction) {
    struct stages *stages = context;
    if (!stages->is_quiet)
        progress_bar_update(&stages->bar, fraction);
    return stages->is_interrupted ? !stages->is_interrupted(stages->context)
                                  : !interruption_is_pending();
}

struct progress stages_begin(struct stages *stages, const char *label) {
    stages_end(stages);
    stages->bar = progress_bar_start(label);
    return (struct progress){report, stages};
}

static void begin_step(void *stages, const char *label) {
    stages_begin(stages, label);
}

bool stages_finish_trace(struct stages *stages, struct trace *trace, enum finish_occasion occasion,
                         struct error *error) {
    char *program = install_path(CLPROF_PRIVATE_DIR "/clprof-rebuild", &(struct error){0});
    int64_t limit_ns = option_duration_variable("CLPROF_REBUILD_TIMEOUT", INT64_C(10000000000));
    struct finish_settings settings = {
        occasion, {program, limit_ns}, {report, stages}, begin_step, stages->writer};
    bool ok = finish_steps_run(trace, &settings, error);
    free(program);
    return ok;
}

void stages_end(struct stages *stages) {
    progress_bar_clear(&stages->bar);
}
