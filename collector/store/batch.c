#include "store/batch.h"

#include "base/alloc.h"
#include "base/unknown.h"

#include <stdlib.h>
#include <string.h>

struct batch_statement {
    const struct batch *batch;
    int rows, columns;      /* it gives values to so many of the table's first columns */
    sqlite3_stmt *prepared; /* the inserting thread's */
    /* Parameters keep their values, and loops bring the same ones round again. */
    int64_t bound[BATCH_ROWS * BATCH_MAX_COLUMNS];
};

enum { FROM_BLOB = -1 };

struct batch_column {
    const char *name;
    int source; /* the index of its integer in a row, or FROM_BLOB */
    int64_t default_value;
};

struct batch {
    struct trace *trace;
    const struct batch_table *table;
    struct batch_column columns[BATCH_MAX_COLUMNS]; /* in the table's order */
    int integer_count, rows;
    int64_t largest_id;
    int64_t integers[BATCH_ROWS * BATCH_MAX_COLUMNS];
    size_t blob_ends[BATCH_ROWS];
    struct batch_parcel parcel;
    struct batch_statement usual, many, one; /* `usual` lacks the id and the columns after it */
};

enum { BINDS_INTEGER = -1, RUNS_STATEMENT = -2, ENDS_PARCEL = -3 };

/* A parcel's bindings are the address of its statement, and then these. */
struct binding {
    int32_t parameter;
    int32_t kind_or_blob_size;
    int64_t integer_or_blob_offset;
};

static void init_statement(struct batch_statement *statement, const struct batch *batch, int rows,
                           int columns) {
    statement->batch = batch;
    statement->rows = rows;
    statement->columns = columns;
    for (size_t i = 0; i < COUNT_OF(statement->bound); i++)
        statement->bound[i] = UNKNOWN;
}

/* Its name is NULL if the rows lack it. */
static struct batch_column read_column(const struct batch *batch, sqlite3_stmt *table_info) {
    enum { NAME = 1, DEFAULT = 4 };
    const struct batch_table *table = batch->table;
    bool has_default = sqlite3_column_type(table_info, DEFAULT) != SQLITE_NULL;
    int64_t default_value = has_default ? sqlite3_column_int64(table_info, DEFAULT) : UNKNOWN;
    const char *name = trace_column_text(table_info, NAME, "");
    for (int i = 0; i < batch->integer_count; i++)
        if (strcmp(table->columns[i], name) == 0)
            return (struct batch_column){table->columns[i], i, default_value};
    bool is_blob = table->blob_column && strcmp(table->blob_column, name) == 0;
    return (struct batch_column){is_blob ? table->blob_column : NULL, FROM_BLOB, default_value};
}

struct batch *batch_create(struct trace *trace, const struct batch_table *table,
                           struct error *error) {
    struct batch *batch = alloc_zeroed(1, sizeof *batch);
    batch->trace = trace;
    batch->table = table;
    while (table->columns[batch->integer_count])
        batch->integer_count++;
    char *sql = alloc_format("PRAGMA table_info(%s)", table->name);
    sqlite3_stmt *table_info = trace_prepare(trace, sql, error);
    free(sql);
    int count = 0, known_count = 0, before_id = 0;
    for (; table_info && count < BATCH_MAX_COLUMNS && sqlite3_step(table_info) == SQLITE_ROW;
         count++) {
        batch->columns[count] = read_column(batch, table_info);
        known_count += batch->columns[count].name != NULL;
        if (table->has_ids && batch->columns[count].source == 0)
            before_id = count;
    }
    bool ok = table_info && trace_finalize(trace, table_info, error);
    if (ok && (known_count != count || count != batch->integer_count + !!table->blob_column))
        ok = error_set(error, "the schema has other columns for %s than its rows", table->name);
    if (!ok) {
        free(batch);
        return NULL;
    }
    init_statement(&batch->usual, batch, BATCH_ROWS, before_id ? before_id : count);
    init_statement(&batch->many, batch, BATCH_ROWS, count);
    init_statement(&batch->one, batch, 1, count);
    return batch;
}

void batch_free(struct batch *batch) {
    if (!batch)
        return;
    sqlite3_finalize(batch->usual.prepared);
    sqlite3_finalize(batch->many.prepared);
    sqlite3_finalize(batch->one.prepared);
    buffer_free(&batch->parcel.bindings);
    buffer_free(&batch->parcel.blobs);
    free(batch);
}

bool batch_add(struct batch *batch, const int64_t *integers, const void *blob, size_t blob_size) {
    int64_t *row = batch->integers + batch->rows * batch->integer_count;
    memcpy(row, integers, (size_t)batch->integer_count * sizeof *integers);
    /* SQLite appends without a search only where it picks the id: the largest so far + 1. */
    if (batch->table->has_ids && *integers > batch->largest_id) {
        *row = *integers == batch->largest_id + 1 ? UNKNOWN : *integers;
        batch->largest_id = *integers;
    }
    if (batch->rows == 0)
        batch->parcel.blobs.size = 0;
    buffer_append(&batch->parcel.blobs, blob, blob_size);
    batch->blob_ends[batch->rows++] = batch->parcel.blobs.size;
    return batch->rows == BATCH_ROWS;
}

