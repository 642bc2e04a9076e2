#include "analysis/sweep/block_reader.h"

#include "analysis/amount.h"
#include "base/alloc.h"
#include "store/block_copy.h"
#include "store/row_taker.h"

#include <stdlib.h>

struct block_reader {
    struct trace *trace;
    struct time_range range;
    sqlite3_stmt *calls, *commands;
    struct block_rows *rows; /* while a block is read */
    struct copied_block copied;
    int64_t values[BLOCK_ROWS * COMMAND_INTEGERS];
};

// clang-format off
static const char calls_sql[] =
    "SELECT 1 FROM call WHERE id BETWEEN ?1 AND ?2 AND "
    TAKE_ROW("id, name_id, start_ns, duration_ns, result, count, waits, thread_id, site_id");

/* A command with no device time stands at its enqueue call. */
static const char commands_sql[] =
    "SELECT 1 FROM command c WHERE id BETWEEN ?1 AND ?2 AND CASE WHEN ?5 OR timing = 0 OR "
    "(SELECT start_ns FROM call WHERE call.id = c.call_id) BETWEEN ?3 AND ?4 "
    "THEN " TAKE_ROW(COMMAND_COLUMNS) " END";
// clang-format on

static bool call_touches(struct time_range range, const struct call_row *call) {
    return range_touches(range, call->start_ns,
                         call->duration_ns == UNKNOWN ? INT64_MAX
                                                      : call->start_ns + call->duration_ns);
}

static bool keep_call(void *context, sqlite3_value **columns, struct error *error) {
    struct block_reader *reader = context;
    struct call_row call = {
        .id = sqlite3_value_int64(columns[0]),
        .name_id = sqlite3_value_int64(columns[1]),
        .start_ns = row_taker_integer(columns[2]),
        .duration_ns = row_taker_integer(columns[3]),
        .result = row_taker_integer(columns[4]),
        .count = row_taker_integer(columns[5]),
        .waits = sqlite3_value_int64(columns[6]) != 0,
        .thread_id = sqlite3_value_int64(columns[7]),
        .site_id = row_taker_integer(columns[8]),
    };
    bool has_returned = call.duration_ns != UNKNOWN;
    if (call.start_ns < 0 || (has_returned && call.duration_ns < 0) || call.count < 1 ||
        reader->rows->count == BLOCK_ROWS)
        return scan_refuse_row(reader->trace, "call", call.id, error);
    if (call_touches(reader->range, &call))
        reader->rows->calls[reader->rows->count++] = call;
    return true;
}

static bool keep_command(void *context, sqlite3_value **columns, struct error *error) {
    struct block_reader *reader = context;
    struct command_row command;
    if (!row_take_command(columns, &command) || reader->rows->count == BLOCK_ROWS)
        return scan_refuse_row(reader->trace, "command", sqlite3_value_int64(columns[0]), error);
    if (command.timing != TIMING_OK ||
        range_touches(reader->range, command.start_ns, command.end_ns))
        reader->rows->commands[reader->rows->count++] = command;
    return true;
}

struct block_reader *block_reader_open(struct trace *trace, struct time_range range,
                                       struct error *error) {
    struct block_reader *reader = alloc_zeroed(1, sizeof *reader);
    reader->trace = trace;
    reader->range = range;
    reader->calls = trace_prepare(trace, calls_sql, error);
    reader->commands = trace_prepare(trace, commands_sql, error);
    if (!reader->calls || !reader->commands) {
        block_reader_close(reader);
        return NULL;
    }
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

static enum copied_table table_of(const struct block *block) {
    return block->has_calls ? COPIED_CALLS : COPIED_COMMANDS;
}

/* After a failure, reading the block from SQLite names the row that makes no sense. */
static bool unpack(struct block_reader *reader, const struct block *block,
                   struct block_rows *rows) {
    const size_t count = ROWS_UNPACKED_AT_ONCE;
    for (size_t i = 0; i < BLOCK_ROWS; i += count)
        if (block->has_calls ? !row_unpack_calls(&reader->copied, i, count, &rows->calls[i])
                             : !row_unpack_commands(&reader->copied, i, count, &rows->commands[i]))
            return false;
    rows->count = BLOCK_ROWS;
    return true;
}

bool block_reader_read(struct block_reader *reader, const struct block *block,
                       struct block_rows *rows, struct error *error) {
    sqlite3_stmt *select = block->has_calls ? reader->calls : reader->commands;
    bool is_inside =
        block->times.from_ns >= reader->range.from_ns && block->times.to_ns <= reader->range.to_ns;
    if (is_inside &&
        block_copy_read(trace_block_copy(reader->trace), table_of(block),
                        block->first_id >> BLOCK_SHIFT, &reader->copied) &&
        unpack(reader, block, rows))
        return true;
    sqlite3_bind_int64(select, 1, block->first_id);
    sqlite3_bind_int64(select, 2, block->first_id + (BLOCK_ROWS - 1));
    sqlite3_bind_int(reader->commands, 5, is_inside);
    reader->rows = rows;
    rows->count = 0;
    return row_taker_run(reader->trace, select, block->has_calls ? keep_call : keep_command, reader,
                         error);
}

void block_reader_keep(struct block_reader *reader, const struct block *block,
                       const struct block_rows *rows) {
    struct block_copy *copy = trace_block_copy(reader->trace);
    int64_t block_id = block->first_id >> BLOCK_SHIFT;
    if (rows->count < BLOCK_ROWS || !block_copy_wants(copy, table_of(block), block_id))
        return;
    for (size_t i = 0; i < BLOCK_ROWS; i++) {
        if (block->has_calls)
            row_encode_call(&rows->calls[i], reader->values + i * CALL_INTEGERS);
        else
            row_encode_command(&rows->commands[i], reader->values + i * COMMAND_INTEGERS);
    }
    block_copy_add_block(copy, table_of(block), block_id, reader->values);
}
