#include "store/scan.h"

#include "base/alloc.h"
#include "store/block_copy.h"
#include "store/row_taker.h"

#include <stdlib.h>

/* What differs between a scan of calls and one of commands. */
struct scan {
    struct trace *trace;
    const char *blocks_sql, *rows_sql;
    call_visitor *visit_call;
    command_visitor *visit_command;
    void *context;
};

bool scan_refuse_row(struct trace *trace, const char *table, int64_t id, struct error *error) {
    return error_set(error, "%s is corrupt: %s %lld has impossible values", trace_path(trace),
                     table, (long long)id);
}

static bool visit_row(void *context, sqlite3_value **columns, struct error *error) {
    const struct scan *scan = context;
    struct call_row call;
    struct command_row command;
    if (scan->visit_call && row_take_call(columns, &call))
        return scan->visit_call(scan->context, &call, error);
    if (scan->visit_command && row_take_command(columns, &command))
        return scan->visit_command(scan->context, &command, error);
    return scan_refuse_row(scan->trace, scan->visit_call ? "call" : "command",
                           sqlite3_value_int64(columns[0]), error);
}

static bool visit_ids(const struct scan *scan, sqlite3_stmt *rows, int64_t first_id,
                      int64_t last_id, struct time_range range, struct error *error) {
    sqlite3_bind_int64(rows, 1, first_id);
    sqlite3_bind_int64(rows, 2, last_id);
    sqlite3_bind_int64(rows, 3, range.from_ns);
    sqlite3_bind_int64(rows, 4, range.to_ns);
    return row_taker_run(scan->trace, rows, visit_row, (void *)scan, error);
}

struct scanned_block {
    int64_t id;
    bool is_inside; /* the range, with all of its rows */
};

static bool visit_block(const struct scan *scan, sqlite3_stmt *rows, struct scanned_block block,
                        struct time_range range, struct copied_block *copied, struct error *error) {
    int64_t first_id = block.id << BLOCK_SHIFT;
    if (!scan->visit_command || !block.is_inside ||
        !block_copy_read(trace_block_copy(scan->trace), COPIED_COMMANDS, block.id, copied))
        return visit_ids(scan, rows, first_id, first_id + (BLOCK_ROWS - 1), range, error);
    struct command_row commands[ROWS_UNPACKED_AT_ONCE];
    for (size_t first = 0; first < BLOCK_ROWS; first += COUNT_OF(commands)) {
        /* Reading them from SQLite names the row that makes no sense. */
        if (!row_unpack_commands(copied, first, COUNT_OF(commands), commands))
            return visit_ids(scan, rows, first_id + (int64_t)first, first_id + (BLOCK_ROWS - 1),
                             range, error);
        for (size_t i = 0; i < COUNT_OF(commands); i++)
            if (!scan->visit_command(scan->context, &commands[i], error))
                return false;
    }
    return true;
}

static bool scan_range(const struct scan *scan, struct time_range range, atomic_size_t *next_block,
                       const struct progress *progress, struct error *error) {
    sqlite3_stmt *blocks = trace_prepare(scan->trace, scan->blocks_sql, error);
    if (!blocks)
        return false;
    sqlite3_bind_int64(blocks, 1, range.from_ns);
    sqlite3_bind_int64(blocks, 2, range.to_ns);
    ARRAY(struct scanned_block) found = {0};
    while (sqlite3_step(blocks) == SQLITE_ROW) {
        int64_t block = sqlite3_column_int64(blocks, 0);
        if (block >= 0 && block <= INT64_MAX >> BLOCK_SHIFT)
            *ARRAY_PUSH(found) = (struct scanned_block){block, sqlite3_column_int(blocks, 1)};
    }
    sqlite3_stmt *rows = NULL;
    bool ok = trace_finalize(scan->trace, blocks, error) &&
              (rows = trace_prepare(scan->trace, scan->rows_sql, error)) != NULL;
    struct copied_block *copied = alloc_zeroed(1, sizeof *copied);
    for (size_t i; ok && (i = atomic_fetch_add(next_block, 1)) < found.count;) {
        ok = visit_block(scan, rows, found.items[i], range, copied, error) &&
             (progress_report(progress, (double)(i + 1) / (double)found.count) ||
              error_set(error, "cancelled"));
    }
    sqlite3_finalize(rows);
    free(copied);
    free(found.items);
    return ok;
}

static bool scan_one(const struct scan *scan, int64_t id, struct error *error) {
    sqlite3_stmt *rows = trace_prepare(scan->trace, scan->rows_sql, error);
    bool ok = rows && visit_ids(scan, rows, id, id, WHOLE_RUN, error);
    sqlite3_finalize(rows);
    return ok;
}

