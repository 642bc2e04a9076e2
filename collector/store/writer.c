#include "store/writer.h"

#include "base/alloc.h"
#include "base/map.h"
#include "base/pool.h"
#include "store/batch.h"
#include "store/block_copy.h"
#include "store/row_codec.h"
#include "store/row_queue.h"
#include "store/timeline/writer.h"

#include <libgen.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <sys/statfs.h>
#include <unistd.h>

/* The times of one block's rows, gathered until a row of another block comes. */
struct open_block {
    const char *sql;
    bool is_open;
    int64_t id, start_ns, end_ns;
};

struct interned {
    char *text;
    int64_t id;
};

enum { CALLS, COMMANDS, DEPENDENCIES, ARGUMENTS, BATCH_COUNT };

#define NAMED(since, name, ...) #name,
static const struct batch_table batch_tables[BATCH_COUNT] = {
    [CALLS] = {"call", {CALL_TABLE(NAMED, NAMED)}, "arguments", true},
    [COMMANDS] = {"command", {COMMAND_TABLE(NAMED, NAMED)}, NULL, true},
    [DEPENDENCIES] = {"dependency", {"command_id", "position", "waits_for_id"}, NULL, false},
    [ARGUMENTS] = {"argument",
                   {"code_id", "position", "command_id", "memory_id", "number"},
                   "text",
                   false},
};

/* Between row_queue_send and row_queue_pause, all from `error` on is the other thread's. That
 * member is large and seldom written, so it keeps the two threads' cache lines apart. */
struct writer {
    struct map names;        /* hash of the text -> struct interned */
    struct block_copy *copy; /* the trace owns it */
    struct row_queue *queue; /* or NULL */
    struct open_block call_block, command_block;
    struct timeline_writer *timeline;
    struct batch *batches[BATCH_COUNT];
    int64_t last_page_id, unflushed_rows;
    bool is_index_finished;

    struct error error;
    bool failed;
    struct trace *trace;
    struct map statements; /* address of the SQL -> sqlite3_stmt * */
    struct map contents;   /* hash of the data -> its id */
};

static int64_t run(struct writer *writer, const char *sql, const struct cell *cells, size_t count);

#define BLOCK_SQL(table)                                                                           \
    "INSERT INTO " table " VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE SET "                       \
    "start_ns = min(start_ns, excluded.start_ns), end_ns = max(end_ns, excluded.end_ns)"

