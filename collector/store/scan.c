#include "store/scan.h"

#include "base/alloc.h"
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

static bool take_call(sqlite3_value **columns, struct call_row *call) {
    int64_t depth = sqlite3_value_int64(columns[7]);
    *call = (struct call_row){
        .id = sqlite3_value_int64(columns[0]),
        .thread_id = sqlite3_value_int64(columns[1]),
        .name_id = sqlite3_value_int64(columns[2]),
        .start_ns = row_taker_integer(columns[3]),
        .duration_ns = row_taker_integer(columns[4]),
        .result = row_taker_integer(columns[5]),
        .count = row_taker_integer(columns[6]),
        .depth = (int)(depth & 0xff),
        .waits = sqlite3_value_int64(columns[8]) != 0,
        .arguments = sqlite3_value_blob(columns[9]),
        .site_id = sqlite3_value_int64(columns[10]),
    };
    call->arguments_size = (size_t)sqlite3_value_bytes(columns[9]);
    return call->start_ns >= 0 && (call->duration_ns >= 0 || call->duration_ns == UNKNOWN) &&
           call->count >= 1 && depth == call->depth;
}

static int64_t time_before(int64_t start_ns, int64_t before_ns) {
    return before_ns >= 0 && before_ns <= start_ns ? start_ns - before_ns : UNKNOWN;
}

static int64_t size_of(sqlite3_value *value) {
    int64_t bytes = row_taker_integer(value);
    return bytes < 0 ? UNKNOWN : bytes;
}

bool scan_take_command(sqlite3_value **columns, struct command_row *command) {
    uint64_t kind = (uint64_t)sqlite3_value_int64(columns[3]);
    uint64_t timing = (uint64_t)sqlite3_value_int64(columns[5]);
    uint64_t direction = (uint64_t)sqlite3_value_int64(columns[14]);
    uint64_t host_memory = (uint64_t)sqlite3_value_int64(columns[15]);
    if (kind >= KIND_COUNT || timing >= TIMING_COUNT || direction >= DIRECTION_COUNT ||
        host_memory >= HOST_MEMORY_COUNT)
        return false;
    *command = (struct command_row){
        .id = sqlite3_value_int64(columns[0]),
        .call_id = sqlite3_value_int64(columns[1]),
        .queue_id = sqlite3_value_int64(columns[2]),
        .kind = (enum command_kind)kind,
        .name_id = sqlite3_value_int64(columns[4]),
        .timing = (enum timing)timing,
        .queued_ns = UNKNOWN,
        .submit_ns = UNKNOWN,
        .start_ns = UNKNOWN,
        .end_ns = UNKNOWN,
        .duration_ns = UNKNOWN,
        .shape_id = sqlite3_value_int64(columns[11]),
        .bytes = size_of(columns[12]),
        .moved_bytes = size_of(columns[13]),
        .direction = (enum direction)direction,
        .host_memory = (enum host_memory)host_memory,
        .memory_id = sqlite3_value_int64(columns[16]),
        .source_device_id = sqlite3_value_int64(columns[17]),
    };
    if (timing != TIMING_OK)
        return true;
    command->start_ns = row_taker_integer(columns[6]);
    command->duration_ns = row_taker_integer(columns[7]);
    int64_t drift_ns = row_taker_integer(columns[8]);
    if (command->start_ns < 0 || command->duration_ns < 0 || drift_ns < -command->duration_ns)
        return false;
    command->end_ns = command->start_ns + command->duration_ns + drift_ns;
    command->queued_ns = time_before(command->start_ns, row_taker_integer(columns[9]));
    command->submit_ns = time_before(command->start_ns, row_taker_integer(columns[10]));
    return true;
}

enum { CALL_COLUMN_COUNT = 11, COMMAND_COLUMN_COUNT = 18 };

/* A connection has no mutex, so these are as good as SQLite's protected values. */
static sqlite3_value **columns_of(sqlite3_stmt *statement, sqlite3_value **columns, int count) {
    for (int i = 0; i < count; i++)
        columns[i] = sqlite3_column_value(statement, i);
    return columns;
}

bool scan_read_call(sqlite3_stmt *statement, struct call_row *call) {
    sqlite3_value *columns[CALL_COLUMN_COUNT];
    return take_call(columns_of(statement, columns, CALL_COLUMN_COUNT), call);
}

bool scan_read_command(sqlite3_stmt *statement, struct command_row *command) {
    sqlite3_value *columns[COMMAND_COLUMN_COUNT];
    return scan_take_command(columns_of(statement, columns, COMMAND_COLUMN_COUNT), command);
}

bool scan_refuse_row(struct trace *trace, const char *table, int64_t id, struct error *error) {
    return error_set(error, "%s is corrupt: %s %lld has impossible values", trace_path(trace),
                     table, (long long)id);
}

static bool visit_row(void *context, sqlite3_value **columns, struct error *error) {
    const struct scan *scan = context;
    struct call_row call;
    struct command_row command;
    if (scan->visit_call && take_call(columns, &call))
        return scan->visit_call(scan->context, &call, error);
    if (scan->visit_command && scan_take_command(columns, &command))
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

static bool scan_range(const struct scan *scan, struct time_range range, atomic_size_t *next_block,
                       const struct progress *progress, struct error *error) {
    sqlite3_stmt *blocks = trace_prepare(scan->trace, scan->blocks_sql, error);
    if (!blocks)
        return false;
    sqlite3_bind_int64(blocks, 1, range.from_ns);
    sqlite3_bind_int64(blocks, 2, range.to_ns);
    ARRAY(int64_t) first_ids = {0};
    while (sqlite3_step(blocks) == SQLITE_ROW) {
        int64_t block = sqlite3_column_int64(blocks, 0);
        if (block >= 0 && block <= INT64_MAX >> BLOCK_SHIFT)
            *ARRAY_PUSH(first_ids) = block << BLOCK_SHIFT;
    }
    sqlite3_stmt *rows = NULL;
    bool ok = trace_finalize(scan->trace, blocks, error) &&
              (rows = trace_prepare(scan->trace, scan->rows_sql, error)) != NULL;
    for (size_t i; ok && (i = atomic_fetch_add(next_block, 1)) < first_ids.count;) {
        int64_t first_id = first_ids.items[i];
        ok = visit_ids(scan, rows, first_id, first_id + ((1 << BLOCK_SHIFT) - 1), range, error) &&
             (progress_report(progress, (double)(i + 1) / (double)first_ids.count) ||
              error_set(error, "cancelled"));
    }
    sqlite3_finalize(rows);
    free(first_ids.items);
    return ok;
}

static bool scan_one(const struct scan *scan, int64_t id, struct error *error) {
    sqlite3_stmt *rows = trace_prepare(scan->trace, scan->rows_sql, error);
    bool ok = rows && visit_ids(scan, rows, id, id, WHOLE_RUN, error);
    sqlite3_finalize(rows);
    return ok;
}

#define BLOCKS_SQL(table)                                                                          \
    "SELECT id FROM " table " WHERE end_ns >= ?1 AND start_ns <= ?2 ORDER BY id"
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
