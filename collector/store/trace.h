/* An open trace file. Use one from a single thread at a time.
 *
 * A trace may come from a stranger, so any column may hold any value. Views and triggers are
 * switched off on this connection: query the tables of share/schema. They are all there, with all
 * their columns, whatever the file's format: what it lacks reads as empty or NULL. */
#pragma once

#include "base/error.h"
#include "store/rows.h"

#include <sqlite3.h>

enum {
    TRACE_APPLICATION_ID = 0x636c7066, /* "clpf" */
    TRACE_FORMAT_VERSION = 2,
};

struct block_copy;
struct trace;

/* Opens read-only. The error tells a missing, foreign, truncated and newer file apart. */
struct trace *trace_open(const char *path, struct error *error);

/* Another read-only connection to the same file, for another thread. NULL if there can be none, as
 * when the file has been replaced since, or when a recording could add rows that only one would
 * see. */
struct trace *trace_reopen(struct trace *trace);

/* Whether its file has been removed or replaced since it was opened. */
bool trace_has_moved(struct trace *trace);

/* Undoes a write that was cut off on a network file system, until when the trace cannot be opened.
 * Leaves any other file alone. */
void trace_roll_back(const char *path);

/* Makes one plain file of a trace that was left in WAL mode. Fails while it is open elsewhere. */
bool trace_absorb_log(const char *path, struct error *error);

/* Makes an empty trace for writing. `path` must be an empty file or not exist; with NULL the trace
 * is in memory. */
struct trace *trace_create(const char *path, struct error *error);

void trace_close(struct trace *trace); /* accepts NULL */

const char *trace_path(const struct trace *trace);

/* What trace_path and messages call a file that is written under a temporary name. */
void trace_set_name(struct trace *trace, const char *name);

sqlite3 *trace_database(struct trace *trace);

/* A connection may have a copy of its rows, which it then owns; or NULL. */
void trace_set_block_copy(struct trace *trace, struct block_copy *copy);
struct block_copy *trace_block_copy(struct trace *trace);

/* The caller finalizes the statement. */
sqlite3_stmt *trace_prepare(struct trace *trace, const char *sql, struct error *error);

bool trace_execute(struct trace *trace, const char *sql, struct error *error);

/* Describes the connection's last failure, with the file's name. Returns false. */
bool trace_fail(struct trace *trace, struct error *error);

/* Ends a `while (sqlite3_step(statement) == SQLITE_ROW)` loop: finalizes the statement, and fails
 * if the loop stopped at an error and not at the last row. */
bool trace_finalize(struct trace *trace, sqlite3_stmt *statement, struct error *error);

/* UNKNOWN for a number beyond +-2^60, so that a few of them can be added safely. */
static inline int64_t trace_bounded(int64_t number) {
    const int64_t limit = INT64_C(1) << 60;
    return number > limit || number < -limit ? UNKNOWN : number;
}

/* Likewise, and for NULL. */
int64_t trace_column_integer(sqlite3_stmt *statement, int column);

/* `fallback` for NULL. The text is valid until the statement moves on. */
const char *trace_column_text(sqlite3_stmt *statement, int column, const char *fallback);

/* A value of the `meta` view; docs/trace.md lists the keys. The text is the caller's to free, and
 * NULL if there is none; a missing integer is UNKNOWN. */
char *trace_meta_text(struct trace *trace, const char *key);
int64_t trace_meta_integer(struct trace *trace, const char *key);

/* That of the file, which may be older than what queries see. */
int trace_format_version(struct trace *trace);

/* About how many calls it holds; 0 if that cannot be read. */
int64_t trace_last_call_id(struct trace *trace);

/* Whether its `state` has left "recording". */
bool trace_is_finished(struct trace *trace);