static struct batch_statement *choose_statement(struct batch *batch) {
    if (batch->rows < BATCH_ROWS)
        return &batch->one;
    for (int i = batch->usual.columns; i < batch->many.columns; i++)
        for (int row = 0; row < BATCH_ROWS; row++)
            if (batch->integers[row * batch->integer_count + batch->columns[i].source] !=
                batch->columns[i].default_value)
                return &batch->many;
    return &batch->usual;
}

/* These two add the bindings of one column, from row `first` on, and return where those end. */
static struct binding *bind_integers(const struct batch *batch, struct batch_statement *statement,
                                     int first, int column, struct binding *next) {
    const int rows = statement->rows, columns = statement->columns, stride = batch->integer_count;
    const int64_t *values = batch->integers + first * stride + batch->columns[column].source;
    int64_t *bound = statement->bound + column * rows;
    for (int row = 0; row < rows; row++)
        if (values[row * stride] != bound[row])
            *next++ = (struct binding){1 + row * columns + column, BINDS_INTEGER,
                                       bound[row] = values[row * stride]};
    return next;
}

static struct binding *bind_blobs(const struct batch *batch,
                                  const struct batch_statement *statement, int first, int column,
                                  struct binding *next) {
    for (int row = 0; row < statement->rows; row++) {
        size_t start = first + row ? batch->blob_ends[first + row - 1] : 0;
        *next++ =
            (struct binding){1 + row * statement->columns + column,
                             (int32_t)(batch->blob_ends[first + row] - start), (int64_t)start};
    }
    return next;
}

const struct batch_parcel *batch_empty(struct batch *batch) {
    if (batch->rows == 0)
        return NULL;
    struct batch_statement *statement = choose_statement(batch);
    struct buffer *bindings = &batch->parcel.bindings;
    bindings->size = 0;
    buffer_append(bindings, &(void *){statement}, sizeof(void *));
    struct binding *next = (struct binding *)buffer_reserve(
        bindings, (BATCH_ROWS * (BATCH_MAX_COLUMNS + 2) + 1) * sizeof *next);
    for (int first = 0; first < batch->rows; first += statement->rows) {
        for (int column = 0; column < statement->columns; column++)
            next = batch->columns[column].source == FROM_BLOB
                       ? bind_blobs(batch, statement, first, column, next)
                       : bind_integers(batch, statement, first, column, next);
        *next++ = (struct binding){.kind_or_blob_size = RUNS_STATEMENT};
    }
    *next++ = (struct binding){.kind_or_blob_size = ENDS_PARCEL};
    bindings->size = (size_t)((char *)next - bindings->data);
    batch->rows = 0;
    return &batch->parcel;
}

static sqlite3_stmt *prepare(const struct batch_statement *statement, struct error *error) {
    struct buffer sql = {0}, row = {0};
    /* OR FAIL spares SQLite a statement journal: a failure ends the whole transaction anyway. */
    buffer_format(&sql, "INSERT OR FAIL INTO %s ", statement->batch->table->name);
    for (int i = 0; i < statement->columns; i++) {
        buffer_format(&sql, "%s%s", i ? "," : "(", statement->batch->columns[i].name);
        buffer_append_text(&row, i ? ",?" : "?");
    }
    for (int i = 0; i < statement->rows; i++)
        buffer_format(&sql, "%s(%s)", i ? "," : ") VALUES ", buffer_text(&row));
    sqlite3_stmt *prepared = trace_prepare(statement->batch->trace, buffer_text(&sql), error);
    buffer_free(&sql);
    buffer_free(&row);
    return prepared;
}

static bool run(const struct batch_statement *statement, struct error *error) {
    sqlite3_step(statement->prepared);
    return sqlite3_reset(statement->prepared) == SQLITE_OK ||
           trace_fail(statement->batch->trace, error);
}

bool batch_insert(const void *bindings, const void *blobs, struct error *error) {
    struct batch_statement *statement = *(void *const *)bindings;
    /* Not before it is needed: a long statement is slow to compile, and a short run needs none. */
    if (!statement->prepared && !(statement->prepared = prepare(statement, error)))
        return false;
    sqlite3_stmt *insert = statement->prepared;
    for (const struct binding *at = (const void *)((void *const *)bindings + 1);; at++) {
        int kind = at->kind_or_blob_size;
        int64_t number = at->integer_or_blob_offset;
        if (kind == BINDS_INTEGER && number != UNKNOWN)
            sqlite3_bind_int64(insert, at->parameter, number);
        else if (kind > 0)
            sqlite3_bind_blob(insert, at->parameter, (const char *)blobs + number, kind,
                              SQLITE_STATIC);
        else if (kind >= BINDS_INTEGER)
            sqlite3_bind_null(insert, at->parameter);
        else if (kind == ENDS_PARCEL)
            return true;
        else if (!run(statement, error))
            return false;
    }
}
