#include "store/trace.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "store/block_copy.h"
#include "store/older_format.h"
#include "store/row_taker.h"
#include "store/trace_files.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

extern const char trace_schema_sql[];

struct trace {
    sqlite3 *database;
    char *path;
    struct block_copy *copy;
    bool has_log; /* by its header, it is in WAL mode */
};

enum { BUSY_TIMEOUT_MS = 3000, HEADER_BYTES = 100 };

/* Counting its memory makes SQLite take one lock, shared by all threads, for each allocation. */
static void configure_sqlite(void) {
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

/* SQLite gives names such as ":memory:" and "file:x" a meaning of their own, so the name is always
 * a URI of our making. A `path` of NULL is a database in memory. */
static char *uri_of(const char *path, const char *parameters) {
    if (!path)
        return alloc_string(":memory:");
    struct buffer uri = {0};
    buffer_append_text(&uri, path[0] == '/' ? "file://" : "file:./");
    for (const char *at = path; *at; at++)
        buffer_format(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
    buffer_format(&uri, "?%s", parameters);
    return (char *)buffer_text(&uri);
}

static struct trace *connect_to(const char *path, int flags, const char *parameters,
                                struct error *error) {
    static pthread_once_t configured = PTHREAD_ONCE_INIT;
    pthread_once(&configured, configure_sqlite);
    struct trace *trace = alloc_zeroed(1, sizeof *trace);
    trace->path = alloc_string(path ? path : "a trace in memory");
    char *uri = uri_of(path, parameters);
    int status =
        sqlite3_open_v2(uri, &trace->database, flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI, NULL);
    free(uri);
    if (status != SQLITE_OK) {
        trace_fail(trace, error);
        trace_close(trace);
        return NULL;
    }
    sqlite3_busy_timeout(trace->database, BUSY_TIMEOUT_MS);
    sqlite3_db_config(trace->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(trace->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(trace->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_drop_modules(trace->database, NULL);
    row_taker_install(trace->database);
    return trace;
}

static uint32_t big_endian(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

/* Without a write-ahead log, a commit writes the header before the file has grown to match. Its
 * journal is there until it has. */
static bool has_grown_to(const char *path, int64_t size) {
    struct stat status;
    return trace_files_has(path, JOURNAL_SUFFIX) ||
           (stat(path, &status) == 0 && status.st_size >= size);
}

/* SQLite has one message for all that can be wrong with a header, so look at it here. The bytes
 * come through SQLite's descriptor: closing one of our own would drop other connections' locks. */
static bool check_header(struct trace *trace, int64_t size, struct error *error) {
    const char *path = trace->path;
    uint8_t header[HEADER_BYTES] = {0};
    sqlite3_file *file = NULL;
    sqlite3_file_control(trace->database, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file && file->pMethods)
        file->pMethods->xRead(file, header, sizeof header, 0);
    if (size == 0)
        return error_set(error, "%s is not a clprof trace: it is empty", path);
    if (size < 16 || memcmp(header, "SQLite format 3", 16) != 0)
        return error_set(error, "%s is not a clprof trace", path);
    if (size < HEADER_BYTES)
        return error_set(error, "%s is truncated: it ends inside its header", path);
    if (big_endian(header + 68) != TRACE_APPLICATION_ID)
        return error_set(error, "%s is an SQLite database, but not a clprof trace", path);
    uint32_t version = big_endian(header + 60);
    if (version > TRACE_FORMAT_VERSION)
        return error_set(error,
                         "%s has format version %u, and this clprof reads up to %d: "
                         "open it with a newer clprof",
                         path, version, TRACE_FORMAT_VERSION);
    if (version == 0)
        return error_set(error, "%s is corrupt: it has no format version", path);
    int64_t page_bytes = header[16] << 8 | header[17];
    int64_t expected = (page_bytes == 1 ? 65536 : page_bytes) * big_endian(header + 28);
    trace->has_log = header[18] == 2;
    if (!trace->has_log && size < expected && !has_grown_to(path, expected))
        return error_set(error, "%s is truncated: it has %lld of its %lld bytes", path,
                         (long long)size, (long long)expected);
    return true;
}

static bool begin_reading(struct trace *trace, struct error *error) {
    sqlite3_db_config(trace->database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    return trace_execute(trace, "PRAGMA cell_size_check = ON; SELECT count(*) FROM setting", error);
}

/* In WAL mode SQLite needs a log and its index beside the file, and cannot make them in a read-only
 * folder. While either is missing nobody is writing, so the file can be read without locks. The
 * index of a log that is there is then kept in memory. */
static bool reconnect_without_index(struct trace **trace, struct error *error) {
    int code = sqlite3_errcode((*trace)->database);
    const char *file = sqlite3_db_filename((*trace)->database, "main");
    bool has_log = trace_files_has(file, LOG_SUFFIX);
    if ((code != SQLITE_CANTOPEN && code != SQLITE_READONLY) ||
        (has_log && trace_files_has(file, LOG_INDEX_SUFFIX)))
        return false;
    struct trace *other = connect_to((*trace)->path, SQLITE_OPEN_READONLY,
                                     has_log ? "vfs=unix-none" : "immutable=1", error);
    trace_close(*trace);
    *trace = other;
    return other && trace_execute(other, "PRAGMA locking_mode = EXCLUSIVE", error) &&
           begin_reading(other, error);
}

struct trace *trace_open(const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0) {
        error_set_errno(error, "cannot open %s", path);
        return NULL;
    }
    if (!S_ISREG(status.st_mode)) {
        error_set(error, "%s is not a clprof trace: it is not a regular file", path);
        return NULL;
    }
    struct trace *trace = connect_to(path, SQLITE_OPEN_READONLY, "", error);
    bool ok = trace && check_header(trace, status.st_size, error);
    if (ok && !begin_reading(trace, error))
        ok = trace->has_log && reconnect_without_index(&trace, error);
    if (!ok || !older_format_adapt(trace, error)) {
        trace_close(trace);
        return NULL;
    }
    return trace;
}

bool trace_has_moved(struct trace *trace) {
    int has_moved = 1;
    sqlite3_file_control(trace->database, "main", SQLITE_FCNTL_HAS_MOVED, &has_moved);
    return has_moved;
}

struct trace *trace_reopen(struct trace *trace) {
    bool may_grow = sqlite3_db_readonly(trace->database, "main") && !trace_is_finished(trace);
    if (may_grow || !sqlite3_threadsafe())
        return NULL;
    struct trace *other =
        trace_open(sqlite3_db_filename(trace->database, "main"), &(struct error){0});
    if (!other || trace_has_moved(trace)) {
        trace_close(other);
        return NULL;
    }
    trace_set_name(other, trace->path);
    return other;
}

void trace_roll_back(const char *path) {
    struct error ignored;
    struct stat status;
    bool is_cut_off = trace_files_has(path, JOURNAL_SUFFIX) && stat(path, &status) == 0 &&
                      S_ISREG(status.st_mode);
    struct trace *trace = is_cut_off ? connect_to(path, SQLITE_OPEN_READWRITE, "", &ignored) : NULL;
    /* SQLite plays the journal back at the first read of a connection that may write. */
    if (trace && check_header(trace, status.st_size, &ignored))
        trace_execute(trace, "SELECT count(*) FROM setting", &ignored);
    trace_close(trace);
}

bool trace_absorb_log(const char *path, struct error *error) {
    struct trace *trace = connect_to(path, SQLITE_OPEN_READWRITE, "", error);
    bool ok = trace && trace_execute(trace, "PRAGMA journal_mode = DELETE", error);
    if (trace && !ok && sqlite3_errcode(trace->database) == SQLITE_BUSY)
        error_set(error, "%s is open in another program; close it there first", path);
    trace_close(trace);
    return ok;
}

struct trace *trace_create(const char *path, struct error *error) {
    struct trace *trace = connect_to(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "", error);
    if (!trace)
        return NULL;
    char *sql = alloc_format("PRAGMA page_size = 8192; PRAGMA synchronous = OFF; BEGIN;"
                             "PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s\nCOMMIT",
                             TRACE_APPLICATION_ID, TRACE_FORMAT_VERSION, trace_schema_sql);
    bool ok = trace_execute(trace, sql, error);
    free(sql);
    if (!ok) {
        trace_close(trace);
        return NULL;
    }
    return trace;
}

void trace_close(struct trace *trace) {
    if (!trace)
        return;
    sqlite3_close_v2(trace->database);
    block_copy_free(trace->copy);
    free(trace->path);
    free(trace);
}

const char *trace_path(const struct trace *trace) {
    return trace->path;
}

void trace_set_name(struct trace *trace, const char *name) {
    free(trace->path);
    trace->path = alloc_string(name);
}

void trace_set_block_copy(struct trace *trace, struct block_copy *copy) {
    block_copy_free(trace->copy);
    trace->copy = copy;
}

struct block_copy *trace_block_copy(struct trace *trace) {
    return trace->copy;
}

sqlite3 *trace_database(struct trace *trace) {
    return trace->database;
}

sqlite3_stmt *trace_prepare(struct trace *trace, const char *sql, struct error *error) {
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(trace->database, sql, -1, &statement, NULL) != SQLITE_OK)
        trace_fail(trace, error);
    return statement;
}

bool trace_execute(struct trace *trace, const char *sql, struct error *error) {
    return sqlite3_exec(trace->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           trace_fail(trace, error);
}

bool trace_fail(struct trace *trace, struct error *error) {
    int code = sqlite3_errcode(trace->database);
    const char *cause = sqlite3_errmsg(trace->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR)
        return error_set(error, "%s is corrupt: %s", trace->path, cause);
    if (sqlite3_extended_errcode(trace->database) == SQLITE_READONLY_ROLLBACK)
        return error_set(error, "%s was cut off while it was written: use 'clprof recover'",
                         trace->path);
    int system_errno = sqlite3_system_errno(trace->database);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system_errno) {
        errno = system_errno;
        return error_set_errno(error, "%s: %s", trace->path, cause);
    }
    return error_set(error, "%s: %s", trace->path, cause);
}

bool trace_finalize(struct trace *trace, sqlite3_stmt *statement, struct error *error) {
    return sqlite3_finalize(statement) == SQLITE_OK || trace_fail(trace, error);
}

int64_t trace_column_integer(sqlite3_stmt *statement, int column) {
    return row_taker_integer(sqlite3_column_value(statement, column));
}

const char *trace_column_text(sqlite3_stmt *statement, int column, const char *fallback) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : fallback;
}

/* A statement that stands on the key's row, or NULL. */
static sqlite3_stmt *find_meta(struct trace *trace, const char *key) {
    struct error ignored;
    sqlite3_stmt *statement =
        trace_prepare(trace, "SELECT value FROM setting WHERE key = ?", &ignored);
    if (statement && sqlite3_bind_text(statement, 1, key, -1, SQLITE_STATIC) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW)
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

char *trace_meta_text(struct trace *trace, const char *key) {
    sqlite3_stmt *statement = find_meta(trace, key);
    const char *value = statement ? (const char *)sqlite3_column_text(statement, 0) : NULL;
    char *copy = value ? alloc_string(value) : NULL;
    sqlite3_finalize(statement);
    return copy;
}

int64_t trace_meta_integer(struct trace *trace, const char *key) {
    sqlite3_stmt *statement = find_meta(trace, key);
    int64_t value = statement ? trace_column_integer(statement, 0) : UNKNOWN;
    sqlite3_finalize(statement);
    return value;
}

/* 0 if the query fails. */
static int64_t select_number(struct trace *trace, const char *sql) {
    struct error ignored;
    sqlite3_stmt *statement = trace_prepare(trace, sql, &ignored);
    bool has_row = statement && sqlite3_step(statement) == SQLITE_ROW;
    int64_t number = has_row ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}

int trace_format_version(struct trace *trace) {
    return (int)select_number(trace, "PRAGMA user_version");
}

int64_t trace_last_call_id(struct trace *trace) {
    return select_number(trace, "SELECT max(id) FROM call");
}

bool trace_is_finished(struct trace *trace) {
    char *state = trace_meta_text(trace, "state");
    bool is_finished = state && strcmp(state, "recording") != 0;
    free(state);
    return is_finished;
}
