/* Stores the whole run's statistics in the trace, so that opening it takes no scan. */
#pragma once

#include "analysis/analysis.h"

/* Computes them from the rows, once `end_ns` and the occupancy are there. On a writer's connection,
 * call writer_commit first. It commits an open transaction, and begins another. `progress` may be
 * NULL. */
bool statistics_store(struct trace *trace, const struct progress *progress, struct error *error);

/* Stores those of an analysis of the whole run, in its trace. */
bool statistics_store_as_given(const struct analysis *analysis, struct error *error);
