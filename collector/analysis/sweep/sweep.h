/* Turns calls and commands, which are stored by id, into spans in order of time, in bounded memory.
 *
 * Blocks of rows are read by their earliest time, and a span waits in a queue until no unread block
 * can hold an earlier one. If too many wait, the later half is dropped and read again in a further
 * pass. That takes a backlog of hundreds of thousands of commands beside a queue that has none. */
#pragma once

#include "analysis/sweep/span_heap.h"
#include "store/scan.h"

struct sweep;

struct sweep_client {
    void *context;
    /* Given each row that touches the range, in no order; calls come as block_reader.h gives them.
     * Each may hand a span to sweep_add. The same row can come again with `is_repeat`, and must
     * then give the same span. `take_call` may be NULL. */
    void (*take_call)(void *context, struct sweep *sweep, const struct call_row *call,
                      bool is_repeat);
    bool (*take_command)(void *context, struct sweep *sweep, const struct command_row *command,
                         bool is_repeat, struct error *error);
    /* Given each span once, in order. */
    bool (*take_span)(void *context, const struct sweep_span *span, struct error *error);
    size_t max_waiting; /* 0 for the default, else at least 2 */
};

/* The span must not start before its row does, nor after it or the range's start, whichever is
 * later. No two spans may have the same id. */
void sweep_add(struct sweep *sweep, const struct sweep_span *span);

/* The callbacks run on the caller's thread. The rows must be committed. `progress` may be NULL. */
bool sweep_run(struct trace *trace, struct time_range range, const struct sweep_client *client,
               const struct progress *progress, struct error *error);
