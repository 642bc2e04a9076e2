#include "analysis/sweep.h"

#include "analysis/call_feed.h"

#include <stdlib.h>

enum { DEFAULT_MAX_WAITING = 1 << 19 };

struct block {
    struct time_range times;
    int64_t first_id;
    bool has_calls;
};

struct sweep {
    struct trace *trace;
    struct time_range range;
    const struct sweep_client *client;
    const struct progress *progress;
    ARRAY(struct block) blocks;
    struct call_feed calls;
    sqlite3_stmt *commands;
    struct span_heap waiting;
    size_t max_waiting;
    /* This pass gives out the spans from `floor` up to, but without, `horizon`. */
    struct sweep_span floor, horizon;
    bool is_repeat, is_cut_short;
};

void sweep_add(struct sweep *sweep, const struct sweep_span *span) {
    if (span_is_before(span, &sweep->floor) || !span_is_before(span, &sweep->horizon))
        return;
    span_heap_push(&sweep->waiting, span);
    if (sweep->waiting.spans.count >= sweep->max_waiting) {
        sweep->horizon = span_heap_halve(&sweep->waiting);
        sweep->is_cut_short = true;
    }
}

static bool load_blocks(struct sweep *sweep, struct error *error) {
    sqlite3_stmt *rows = trace_prepare(
        sweep->trace,
        "SELECT start_ns, end_ns, id, 1 FROM call_block "
        "WHERE ?3 AND end_ns >= ?1 AND start_ns <= ?2 UNION ALL "
        "SELECT start_ns, end_ns, id, 0 FROM command_block WHERE end_ns >= ?1 AND start_ns <= ?2 "
        "ORDER BY 1, 3",
        error);
    if (!rows)
        return false;
    sqlite3_bind_int64(rows, 1, sweep->range.from_ns);
    sqlite3_bind_int64(rows, 2, sweep->range.to_ns);
    sqlite3_bind_int(rows, 3, sweep->client->take_call != NULL);
    while (sqlite3_step(rows) == SQLITE_ROW) {
        int64_t id = sqlite3_column_int64(rows, 2);
        if (id >= 0 && id <= INT64_MAX >> BLOCK_SHIFT)
            *ARRAY_PUSH(sweep->blocks) =
                (struct block){{sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1)},
                               id << BLOCK_SHIFT,
                               sqlite3_column_int(rows, 3)};
    }
    return trace_finalize(sweep->trace, rows, error);
}

static bool touches(struct time_range range, int64_t start_ns, int64_t end_ns) {
    return start_ns <= range.to_ns && end_ns >= range.from_ns;
}

static void read_call(void *context, const struct call_row *call) {
    struct sweep *sweep = context;
    if (touches(sweep->range, call->start_ns,
                call->duration_ns == UNKNOWN ? INT64_MAX : call->start_ns + call->duration_ns))
        sweep->client->take_call(sweep->client->context, sweep, call, sweep->is_repeat);
}

static bool read_command(struct sweep *sweep, struct error *error) {
    struct command_row command;
    if (!scan_read_command(sweep->commands, &command))
        return error_set(error, "%s is corrupt: command %lld has impossible values",
                         trace_path(sweep->trace), sqlite3_column_int64(sweep->commands, 0));
    if (command.timing == TIMING_OK && !touches(sweep->range, command.start_ns, command.end_ns))
        return true;
    return sweep->client->take_command(sweep->client->context, sweep, &command, sweep->is_repeat,
                                       error);
}

static bool read_block(struct sweep *sweep, const struct block *block, struct error *error) {
    int64_t last_id = block->first_id + ((1 << BLOCK_SHIFT) - 1);
    if (block->has_calls)
        return call_feed_read(&sweep->calls, block->first_id, last_id, error);
    sqlite3_stmt *rows = sweep->commands;
    sqlite3_bind_int64(rows, 1, block->first_id);
    sqlite3_bind_int64(rows, 2, last_id);
    sqlite3_bind_int64(rows, 3, sweep->range.from_ns);
    sqlite3_bind_int64(rows, 4, sweep->range.to_ns);
    sqlite3_bind_int(rows, 5,
                     block->times.from_ns >= sweep->range.from_ns &&
                         block->times.to_ns <= sweep->range.to_ns);
    while (sqlite3_step(rows) == SQLITE_ROW)
        if (!read_command(sweep, error))
            return false;
    return sqlite3_reset(rows) == SQLITE_OK || trace_fail(sweep->trace, error);
}

static bool give_out(struct sweep *sweep, int64_t before_ns, struct error *error) {
    while (sweep->waiting.spans.count && sweep->waiting.spans.items[0].start_ns < before_ns) {
        struct sweep_span span = span_heap_pop(&sweep->waiting);
        if (!sweep->client->take_span(sweep->client->context, &span, error))
            return false;
    }
    return true;
}

static bool run_pass(struct sweep *sweep, struct error *error) {
    for (size_t i = 0; i < sweep->blocks.count; i++) {
        const struct block *block = &sweep->blocks.items[i];
        struct time_range pass = {sweep->floor.start_ns, sweep->horizon.start_ns};
        if (sweep->is_repeat && !touches(pass, block->times.from_ns, block->times.to_ns))
            continue;
        if (!give_out(sweep, block->times.from_ns, error) || !read_block(sweep, block, error))
            return false;
        double done = sweep->is_repeat ? 1 : (double)(i + 1) / (double)sweep->blocks.count;
        if (!progress_report(sweep->progress, done))
            return error_set(error, "cancelled");
    }
    return give_out(sweep, INT64_MAX, error);
}

static bool prepare(struct sweep *sweep, struct error *error) {
    sweep->calls = (struct call_feed){.take = read_call, .context = sweep};
    if (!call_feed_open(&sweep->calls, sweep->trace, error))
        return false;
    /* A command with no device time stands at its enqueue call. */
    sweep->commands = trace_prepare(
        sweep->trace,
        "SELECT " COMMAND_COLUMNS " FROM command c WHERE id BETWEEN ?1 AND ?2 AND (?5 OR "
        "timing = 0 OR (SELECT start_ns FROM call WHERE call.id = c.call_id) BETWEEN ?3 AND ?4)",
        error);
    return sweep->commands != NULL;
}

bool sweep_run(struct trace *trace, struct time_range range, const struct sweep_client *client,
               const struct progress *progress, struct error *error) {
    struct sweep sweep = {
        .trace = trace,
        .range = range,
        .client = client,
        .progress = progress,
        .max_waiting = client->max_waiting ? client->max_waiting : DEFAULT_MAX_WAITING,
        .horizon = {.start_ns = INT64_MIN, .id = INT64_MIN},
        .is_cut_short = true,
    };
    bool ok = load_blocks(&sweep, error) && prepare(&sweep, error);
    for (; ok && sweep.is_cut_short; sweep.is_repeat = true) {
        if (sweep.is_repeat && !span_is_before(&sweep.floor, &sweep.horizon)) {
            ok = error_set(error, "%s is corrupt: rows share an id", trace_path(trace));
            break;
        }
        sweep.floor = sweep.horizon;
        sweep.horizon = (struct sweep_span){.start_ns = INT64_MAX};
        sweep.is_cut_short = false;
        ok = run_pass(&sweep, error);
    }
    call_feed_close(&sweep.calls);
    sqlite3_finalize(sweep.commands);
    span_heap_free(&sweep.waiting);
    free(sweep.blocks.items);
    return ok;
}
