/* What recording has cost the program. The guest measures its own longer steps. What it cannot
 * measure, such as the driver's work for an event, is counted at the prices here, and
 * docs/performance.md has the measurements behind those. */
#pragma once

#include "base/alloc.h"
#include "base/map.h"
#include "store/rows.h"

#include <stdbool.h>
#include <stdint.h>

struct queue_state;
struct run;

struct costs {
    int64_t stall_ns;             /* waiting for room in a ring */
    int64_t guest_ns, startup_ns; /* measured; the latter is the part before the first command */
    int64_t events_ns, flag_ns, stamps_ns;
    int64_t plain_launch_ns, plain_launch_count; /* calls that show how fast the host is */
    int64_t long_launch_count;                   /* those that did more than launch */
    int64_t first_enqueue_ns, last_end_ns;       /* of the commands; 0 if there are none */
    int64_t paused_ns;                           /* between those two */
    bool has_captures;
    ARRAY(int64_t) calls_by_thread;
    struct map queue_ends; /* of the queues that are held up */
};

/* `has_event` says whether the program asked for the command's event itself. */
int32_t cost_of_event_ns(const struct queue_state *queue, bool has_event);

void costs_count_calls(struct costs *costs, int64_t thread_id, int64_t count);

/* Call for each command as it is enqueued, timed or not. */
void costs_count_command(struct costs *costs, int64_t enqueue_ns);

/* Call for each launch that timed itself. `call_ns` is how long the driver took to enqueue it. */
void costs_count_stamps(struct costs *costs, int64_t call_ns);

/* The factor for the prices, at least 1. What slows the driver's launches, such as a busy host or
 * cold caches, slows the priced work as much. */
double costs_host_slowness(const struct costs *costs);

/* With the profiling that clprof turns on, rusticl waits for each command before it starts the
 * next. So on such a queue, the gap before a command that was ready counts as clprof's cost. */
bool costs_is_held_up(const struct queue_state *queue);
void costs_count_gap(struct costs *costs, const struct command_row *command, int64_t enqueued_ns);

/* Writes the totals, and a notice if they are large enough to bend the figures. */
void costs_end(struct run *run);
