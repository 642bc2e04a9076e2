/* Adds up memory objects by device. */
#pragma once

#include "analysis/statistics.h"
#include "store/scan.h"

/* Fills in `memory` and `unreleased`. */
bool memory_tally_run(struct trace *trace, struct time_range window, struct statistics *statistics,
                      struct error *error);
