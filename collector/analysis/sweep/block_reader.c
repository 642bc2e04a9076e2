#include "analysis/sweep/block_reader.h"

#include "analysis/amount.h"
#include "base/alloc.h"

#include <stdlib.h>

static const char pointer_type[] = "block";

struct block_reader {
    struct trace *trace;
    struct time_range range;
    sqlite3_stmt *calls, *commands;
    /* While a block is read. */
    struct block_rows *rows;
    bool is_corrupt;
    int64_t corrupt_id;
};

static void refuse(struct block_reader *reader, int64_t id) {
    reader->corrupt_id = reader->is_corrupt ? reader->corrupt_id : id;
    reader->is_corrupt = true;
}

static int64_t integer_of(sqlite3_value *value) {
    int64_t number = sqlite3_value_int64(value);
    if (number == 0)
        return sqlite3_value_type(value) == SQLITE_NULL ? UNKNOWN : 0;
    return number > AMOUNT_MAX || number < -AMOUNT_MAX ? UNKNOWN : number;
}

/* Most rows are calls. SQLite passes them to a function much faster than it returns them, so their
 * query has this in its condition, and no result. */
static void keep_call(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)context, (void)count;
    struct block_reader *reader = sqlite3_value_pointer(values[0], pointer_type);
    struct call_row call = {
        .id = sqlite3_value_int64(values[1]),
        .name_id = sqlite3_value_int64(values[2]),
        .start_ns = integer_of(values[3]),
        .duration_ns = integer_of(values[4]),
        .result = integer_of(values[5]),
        .count = integer_of(values[6]),
        .waits = sqlite3_value_int64(values[7]) != 0,
        .thread_id = sqlite3_value_int64(values[8]),
    };
    bool has_returned = call.duration_ns != UNKNOWN;
    if (call.start_ns < 0 || (has_returned && call.duration_ns < 0) || call.count < 1 ||
        reader->rows->count == BLOCK_ROWS)
        refuse(reader, call.id);
    else if (range_touches(reader->range, call.start_ns,
                           has_returned ? call.start_ns + call.duration_ns : INT64_MAX))
        reader->rows->calls[reader->rows->count++] = call;
}

static void keep_command(struct block_reader *reader) {
    struct command_row command;
    if (!scan_read_command(reader->commands, &command) || reader->rows->count == BLOCK_ROWS)
        refuse(reader, sqlite3_column_int64(reader->commands, 0));
    else if (command.timing != TIMING_OK ||
             range_touches(reader->range, command.start_ns, command.end_ns))
        reader->rows->commands[reader->rows->count++] = command;
}

struct block_reader *block_reader_open(struct trace *trace, struct time_range range,
                                       struct error *error) {
    struct block_reader *reader = alloc_zeroed(1, sizeof *reader);
    reader->trace = trace;
    reader->range = range;
    /* This fails only where the function is there already and in use. Otherwise the query tells. */
    sqlite3_create_function(trace_database(trace), "keep_call", 9, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            NULL, keep_call, NULL, NULL);
    reader->calls = trace_prepare(
        trace,
        "SELECT 1 FROM call WHERE id BETWEEN ?1 AND ?2 AND "
        "keep_call(?3, id, name_id, start_ns, duration_ns, result, count, waits, thread_id)",
        error);
    /* A command with no device time stands at its enqueue call. */
    reader->commands = trace_prepare(
        trace,
        "SELECT " COMMAND_COLUMNS " FROM command c WHERE id BETWEEN ?1 AND ?2 AND (?5 OR "
        "timing = 0 OR (SELECT start_ns FROM call WHERE call.id = c.call_id) BETWEEN ?3 AND ?4)",
        error);
    if (!reader->calls || !reader->commands) {
        block_reader_close(reader);
        return NULL;
    }
    sqlite3_bind_pointer(reader->calls, 3, reader, pointer_type, NULL);
    sqlite3_bind_int64(reader->commands, 3, range.from_ns);
    sqlite3_bind_int64(reader->commands, 4, range.to_ns);
    return reader;
}

void block_reader_close(struct block_reader *reader) {
    if (!reader)
        return;
    sqlite3_finalize(reader->calls);
    sqlite3_finalize(reader->commands);
    free(reader);
}

bool block_reader_read(struct block_reader *reader, const struct block *block,
                       struct block_rows *rows, struct error *error) {
    sqlite3_stmt *select = block->has_calls ? reader->calls : reader->commands;
    bool is_inside =
        block->times.from_ns >= reader->range.from_ns && block->times.to_ns <= reader->range.to_ns;
    sqlite3_bind_int64(select, 1, block->first_id);
    sqlite3_bind_int64(select, 2, block->first_id + (BLOCK_ROWS - 1));
    sqlite3_bind_int(reader->commands, 5, is_inside);
    reader->rows = rows;
    reader->is_corrupt = false;
    rows->count = 0;
    while (sqlite3_step(select) == SQLITE_ROW)
        keep_command(reader);
    if (sqlite3_reset(select) != SQLITE_OK)
        return trace_fail(reader->trace, error);
    return !reader->is_corrupt ||
           error_set(error, "%s is corrupt: %s %lld has impossible values",
                     trace_path(reader->trace), block->has_calls ? "call" : "command",
                     (long long)reader->corrupt_id);
}
