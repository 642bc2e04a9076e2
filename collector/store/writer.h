/* Writes a trace. Use one from a single thread at a time.
 *
 * The first failure sticks: later writes do nothing, and writer_commit and writer_finish report it.
 * So callers need not check each row. */
#pragma once

#include "store/trace.h"

struct writer;

/* `path` must be an empty file or not exist. Readers can follow the trace as it grows; on a network
 * file system they and the writer wait for each other. Its `state` starts as "recording". */
struct writer *writer_create(const char *path, struct error *error);

/* For a file that nobody else opens, and that is thrown away after a failure: rows are then written
 * once and not twice. */
void writer_drop_journal(struct writer *writer);

/* Until writer_stop_thread, another thread stores the frequent rows, if there is a processor for
 * it. It has the caller's priority. This is worth it where rows come as fast as they can be stored.
 * What writer_trace returns may then be used only until the next such row. */
void writer_start_thread(struct writer *writer);
void writer_stop_thread(struct writer *writer);

/* Makes the rows so far visible to readers, and to queries through writer_trace. */
bool writer_commit(struct writer *writer, struct error *error);

/* Leaves the commit to the other thread, if there is one. Its failure is then reported later. */
bool writer_commit_soon(struct writer *writer, struct error *error);

/* Adds the launches' occupancy to the timeline's index. No rows may follow. */
bool writer_finish_index(struct writer *writer, struct error *error);

/* Finishes the index if need be, sets `state`, commits, and leaves one plain file. Call
 * writer_commit after the last row. */
bool writer_finish(struct writer *writer, const char *state, struct error *error);

/* Drops what was not committed. Accepts NULL. */
void writer_free(struct writer *writer);

/* The writer's own connection, inside its open transaction. */
struct trace *writer_trace(struct writer *writer);

/* For the store's own files: what keeps the timeline's index. */
struct timeline_writer *writer_timeline(struct writer *writer);

/* The size that the file will have once what was written is committed. */
int64_t writer_size_bytes(struct writer *writer);

/* Whether the file stays below the limit with the rows and the index that are still in memory. */
bool writer_fits(struct writer *writer, int64_t limit_bytes);

/* The caller picks the ids. Rows may come in any order, but rising ids are fastest. */
void writer_add_call(struct writer *writer, const struct call_row *call);
void writer_add_command(struct writer *writer, const struct command_row *command,
                        int64_t enqueued_ns);
void writer_add_dependency(struct writer *writer, int64_t command_id, int position,
                           int64_t waits_for_id);

/* share/schema/codes.sql explains the columns. */
struct argument_row {
    int64_t code_id, position, command_id, memory_id, number;
    const char *text;
    size_t text_size;
};

void writer_add_argument(struct writer *writer, const struct argument_row *argument);

/* Returns the id of the name, adding it if it is new. */
int64_t writer_intern(struct writer *writer, const char *name);

/* The id of a name that was added before, or 0. */
int64_t writer_find_name(const struct writer *writer, const char *name);

void writer_set_text(struct writer *writer, const char *key, const char *value);
void writer_set_integer(struct writer *writer, const char *key, int64_t value);

/* One column's value for writer_run. */
struct cell {
    enum { CELL_INTEGER, CELL_TEXT, CELL_BLOB } type;
    int64_t number; /* the integer, or the size of `data` */
    const void *data;
};

/* UNKNOWN, an id of 0 and a null pointer become NULL. */
struct cell cell_integer(int64_t value);
struct cell cell_id(int64_t id);
struct cell cell_text(const char *text);
struct cell cell_blob(const void *data, size_t size);

/* The id in `content` of a text or blob, which is added if it is new. 0 for a null pointer. */
int64_t writer_add_content(struct writer *writer, struct cell data);

/* For the store's own files: runs a statement and returns the last rowid that was inserted. `sql`
 * must be a string literal, since its address keys the cache of prepared statements. */
int64_t writer_run(struct writer *writer, const char *sql, const struct cell *cells, size_t count);

#define WRITER_CELLS(...)                                                                          \
    (const struct cell[]){__VA_ARGS__},                                                            \
        sizeof((const struct cell[]){__VA_ARGS__}) / sizeof(struct cell)

#define WRITER_RUN(writer, sql, ...) writer_run(writer, sql, WRITER_CELLS(__VA_ARGS__))

/* Likewise for a frequent statement with only integers. The other thread may run it, so later calls
 * of writer_run must not depend on it. */
void writer_post(struct writer *writer, const char *sql, const struct cell *cells, size_t count);

#define WRITER_POST(writer, sql, ...) writer_post(writer, sql, WRITER_CELLS(__VA_ARGS__))
