/* Adds up calls by function, and whatever failed. */
#pragma once

#include "analysis/statistics.h"
#include "base/map.h"
#include "store/scan.h"

struct call_tally {
    struct map functions, errors;
    int64_t *shared_room; /* see distribution.h */
};

struct call_tally call_tally_start(int64_t *shared_room);
void call_tally_add(struct call_tally *tally, const struct call_row *call);
void call_tally_add_failed_command(struct call_tally *tally, const struct command_row *command);

/* Fills in `calls` and `errors`, and frees the tally. */
bool call_tally_finish(struct call_tally *tally, struct trace *trace, struct statistics *statistics,
                       struct error *error);
