#include "analysis/sweep/sweep.h"

#include "analysis/sweep/read_ahead.h"
#include "analysis/sweep/span_queue.h"
#include "store/block_copy.h"

#include <stdlib.h>

enum { DEFAULT_MAX_WAITING = 1 << 19 };

struct sweep {
    struct trace *trace;
    struct time_range range;
    const struct sweep_client *client;
    const struct progress *progress;
    ARRAY(struct block) blocks;
    struct block_reader *reader;
    struct block_rows *rows;
    struct read_ahead *ahead; /* or NULL */
    struct span_queue waiting;
    size_t max_waiting;
    /* This pass gives out the spans from `floor` up to, but without, `horizon`. */
    struct sweep_span floor, horizon;
    bool is_repeat, is_cut_short;
};

void sweep_add(struct sweep *sweep, const struct sweep_span *span) {
    if (span_is_before(span, &sweep->floor) || !span_is_before(span, &sweep->horizon))
        return;
    span_queue_push(&sweep->waiting, span);
    if (span_queue_count(&sweep->waiting) >= sweep->max_waiting) {
        sweep->horizon = span_queue_halve(&sweep->waiting);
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

static bool take_block(struct sweep *sweep, const struct block *block, struct error *error) {
    const struct sweep_client *client = sweep->client;
    const struct block_rows *rows = sweep->ahead ? read_ahead_next(sweep->ahead, error)
                                    : block_reader_read(sweep->reader, block, sweep->rows, error)
                                        ? sweep->rows
                                        : NULL;
    if (rows)
        block_reader_keep(sweep->reader, block, rows);
    for (size_t i = 0; rows && i < rows->count; i++) {
        if (block->has_calls)
            client->take_call(client->context, sweep, &rows->calls[i], sweep->is_repeat);
        else if (!client->take_command(client->context, sweep, &rows->commands[i], sweep->is_repeat,
                                       error))
            return false;
    }
    return rows != NULL;
}

static bool give_out(struct sweep *sweep, int64_t before_ns, struct error *error) {
    for (struct sweep_span span; span_queue_pop_before(&sweep->waiting, before_ns, &span);)
        if (!sweep->client->take_span(sweep->client->context, &span, error))
            return false;
    return true;
}

static bool run_pass(struct sweep *sweep, struct error *error) {
    for (size_t i = 0; i < sweep->blocks.count; i++) {
        const struct block *block = &sweep->blocks.items[i];
        struct time_range pass = {sweep->floor.start_ns, sweep->horizon.start_ns};
        if (sweep->is_repeat && !range_touches(pass, block->times.from_ns, block->times.to_ns))
            continue;
        if (!give_out(sweep, block->times.from_ns, error) || !take_block(sweep, block, error))
            return false;
        double done = sweep->is_repeat ? 1 : (double)(i + 1) / (double)sweep->blocks.count;
        if (!progress_report(sweep->progress, done))
            return error_set(error, "cancelled");
    }
    return give_out(sweep, INT64_MAX, error);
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
    sweep.reader = block_reader_open(trace, range, error);
    sweep.rows = alloc_zeroed(1, sizeof *sweep.rows);
    bool ok = sweep.reader && load_blocks(&sweep, error);
    /* Only the first pass knows beforehand which blocks it needs. A copy is faster than threads. */
    if (ok && block_copy_is_empty(trace_block_copy(trace)))
        sweep.ahead = read_ahead_start(trace, range, sweep.blocks.items, sweep.blocks.count,
                                       read_ahead_threads(sweep.blocks.count));
    for (; ok && sweep.is_cut_short; sweep.is_repeat = true) {
        if (sweep.is_repeat && !span_is_before(&sweep.floor, &sweep.horizon)) {
            ok = error_set(error, "%s is corrupt: rows share an id", trace_path(trace));
            break;
        }
        sweep.floor = sweep.horizon;
        sweep.horizon = (struct sweep_span){.start_ns = INT64_MAX};
        sweep.is_cut_short = false;
        ok = run_pass(&sweep, error);
        read_ahead_stop(sweep.ahead);
        sweep.ahead = NULL;
    }
    block_reader_close(sweep.reader);
    free(sweep.rows);
    span_queue_free(&sweep.waiting);
    free(sweep.blocks.items);
    return ok;
}
