/* Adds up calls, commands and time by rank. A process without a rank counts for none. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/sweep/span_heap.h"

struct rank_tally;

/* NULL unless the trace was merged from ranks. */
struct rank_tally *rank_tally_start(const struct analysis *analysis);

void rank_tally_add_call(struct rank_tally *tally, const struct call_row *call);
void rank_tally_add_command(struct rank_tally *tally, const struct command_row *command);

/* For the spans of tally/activity.h, in order. */
void rank_tally_add_span(struct rank_tally *tally, int64_t process_id,
                         const struct sweep_span *span);

/* Fills in `ranks` and `rank_kernels`, and frees the tally. Accepts NULL. */
void rank_tally_finish(struct rank_tally *tally, struct statistics *statistics);
