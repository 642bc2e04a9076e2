/* Puts a merge's inputs on one clock, and works out how far that can be trusted.
 *
 * Hosts are aligned by their wall clocks. Recordings of one host are aligned with each other by the
 * monotonic clock that they share, which is exact even if the wall clock was set between them. */
#pragma once

#include "base/buffer.h"
#include "store/merge/plan.h"

/* Sets the plan's and the inputs' times, and moves those of the recordings. */
bool merge_align(struct merge_plan *plan, struct error *error);

/* Appends whole sentences on how well the hosts are aligned. */
void merge_describe_alignment(const struct merge_plan *plan, struct buffer *out);
