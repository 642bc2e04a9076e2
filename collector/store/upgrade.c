#include "store/upgrade.h"

#include "base/buffer.h"
#include "store/older_format.h"
#include "store/tables.h"

/* The statements that a trace lacks, as they are being collected. */
struct changes {
    struct trace *trace;
    struct trace *model; /* an empty trace of today's format */
    struct buffer sql;
};

/* Appends the text that a query on the model gives for one or two names. */
static void append_from_model(struct changes *changes, const char *query, const char *name,
                              const char *other_name) {
    sqlite3_stmt *row = trace_prepare(changes->model, query, &(struct error){0});
    sqlite3_bind_text(row, 1, name, -1, SQLITE_STATIC);
    sqlite3_bind_text(row, 2, other_name, -1, SQLITE_STATIC);
    if (sqlite3_step(row) == SQLITE_ROW)
        buffer_format(&changes->sql, "%s;", trace_column_text(row, 0, ""));
    sqlite3_finalize(row);
}

static void add_table(struct changes *changes, const struct stored_table *table) {
    const char *name = table->name;
    if (!older_format_has(changes->trace, name, NULL) && table->former_name) {
        name = table->former_name;
        buffer_format(&changes->sql, "ALTER TABLE main.%s RENAME TO %s;", name, table->name);
    }
    if (!older_format_has(changes->trace, name, NULL)) {
        if (table->since > 1)
            append_from_model(changes, "SELECT sql FROM sqlite_master WHERE name = ?1", name, NULL);
        return;
    }
    for (const struct stored_column *column = table->columns; column->name; column++)
        if (column->since > 1 && !older_format_has(changes->trace, name, column->name))
            append_from_model(
                changes,
                "SELECT printf('ALTER TABLE main.%s ADD COLUMN %s %s', ?1, name, type) "
                "FROM pragma_table_info(?1) WHERE name = ?2",
                table->name, column->name);
}

static bool add_views_and_indexes(struct changes *changes, struct error *error) {
    sqlite3_stmt *wanted = trace_prepare(
        changes->model,
        "SELECT type, name, sql FROM sqlite_master WHERE type != 'table' AND sql NOT NULL", error);
    sqlite3_stmt *found =
        trace_prepare(changes->trace, "SELECT 1 FROM main.sqlite_master WHERE sql = ?", error);
    bool ok = wanted && found;
    while (ok && sqlite3_step(wanted) == SQLITE_ROW) {
        sqlite3_bind_value(found, 1, sqlite3_column_value(wanted, 2));
        if (sqlite3_step(found) != SQLITE_ROW)
            buffer_format(&changes->sql, "DROP %s IF EXISTS main.%s; %s;",
                          trace_column_text(wanted, 0, ""), trace_column_text(wanted, 1, ""),
                          trace_column_text(wanted, 2, ""));
        sqlite3_reset(found);
    }
    sqlite3_finalize(wanted);
    sqlite3_finalize(found);
    return ok;
}

/* The caller frees `sql`, which stays empty if the trace lacks nothing. */
static bool list_changes(struct trace *trace, struct buffer *sql, struct error *error) {
    struct changes changes = {.trace = trace, .model = trace_create(NULL, error)};
    for (const struct stored_table *table = stored_tables; changes.model && table->name; table++)
        add_table(&changes, table);
    bool ok = changes.model && add_views_and_indexes(&changes, error);
    if (trace_format_version(trace) != TRACE_FORMAT_VERSION)
        buffer_format(&changes.sql, "PRAGMA user_version = %d;", TRACE_FORMAT_VERSION);
    trace_close(changes.model);
    *sql = changes.sql;
    return ok;
}

bool upgrade_is_current(struct trace *trace) {
    struct buffer sql;
    bool is_current = list_changes(trace, &sql, &(struct error){0}) && sql.size == 0;
    buffer_free(&sql);
    return is_current;
}

static bool copy_pages(struct trace *old, struct trace *copy, const struct progress *progress,
                       struct error *error) {
    enum { PAGES_PER_STEP = 1024 };
    sqlite3_backup *backup =
        sqlite3_backup_init(trace_database(copy), "main", trace_database(old), "main");
    if (!backup)
        return trace_fail(copy, error);
    int status;
    while ((status = sqlite3_backup_step(backup, PAGES_PER_STEP)) == SQLITE_OK &&
           progress_report(progress, 1 - (double)sqlite3_backup_remaining(backup) /
                                             sqlite3_backup_pagecount(backup)))
        continue;
    if (sqlite3_backup_finish(backup) != SQLITE_OK)
        return trace_fail(copy, error);
    return status == SQLITE_DONE || error_set(error, "cancelled");
}

struct trace *upgrade_copy(struct trace *old, const char *path, const struct progress *progress,
                           struct error *error) {
    struct trace *copy = trace_create(path, error);
    if (!copy)
        return NULL;
    trace_set_name(copy, trace_path(old));
    struct buffer sql = {0};
    /* In its legacy mode, renaming a table does not try out the file's views. */
    bool ok =
        trace_execute(copy, "PRAGMA journal_mode = OFF", error) &&
        copy_pages(old, copy, progress, error) &&
        trace_execute(copy, "PRAGMA legacy_alter_table = ON; PRAGMA cell_size_check = ON", error) &&
        list_changes(copy, &sql, error) && trace_execute(copy, buffer_text(&sql), error);
    buffer_free(&sql);
    if (!ok) {
        trace_close(copy);
        return NULL;
    }
    return copy;
}
