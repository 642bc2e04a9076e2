/* Finds the copies between host and device that could be cheaper: small ones with what they cost
 * the host, and large ones by the kind of host memory. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/patterns/patterns.h"
#include "store/call_finder.h"

struct copy_tally {
    const struct catalog *catalog;
    struct patterns *patterns;
    struct call_finder calls;
    /* When the previous command ended, on each queue; UNKNOWN if it has no time. */
    struct map previous_ends;
    int64_t first_launch_call_id; /* 0 if there was none */
};

/* Close the tally after a failure too. */
bool copy_tally_open(struct copy_tally *tally, const struct analysis *analysis,
                     struct patterns *patterns, struct error *error);
void copy_tally_close(struct copy_tally *tally);

/* Takes every command, in about the order of enqueueing. */
bool copy_tally_add(struct copy_tally *tally, const struct command_row *command, int64_t device_id,
                    struct error *error);
