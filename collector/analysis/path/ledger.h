/* Puts the time on the critical path down to its parts, as the walk goes back. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/path/path.h"

struct ledger {
    struct analysis *analysis;
    struct path_statistics *path;
    struct path_tallies tallies;
    int64_t call_count, site_count;
    /* Since the walk left the device: what would be a round trip if a wait began it. */
    int64_t enqueue_count, enqueueing_ns, latency_ns;
    int64_t host_ns;            /* all time since then */
    int64_t enqueue_at_host_ns; /* its value at the latest enqueue call */
};

struct ledger ledger_start(struct analysis *analysis, const struct path_tallies *tallies);
void ledger_finish(struct ledger *ledger);

/* Each takes the stretch of real time that goes to it. */
void ledger_add(struct ledger *ledger, enum path_part part, int64_t from_ns, int64_t to_ns);
void ledger_add_command(struct ledger *ledger, const struct command_row *command, int64_t to_ns);
void ledger_add_call(struct ledger *ledger, const struct call_row *call, int64_t to_ns);
void ledger_add_host_gap(struct ledger *ledger, int64_t from_ns, int64_t to_ns);

/* From when a command could have started until it did. `is_from_host` if the walk goes there. */
void ledger_add_latency(struct ledger *ledger, const struct command_row *command, int64_t from_ns,
                        bool is_from_host);

/* From the end of a command until the wait for it returned. The walk goes on with the command. */
void ledger_add_wake_up(struct ledger *ledger, const struct call_row *wait,
                        const struct command_row *command, int64_t to_ns);
