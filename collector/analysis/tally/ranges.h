/* Adds up the ranges that the program named, with the commands that it enqueued inside them. */
#pragma once

#include "analysis/analysis.h"

/* Fills in `ranges`. Needs `kernels`, to estimate launches that were not timed. Reads no command if
 * the program named no range. */
bool range_tally_run(struct analysis *analysis, const struct progress *progress,
                     struct error *error);
