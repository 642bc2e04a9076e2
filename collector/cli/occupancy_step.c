#include "cli/occupancy_step.h"

#include "analysis/occupancy/record.h"
#include "base/units.h"
#include "cli/install_path.h"
#include "cli/message.h"

#include <stdlib.h>

static int64_t time_limit_ns(void) {
    int64_t limit_ns = INT64_C(10000000000);
    const char *text = getenv("CLPROF_REBUILD_TIMEOUT");
    struct error error;
    if (text && *text && !units_parse_duration(text, &limit_ns, &error))
        message_print("ignoring CLPROF_REBUILD_TIMEOUT: %s", error.message);
    return limit_ns;
}

bool occupancy_step(struct trace *trace, const struct progress *progress, struct error *error) {
    struct error missing;
    char *program = install_path(CLPROF_PRIVATE_DIR "/clprof-rebuild", &missing);
    struct rebuild_settings settings = {program, time_limit_ns()};
    bool ok = occupancy_record(trace, &settings, progress, error);
    free(program);
    return ok;
}
