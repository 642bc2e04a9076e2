/* How long work tells its caller how far it is, and learns that it should stop. */
#pragma once

#include <stdbool.h>

struct progress {
    /* `fraction` runs from 0 to 1. Returns false to cancel. Called on the working thread. */
    bool (*report)(void *context, double fraction);
    void *context;
};

/* `progress` may be NULL. */
static inline bool progress_report(const struct progress *progress, double fraction) {
    return !progress || progress->report(progress->context, fraction);
}
