/* Adds up the commands that are not kernels: by name, and transfers by what makes them alike. */
#pragma once

#include "analysis/statistics.h"
#include "base/map.h"

struct command_tally {
    struct map names, transfers;
    struct statistics *statistics;
};

struct command_tally command_tally_start(struct statistics *statistics);
void command_tally_add(struct command_tally *tally, const struct command_row *command,
                       int64_t device_id);

/* Completes `commands`, `transfers` and `longest_transfers`, and frees the tally. */
void command_tally_finish(struct command_tally *tally);
