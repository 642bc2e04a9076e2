#include "store/row_codec.h"

#include "store/block_copy.h"
#include "store/row_taker.h"
#include "store/tables.h"

static inline int64_t encode(enum column_form form, int64_t value) {
    bool is_optional = form == FORM_OPTIONAL_ID || form == FORM_OPTIONAL_ENUM;
    return is_optional && value == 0 ? UNKNOWN : value;
}

static inline bool reads_null_as_zero(enum column_form form) {
    return column_is_id(form) || form == FORM_ENUM || form == FORM_OPTIONAL_ENUM;
}

static inline int64_t from_sqlite(enum column_form form, sqlite3_value *column) {
    return reads_null_as_zero(form) ? sqlite3_value_int64(column) : row_taker_integer(column);
}

static inline int64_t from_copy(enum column_form form, int64_t value) {
    if (reads_null_as_zero(form))
        return value == UNKNOWN ? 0 : value;
    return trace_bounded(value);
}

static inline int64_t decode(enum column_form form, int limit, int64_t value, bool *is_valid) {
    if (form == FORM_ENUM || form == FORM_OPTIONAL_ENUM) {
        *is_valid &= value >= 0 && value < limit;
        return *is_valid ? value : 0;
    }
    return form == FORM_SIZE && value < 0 ? UNKNOWN : value;
}

#define ENCODE(since, name, field, form, of) *values++ = encode(FORM_##form, row->field);
#define SET(field, form, of, value)                                                                \
    row->field = (__typeof__(row->field))decode(form, of, value, &is_valid);
#define DECODE(since, name, field, form, of)                                                       \
    SET(field, FORM_##form, of, from_sqlite(FORM_##form, *columns++))
#define UNPACK(since, name, field, form, of)                                                       \
    SET(field, FORM_##form, of, from_copy(FORM_##form, copied_value(block, column++, first)))
/* Most columns have one value in a block, which the other rows get from the first. */
#define UNPACK_IF_VARIED(since, name, field, form, of)                                             \
    varied = *column++;                                                                            \
    for (size_t i = 1; varied.width > 0 && i < count; i++) {                                       \
        row = &rows[i];                                                                            \
        SET(field, FORM_##form, of,                                                                \
            from_copy(FORM_##form, copied_value(block, &varied, first + i)))                       \
    }
/* `finish` takes each row once it has all columns, and says whether it makes sense. */
#define DEFINE_UNPACKER(function, type, TABLE, finish)                                             \
    bool function(const struct copied_block *block, size_t first, size_t count,                    \
                  struct type *rows) {                                                             \
        struct type *row = memset(rows, 0, sizeof *rows);                                          \
        bool is_valid = true;                                                                      \
        const struct copied_column *column = block->columns;                                       \
        TABLE(UNPACK, UNPACK)                                                                      \
        for (size_t i = 1; i < count; i++)                                                         \
            memcpy(&rows[i], rows, sizeof *rows);                                                  \
        struct copied_column varied;                                                               \
        column = block->columns;                                                                   \
        TABLE(UNPACK_IF_VARIED, UNPACK_IF_VARIED)                                                  \
        for (size_t i = 0; i < count; i++)                                                         \
            is_valid &= finish(&rows[i]);                                                          \
        return is_valid;                                                                           \
    }

void row_encode_call(const struct call_row *call, int64_t values[CALL_INTEGERS]) {
    const struct call_row *row = call;
    CALL_TABLE(ENCODE, ENCODE)
}

static int64_t difference(int64_t later_ns, int64_t earlier_ns) {
    return later_ns == UNKNOWN || earlier_ns == UNKNOWN ? UNKNOWN : later_ns - earlier_ns;
}

void row_encode_command(const struct command_row *command, int64_t values[COMMAND_INTEGERS]) {
    struct command_row relative = *command, *row = &relative;
    if (row->timing != TIMING_OK) {
        row->start_ns = row->duration_ns = UNKNOWN;
        row->timed_by = TIMED_BY_EVENT;
    }
    if (row->launch_number < 1)
        row->launch_number = UNKNOWN;
    row->end_ns = difference(difference(row->end_ns, row->start_ns), row->duration_ns);
    row->queued_ns = difference(row->start_ns, row->queued_ns);
    row->submit_ns = difference(row->start_ns, row->submit_ns);
    COMMAND_TABLE(ENCODE, ENCODE)
}

static bool is_possible_call(const struct call_row *row) {
    return row->start_ns >= 0 && row->count >= 1 &&
           (row->duration_ns >= 0 || row->duration_ns == UNKNOWN);
}

bool row_take_call(sqlite3_value **columns, struct call_row *call) {
    struct call_row *row = call;
    bool is_valid = true;
    CALL_TABLE(DECODE, DECODE)
    row->arguments = sqlite3_value_blob(*columns);
    row->arguments_size = (size_t)sqlite3_value_bytes(*columns);
    return is_valid && is_possible_call(row);
}

DEFINE_UNPACKER(row_unpack_calls, call_row, CALL_TABLE, is_possible_call)

static int64_t time_before(int64_t start_ns, int64_t before_ns) {
    return before_ns >= 0 && before_ns <= start_ns ? start_ns - before_ns : UNKNOWN;
}

static inline bool make_times_absolute(struct command_row *row) {
    if (row->timing != TIMING_OK) {
        row->queued_ns = row->submit_ns = row->start_ns = row->end_ns = row->duration_ns = UNKNOWN;
        return true;
    }
    int64_t drift_ns = row->end_ns;
    if (row->start_ns < 0 || row->duration_ns < 0 || drift_ns < -row->duration_ns)
        return false;
    row->end_ns = row->start_ns + row->duration_ns + drift_ns;
    row->queued_ns = time_before(row->start_ns, row->queued_ns);
    row->submit_ns = time_before(row->start_ns, row->submit_ns);
    return true;
}

bool row_take_command(sqlite3_value **columns, struct command_row *command) {
    struct command_row *row = command;
    bool is_valid = true;
    COMMAND_TABLE(DECODE, DECODE)
    return make_times_absolute(row) && is_valid;
}

DEFINE_UNPACKER(row_unpack_commands, command_row, COMMAND_TABLE, make_times_absolute)

/* A connection has no mutex, so these are as good as SQLite's protected values. */
static sqlite3_value **columns_of(sqlite3_stmt *statement, sqlite3_value **columns, int count) {
    for (int i = 0; i < count; i++)
        columns[i] = sqlite3_column_value(statement, i);
    return columns;
}

bool row_read_call(sqlite3_stmt *statement, struct call_row *call) {
    sqlite3_value *columns[CALL_INTEGERS + 1];
    return row_take_call(columns_of(statement, columns, CALL_INTEGERS + 1), call);
}

bool row_read_command(sqlite3_stmt *statement, struct command_row *command) {
    sqlite3_value *columns[COMMAND_INTEGERS];
    return row_take_command(columns_of(statement, columns, COMMAND_INTEGERS), command);
}

struct range_row row_read_range(sqlite3_stmt *statement) {
    sqlite3_value *values[COLUMN_COUNT(RANGE_TABLE)];
    sqlite3_value **columns = columns_of(statement, values, COLUMN_COUNT(RANGE_TABLE));
    struct range_row range, *row = &range;
    bool is_valid = true;
    RANGE_TABLE(DECODE, DECODE)
    return range;
}
