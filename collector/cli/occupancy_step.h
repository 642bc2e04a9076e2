/* Stores occupancy when a recording ends, with this installation's clprof-rebuild and the time
 * limit from the environment. */
#pragma once

#include "base/progress.h"
#include "store/trace.h"

bool occupancy_step(struct trace *trace, const struct progress *progress, struct error *error);