#define BLOCKS_SQL(table)                                                                          \
    "SELECT id, start_ns >= ?1 AND end_ns <= ?2 FROM " table                                       \
    " WHERE end_ns >= ?1 AND start_ns <= ?2 ORDER BY id"
#define IS_WHOLE_RUN "(?3 = 0 AND ?4 = 9223372036854775807)"

// clang-format off
static const char calls_sql[] =
    "SELECT 1 FROM call c WHERE id BETWEEN ?1 AND ?2 AND CASE WHEN " IS_WHOLE_RUN " OR "
    "(start_ns <= ?4 AND (duration_ns IS NULL OR start_ns + duration_ns >= ?3)) "
    "THEN " TAKE_ROW(CALL_COLUMNS) " END ORDER BY id";

static const char commands_sql[] =
    "SELECT 1 FROM command c WHERE id BETWEEN ?1 AND ?2 AND CASE WHEN " IS_WHOLE_RUN " OR "
    "CASE timing WHEN 0 THEN start_ns <= ?4 AND start_ns + duration_ns + drift_ns >= ?3 "
    "ELSE (SELECT start_ns FROM call WHERE call.id = c.call_id) BETWEEN ?3 AND ?4 END "
    "THEN " TAKE_ROW(COMMAND_COLUMNS) " END ORDER BY id";
// clang-format on

static struct scan call_scan(struct trace *trace, call_visitor *visit, void *context) {
    return (struct scan){
        .trace = trace,
        .blocks_sql = BLOCKS_SQL("call_block"),
        .rows_sql = calls_sql,
        .visit_call = visit,
        .context = context,
    };
}

static struct scan command_scan(struct trace *trace, command_visitor *visit, void *context) {
    return (struct scan){
        .trace = trace,
        .blocks_sql = BLOCKS_SQL("command_block"),
        .rows_sql = commands_sql,
        .visit_command = visit,
        .context = context,
    };
}

bool scan_calls(struct trace *trace, struct time_range range, call_visitor *visit, void *context,
                const struct progress *progress, struct error *error) {
    atomic_size_t counter = 0;
    return scan_calls_shared(trace, range, &counter, visit, context, progress, error);
}

bool scan_calls_shared(struct trace *trace, struct time_range range, atomic_size_t *counter,
                       call_visitor *visit, void *context, const struct progress *progress,
                       struct error *error) {
    struct scan scan = call_scan(trace, visit, context);
    return scan_range(&scan, range, counter, progress, error);
}

bool scan_commands(struct trace *trace, struct time_range range, command_visitor *visit,
                   void *context, const struct progress *progress, struct error *error) {
    struct scan scan = command_scan(trace, visit, context);
    atomic_size_t counter = 0;
    return scan_range(&scan, range, &counter, progress, error);
}

struct scan_estimate scan_estimate(struct trace *trace, struct time_range range) {
    struct scan_estimate estimate = {0};
    sqlite3_stmt *counts =
        trace_prepare(trace,
                      "SELECT (SELECT count(*) FROM (" BLOCKS_SQL(
                          "call_block") ")), "
                                        "(SELECT count(*) FROM (" BLOCKS_SQL("command_block") "))",
                      &(struct error){0});
    if (!counts)
        return estimate;
    sqlite3_bind_int64(counts, 1, range.from_ns);
    sqlite3_bind_int64(counts, 2, range.to_ns);
    if (sqlite3_step(counts) == SQLITE_ROW)
        estimate = (struct scan_estimate){sqlite3_column_int64(counts, 0) << BLOCK_SHIFT,
                                          sqlite3_column_int64(counts, 1) << BLOCK_SHIFT};
    sqlite3_finalize(counts);
    return estimate;
}

bool scan_one_call(struct trace *trace, int64_t id, call_visitor *visit, void *context,
                   struct error *error) {
    struct scan scan = call_scan(trace, visit, context);
    return scan_one(&scan, id, error);
}

bool scan_one_command(struct trace *trace, int64_t id, command_visitor *visit, void *context,
                      struct error *error) {
    struct scan scan = command_scan(trace, visit, context);
    return scan_one(&scan, id, error);
}

sqlite3_stmt *scan_prepare(struct trace *trace, struct time_range range, const char *sql,
                           struct error *error) {
    sqlite3_stmt *rows = trace_prepare(trace, sql, error);
    if (rows) {
        sqlite3_bind_int64(rows, 1, range.from_ns);
        sqlite3_bind_int64(rows, 2, range.to_ns);
    }
    return rows;
}
