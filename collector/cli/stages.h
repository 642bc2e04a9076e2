/* Work on a trace that goes through several stages, each with its own progress bar, and ends with
 * the steps of finish/steps.h. */
#pragma once

#include "cli/progress_bar.h"
#include "finish/steps.h"

struct stages {
    bool is_quiet;
    /* Cancels the work. If it is NULL, a signal that cli/interruption.h has noted does. */
    bool (*is_interrupted)(void *context);
    void *context;
    struct writer *writer; /* as in struct finish_settings */
    struct progress_bar bar;
};

/* Ends the stage before. The result refers to `stages`. */
struct progress stages_begin(struct stages *stages, const char *label);

/* Runs the finishing steps, with this installation's clprof-rebuild and the time limit from the
 * environment. */
bool stages_finish_trace(struct stages *stages, struct trace *trace, enum finish_occasion occasion,
                         struct error *error);

/* Erases the last bar. Call it after a failure too. */
void stages_end(struct stages *stages);
