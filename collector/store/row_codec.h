/* Turns the rows of store/rows.h into the values of their columns, and back. */
#pragma once

#include "store/columns.h"

#include <sqlite3.h>

/* Without a call's `arguments`. */
enum { CALL_INTEGERS = COLUMN_COUNT(CALL_TABLE), COMMAND_INTEGERS = COLUMN_COUNT(COMMAND_TABLE) };

/* UNKNOWN stands for NULL. */
void row_encode_call(const struct call_row *call, int64_t values[CALL_INTEGERS]);
void row_encode_command(const struct command_row *command, int64_t values[COMMAND_INTEGERS]);

/* Select these columns first, from a table that the query calls `c`. Then read the row from the
 * statement, or take it from a row_taker's columns. False for a row that makes no sense: its enums
 * are out of range, a time is negative, or it ends before it starts. */
#define CALL_COLUMNS COLUMNS_OF_C(CALL_TABLE) ", c.arguments"
bool row_read_call(sqlite3_stmt *statement, struct call_row *call);
bool row_take_call(sqlite3_value **columns, struct call_row *call);

#define COMMAND_COLUMNS COLUMNS_OF_C(COMMAND_TABLE)
bool row_read_command(sqlite3_stmt *statement, struct command_row *command);
bool row_take_command(sqlite3_value **columns, struct command_row *command);

/* The same, for `count` rows of a block's copy from `first` on: at least one. False if any makes no
 * sense. A call comes without its arguments. */
struct copied_block;
enum { ROWS_UNPACKED_AT_ONCE = 64 }; /* more would not stay in the nearest cache */
bool row_unpack_calls(const struct copied_block *block, size_t first, size_t count,
                      struct call_row *rows);
bool row_unpack_commands(const struct copied_block *block, size_t first, size_t count,
                         struct command_row *rows);

/* A range is not checked. */
#define RANGE_COLUMNS COLUMNS_OF_C(RANGE_TABLE)
struct range_row row_read_range(sqlite3_stmt *statement);
