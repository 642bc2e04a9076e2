/* What completes a trace once its rows are there. `run`, `recover`, `merge` and `upgrade` share one
 * list of steps, and each step says on which occasions it runs. */
#pragma once

#include "finish/rebuild.h"
#include "store/writer.h"

enum finish_occasion {
    FINISH_RECORDING = 1 << 0, /* on the machine that has the devices */
    FINISH_MERGE = 1 << 1,
    FINISH_UPGRADE = 1 << 2,
};

struct finish_settings {
    enum finish_occasion occasion;
    struct rebuild_settings rebuild;
    struct progress progress; /* of the step that runs */
    /* Called with the progress's context before each step. */
    void (*begin_step)(void *context, const char *label);
    struct writer *writer; /* the trace's; needed only for FINISH_RECORDING */
};

/* The connection must be able to write, and see all rows. */
bool finish_steps_run(struct trace *trace, const struct finish_settings *settings,
                      struct error *error);