/* A write-ahead log needs memory shared through the file, which network file systems lack. */
static bool is_on_network(const char *path) {
    enum { LUSTRE = 0x0bd00bd0, GPFS = 0x47504653, BEEGFS = 0x19830326, FUSE = 0x65735546 };
    static const uint32_t types[] = {NFS_SUPER_MAGIC,
                                     SMB_SUPER_MAGIC,
                                     AFS_SUPER_MAGIC,
                                     V9FS_MAGIC,
                                     0xff534d42 /* CIFS */,
                                     0xfe534d42 /* SMB2 */,
                                     0x00c36400 /* Ceph */,
                                     0xaad7aaea /* PanFS */,
                                     LUSTRE,
                                     GPFS,
                                     BEEGFS,
                                     FUSE};
    struct statfs status;
    if (statfs(path, &status) != 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if ((uint32_t)status.f_type == types[i])
            return true;
    return false;
}

static void execute(struct writer *writer, const char *sql) {
    row_queue_pause(writer->queue);
    writer->failed = writer->failed || !trace_execute(writer->trace, sql, &writer->error);
}

static bool report(const struct writer *writer, struct error *error) {
    if (writer->failed)
        *error = writer->error;
    return !writer->failed;
}

static bool claim_connection(void *context, struct error *error) {
    struct writer *writer = context;
    row_queue_flush(writer->queue);
    return report(writer, error);
}

static void store_page(void *writer, const void *id, const void *page, size_t size) {
    run(writer, "INSERT INTO lane_page VALUES (?, ?)",
        WRITER_CELLS(cell_integer(*(const int64_t *)id), cell_blob(page, size)));
}

/* It sends nothing to the other thread, since the timeline may have claimed the connection. */
static int64_t add_page(void *context, const void *page, size_t size) {
    struct writer *writer = context;
    int64_t id = ++writer->last_page_id;
    if (writer->queue)
        row_queue_add(writer->queue, store_page, &id, sizeof id, page, size);
    else
        store_page(writer, &id, page, size);
    return id;
}

struct writer *writer_create(const char *path, struct error *error) {
    struct trace *trace = trace_create(path, error);
    if (!trace)
        return NULL;
    struct writer *writer = alloc_zeroed(1, sizeof *writer);
    writer->trace = trace;
    char *folder = alloc_string(path);
    writer->copy = block_copy_create(dirname(folder), INT64_MAX);
    trace_set_block_copy(trace, writer->copy);
    free(folder);
    writer->timeline = timeline_writer_new(trace, trace);
    timeline_writer_share(writer->timeline,
                          (struct timeline_sharing){writer, claim_connection, add_page});
    writer->statements = MAP_OF(sqlite3_stmt *);
    writer->contents = MAP_OF(int64_t);
    writer->names = MAP_OF(struct interned);
    writer->call_block.sql = BLOCK_SQL("call_block");
    writer->command_block.sql = BLOCK_SQL("command_block");
    for (int i = 0; i < BATCH_COUNT; i++)
        writer->failed |=
            !(writer->batches[i] = batch_create(trace, &batch_tables[i], &writer->error));
    writer_set_text(writer, "state", "recording");
    /* Without the log a commit must wait for readers, and a report can take a while. */
    enum { READER_TIMEOUT_MS = 60000 };
    if (is_on_network(path))
        sqlite3_busy_timeout(trace_database(trace), READER_TIMEOUT_MS);
    else
        execute(writer, "PRAGMA journal_mode = WAL");
    execute(writer, "PRAGMA cache_size = -8192; BEGIN");
    if (!report(writer, error)) {
        writer_free(writer);
        return NULL;
    }
    return writer;
}

void writer_drop_journal(struct writer *writer) {
    execute(writer, "COMMIT; PRAGMA journal_mode = OFF; BEGIN");
}

void writer_start_thread(struct writer *writer) {
    if (!writer->queue && pool_processors() > 1 && sqlite3_threadsafe())
        writer->queue = row_queue_create(writer);
}

void writer_stop_thread(struct writer *writer) {
    row_queue_flush(writer->queue);
    row_queue_free(writer->queue);
    writer->queue = NULL;
}

static void close_block(struct writer *writer, struct open_block *block) {
    const struct cell cells[] = {cell_integer(block->id), cell_integer(block->start_ns),
                                 cell_integer(block->end_ns)};
    if (block->is_open)
        writer_post(writer, block->sql, cells, COUNT_OF(cells));
    block->is_open = false;
}

static void extend_block(struct writer *writer, struct open_block *block, int64_t row_id,
                         int64_t start_ns, int64_t end_ns) {
    if (!block->is_open || block->id != row_id >> BLOCK_SHIFT) {
        close_block(writer, block);
        *block = (struct open_block){block->sql, true, row_id >> BLOCK_SHIFT, start_ns, end_ns};
    }
    if (start_ns < block->start_ns)
        block->start_ns = start_ns;
    if (end_ns > block->end_ns)
        block->end_ns = end_ns;
}

/* Leaves the other thread at rest, with nothing to store but pages. */
static void flush_indexes(struct writer *writer) {
    close_block(writer, &writer->call_block);
    close_block(writer, &writer->command_block);
    row_queue_flush(writer->queue);
    writer->failed = writer->failed || !timeline_writer_flush(writer->timeline, &writer->error);
}

static void submit(struct writer *writer, row_storer *store, const void *row, size_t row_size,
                   const void *extra, size_t extra_size) {
    if (!writer->queue) {
        store(writer, row, extra, extra_size);
        return;
    }
    row_queue_add(writer->queue, store, row, row_size, extra, extra_size);
    row_queue_send_if_full(writer->queue);
}

static void store_parcel(void *context, const void *bindings, const void *blobs, size_t size) {
    (void)size;
    struct writer *writer = context;
    writer->failed = writer->failed || !batch_insert(bindings, blobs, &writer->error);
}

static void flush_batch(struct writer *writer, struct batch *batch) {
    const struct batch_parcel *parcel = batch_empty(batch);
    if (parcel)
        submit(writer, store_parcel, parcel->bindings.data, parcel->bindings.size,
               parcel->blobs.data, parcel->blobs.size);
}

static void flush_batches(struct writer *writer) {
    writer->unflushed_rows = 0;
    for (int i = 0; i < BATCH_COUNT; i++)
        flush_batch(writer, writer->batches[i]);
}

static void commit(void *context, const void *row, const void *extra, size_t size) {
    (void)row, (void)extra, (void)size;
    struct writer *writer = context;
    writer->failed =
        writer->failed || !trace_execute(writer->trace, "COMMIT; BEGIN", &writer->error);
}

bool writer_commit(struct writer *writer, struct error *error) {
    flush_batches(writer);
    flush_indexes(writer);
    row_queue_flush(writer->queue);
    commit(writer, NULL, NULL, 0);
    return report(writer, error);
}

bool writer_commit_soon(struct writer *writer, struct error *error) {
    if (!writer->queue)
        return writer_commit(writer, error);
    flush_batches(writer);
    flush_indexes(writer);
    row_queue_add(writer->queue, commit, "", 0, NULL, 0);
    bool ok = report(writer, error);
    row_queue_send(writer->queue);
    return ok;
}

bool writer_finish_index(struct writer *writer, struct error *error) {
    writer_stop_thread(writer);
    if (!writer->failed && !writer->is_index_finished)
        writer->failed = !timeline_writer_finish(writer->timeline, &writer->error);
    writer->is_index_finished = true;
    return report(writer, error);
}

bool writer_finish(struct writer *writer, const char *state, struct error *error) {
    enum { ATTEMPTS = 40, PAUSE_US = 50000 };
    if (!writer_finish_index(writer, error))
        return false;
    writer_set_text(writer, "state", state);
    execute(writer, "COMMIT; PRAGMA wal_checkpoint(TRUNCATE)");
    /* Any reader keeps the trace from leaving WAL mode. A viewer lets go once it sees the new
     * state. If another reader stays, the file is whole all the same. */
    for (int attempt = 0; !writer->failed && attempt < ATTEMPTS; attempt++) {
        if (sqlite3_exec(trace_database(writer->trace), "PRAGMA journal_mode = DELETE", NULL, NULL,
                         NULL) != SQLITE_BUSY)
            break;
        usleep(PAUSE_US);
    }
    return report(writer, error);
}

void writer_free(struct writer *writer) {
    if (!writer)
        return;
    row_queue_free(writer->queue);
    size_t cursor = 0;
    for (sqlite3_stmt **statement; (statement = map_next(&writer->statements, &cursor, NULL));)
        sqlite3_finalize(*statement);
    cursor = 0;
    for (struct interned *name; (name = map_next(&writer->names, &cursor, NULL));)
        free(name->text);
    map_free(&writer->statements);
    map_free(&writer->contents);
    map_free(&writer->names);
    for (int i = 0; i < BATCH_COUNT; i++)
        batch_free(writer->batches[i]);
    timeline_writer_free(writer->timeline);
    trace_close(writer->trace);
    free(writer);
}

struct trace *writer_trace(struct writer *writer) {
    row_queue_pause(writer->queue);
    return writer->trace;
}

struct timeline_writer *writer_timeline(struct writer *writer) {
    return writer->timeline;
}

int64_t writer_size_bytes(struct writer *writer) {
    row_queue_flush(writer->queue);
    int64_t bytes = 1;
    static const char *const factors[] = {"PRAGMA page_count", "PRAGMA page_size"};
    for (size_t i = 0; i < COUNT_OF(factors); i++) {
        struct error ignored;
        sqlite3_stmt *statement = trace_prepare(writer->trace, factors[i], &ignored);
        bool has_row = statement && sqlite3_step(statement) == SQLITE_ROW;
        bytes *= has_row ? sqlite3_column_int64(statement, 0) : 0;
        sqlite3_finalize(statement);
    }
    return bytes;
}

bool writer_fits(struct writer *writer, int64_t limit_bytes) {
    enum { MOST_ROW_BYTES = 256 }; /* of a command that opens two lanes of the index */
    int64_t size_bytes = writer_size_bytes(writer);
    if (size_bytes + writer->unflushed_rows * MOST_ROW_BYTES < limit_bytes)
        return true;
    flush_batches(writer);
    flush_indexes(writer);
    return writer_size_bytes(writer) < limit_bytes;
}

static int64_t id_or_null(int64_t id) {
    return id ? id : UNKNOWN;
}

static void add(struct writer *writer, int table, const int64_t *integers, const void *blob,
                size_t blob_size) {
    writer->unflushed_rows++;
    if (batch_add(writer->batches[table], integers, blob, blob_size))
        flush_batch(writer, writer->batches[table]);
}

/* The copy and the indexes are made on this thread, which has more time to spare than the one with
 * SQLite. */
void writer_add_call(struct writer *writer, const struct call_row *call) {
    int64_t row[CALL_INTEGERS];
    row_encode_call(call, row);
    block_copy_add_row(writer->copy, COPIED_CALLS, row);
    add(writer, CALLS, row, call->arguments, call->arguments_size);
    timeline_writer_add_call(writer->timeline, call);
    extend_block(writer, &writer->call_block, call->id, call->start_ns,
                 call->duration_ns == UNKNOWN ? INT64_MAX : call->start_ns + call->duration_ns);
}

void writer_add_command(struct writer *writer, const struct command_row *command,
                        int64_t enqueued_ns) {
    int64_t row[COMMAND_INTEGERS];
    row_encode_command(command, row);
    block_copy_add_row(writer->copy, COPIED_COMMANDS, row);
    add(writer, COMMANDS, row, NULL, 0);
    timeline_writer_add_command(writer->timeline, command);
    bool is_timed = command->timing == TIMING_OK;
    extend_block(writer, &writer->command_block, command->id,
                 is_timed ? command->start_ns : enqueued_ns,
                 is_timed ? command->end_ns : enqueued_ns);
}

void writer_add_dependency(struct writer *writer, int64_t command_id, int position,
                           int64_t waits_for_id) {
    const int64_t row[] = {command_id, position, id_or_null(waits_for_id)};
    add(writer, DEPENDENCIES, row, NULL, 0);
}

void writer_add_argument(struct writer *writer, const struct argument_row *argument) {
    const int64_t row[] = {argument->code_id, argument->position, argument->command_id,
                           id_or_null(argument->memory_id), argument->number};
    add(writer, ARGUMENTS, row, argument->text, argument->text_size);
}

/* Returns 0 for a name that is new, and sets `*key` to where it belongs. */
static int64_t find_name(const struct writer *writer, const char *name, uint64_t *key) {
    const struct interned *entry;
    *key = map_hash(name, strlen(name), 0);
    while ((entry = map_find(&writer->names, *key)) && strcmp(entry->text, name) != 0)
        ++*key;
    return entry ? entry->id : 0;
}

int64_t writer_find_name(const struct writer *writer, const char *name) {
    return find_name(writer, name, &(uint64_t){0});
}

int64_t writer_intern(struct writer *writer, const char *name) {
    uint64_t key;
    int64_t id = find_name(writer, name, &key);
    if (id)
        return id;
    id = (int64_t)writer->names.count + 1;
    *(struct interned *)map_insert(&writer->names, key, NULL) =
        (struct interned){alloc_string(name), id};
    WRITER_RUN(writer, "INSERT INTO name VALUES (?, ?)", cell_id(id), cell_text(name));
    return id;
}

static void set(struct writer *writer, const char *key, struct cell value) {
    WRITER_RUN(writer, "INSERT OR REPLACE INTO setting VALUES (?, ?)", cell_text(key), value);
}

void writer_set_text(struct writer *writer, const char *key, const char *value) {
    set(writer, key, cell_text(value));
}

void writer_set_integer(struct writer *writer, const char *key, int64_t value) {
    set(writer, key, cell_integer(value));
}

struct cell cell_integer(int64_t value) {
    return (struct cell){CELL_INTEGER, value, NULL};
}

struct cell cell_id(int64_t id) {
    return cell_integer(id_or_null(id));
}

struct cell cell_text(const char *text) {
    return (struct cell){CELL_TEXT, text ? (int64_t)strlen(text) : 0, text};
}

struct cell cell_blob(const void *data, size_t size) {
    return (struct cell){CELL_BLOB, (int64_t)size, data};
}

static void bind(sqlite3_stmt *statement, int parameter, const struct cell *cell) {
    if (cell->type == CELL_TEXT)
        sqlite3_bind_text64(statement, parameter, cell->data, (uint64_t)cell->number, SQLITE_STATIC,
                            SQLITE_UTF8);
    else if (cell->type == CELL_BLOB)
        sqlite3_bind_blob64(statement, parameter, cell->data, (uint64_t)cell->number,
                            SQLITE_STATIC);
    else if (cell->number == UNKNOWN)
        sqlite3_bind_null(statement, parameter);
    else
        sqlite3_bind_int64(statement, parameter, cell->number);
}

static int64_t run(struct writer *writer, const char *sql, const struct cell *cells, size_t count) {
    if (writer->failed)
        return 0;
    sqlite3_stmt **statement = map_insert(&writer->statements, (uintptr_t)sql, NULL);
    if (!*statement)
        *statement = trace_prepare(writer->trace, sql, &writer->error);
    if (!*statement) {
        writer->failed = true;
        return 0;
    }
    for (size_t i = 0; i < count; i++)
        bind(*statement, (int)i + 1, &cells[i]);
    sqlite3_step(*statement);
    if (sqlite3_reset(*statement) != SQLITE_OK)
        writer->failed = !trace_fail(writer->trace, &writer->error);
    return sqlite3_last_insert_rowid(trace_database(writer->trace));
}

int64_t writer_run(struct writer *writer, const char *sql, const struct cell *cells, size_t count) {
    row_queue_pause(writer->queue);
    return run(writer, sql, cells, count);
}

static void run_posted(void *writer, const void *sql, const void *cells, size_t size) {
    run(writer, *(const char *const *)sql, cells, size / sizeof(struct cell));
}

void writer_post(struct writer *writer, const char *sql, const struct cell *cells, size_t count) {
    submit(writer, run_posted, &sql, sizeof sql, cells, count * sizeof *cells);
}

static bool has_content(struct writer *writer, int64_t id, const struct cell *data) {
    sqlite3_stmt *row =
        trace_prepare(writer_trace(writer), "SELECT 1 FROM content WHERE id = ? AND data = ?",
                      &(struct error){0});
    sqlite3_bind_int64(row, 1, id);
    bind(row, 2, data);
    bool is_equal = sqlite3_step(row) == SQLITE_ROW;
    sqlite3_finalize(row);
    return is_equal;
}

int64_t writer_add_content(struct writer *writer, struct cell data) {
    if (!data.data)
        return 0;
    int64_t *id =
        map_insert(&writer->contents, map_hash(data.data, (size_t)data.number, data.type), NULL);
    if (!*id || !has_content(writer, *id, &data))
        *id = WRITER_RUN(writer, "INSERT INTO content VALUES (NULL, ?)", data);
    return *id;
}
