/* The whole run's statistics, kept in the trace so that reading them takes no scan. */
#pragma once

#include "analysis/analysis.h"

bool cache_store(const struct analysis *analysis, struct error *error);

/* Fills in `analysis->statistics`. False, leaving them zeroed, if the trace has none or they are
 * damaged, of another version, or of other rows than the trace has now. */
bool cache_load(struct analysis *analysis);
