#include "store/batch.h"

#include "base/alloc.h"
#include "base/unknown.h"

#include <stdlib.h>

struct batch_statement {
    const struct batch *batch;
    int rows;
    sqlite3_stmt *prepared; /* the inserting thread's */
    /* Parameters keep their values, and loops bring the same ones round again. */
    int64_t bound[BATCH_ROWS * BATCH_MAX_COLUMNS];
};

struct batch {
    struct trace *trace;
    const struct batch_table *table;
    int columns, rows;
    int64_t largest_id;
    int64_t integers[BATCH_ROWS * BATCH_MAX_COLUMNS];
    size_t blob_ends[BATCH_ROWS];
    struct batch_parcel parcel;
    struct batch_statement many, one;
};

enum { BINDS_INTEGER = -1, RUNS_STATEMENT = -2, ENDS_PARCEL = -3 };

/* A parcel's bindings are the address of its statement, and then these. */
struct binding {
    int32_t parameter;
    int32_t kind_or_blob_size;
    int64_t integer_or_blob_offset;
};

static void init_statement(struct batch_statement *statement, const struct batch *batch, int rows) {
    statement->batch = batch;
    statement->rows = rows;
    for (size_t i = 0; i < COUNT_OF(statement->bound); i++)
        statement->bound[i] = UNKNOWN;
}

struct batch *batch_create(struct trace *trace, const struct batch_table *table) {
    struct batch *batch = alloc_zeroed(1, sizeof *batch);
    batch->trace = trace;
    batch->table = table;
    while (table->columns[batch->columns])
        batch->columns++;
    init_statement(&batch->many, batch, BATCH_ROWS);
    init_statement(&batch->one, batch, 1);
    return batch;
}

void batch_free(struct batch *batch) {
    sqlite3_finalize(batch->many.prepared);
    sqlite3_finalize(batch->one.prepared);
    buffer_free(&batch->parcel.bindings);
    buffer_free(&batch->parcel.blobs);
    free(batch);
}

bool batch_add(struct batch *batch, const int64_t *integers, const void *blob, size_t blob_size) {
    int64_t *row = batch->integers + batch->rows * batch->columns;
    memcpy(row, integers, (size_t)batch->columns * sizeof *integers);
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

const struct batch_parcel *batch_empty(struct batch *batch) {
    if (batch->rows == 0)
        return NULL;
    struct batch_statement *statement = batch->rows == BATCH_ROWS ? &batch->many : &batch->one;
    struct buffer *bindings = &batch->parcel.bindings;
    bindings->size = 0;
    buffer_append(bindings, &(void *){statement}, sizeof(void *));
    struct binding *next = (struct binding *)buffer_reserve(
        bindings, (BATCH_ROWS * (BATCH_MAX_COLUMNS + 2) + 1) * sizeof *next);
    const int64_t *integer = batch->integers;
    size_t blob_start = 0;
    for (int row = 0; row < batch->rows;) {
        int64_t *bound = statement->bound;
        for (int parameter = 1, end = row + statement->rows; row < end; row++) {
            for (int i = batch->columns; i > 0; i--) {
                int64_t value = *integer++;
                *next = (struct binding){parameter++, BINDS_INTEGER, value};
                next += value != *bound;
                *bound++ = value;
            }
            if (batch->table->blob_column)
                *next++ =
                    (struct binding){parameter++, (int32_t)(batch->blob_ends[row] - blob_start),
                                     (int64_t)blob_start};
            blob_start = batch->blob_ends[row];
        }
        *next++ = (struct binding){.kind_or_blob_size = RUNS_STATEMENT};
    }
    *next++ = (struct binding){.kind_or_blob_size = ENDS_PARCEL};
    bindings->size = (size_t)((char *)next - bindings->data);
    batch->rows = 0;
    return &batch->parcel;
}

static sqlite3_stmt *prepare(const struct batch_statement *statement, struct error *error) {
    const struct batch_table *table = statement->batch->table;
    struct buffer sql = {0}, row = {0};
    /* OR FAIL spares SQLite a statement journal: a failure ends the whole transaction anyway. */
    buffer_format(&sql, "INSERT OR FAIL INTO %s ", table->name);
    for (int i = 0; i < statement->batch->columns + !!table->blob_column; i++) {
        buffer_format(&sql, "%s%s", i ? "," : "(",
                      table->columns[i] ? table->columns[i] : table->blob_column);
        buffer_append_text(&row, i ? ",?" : "?");
    }
    for (int i = 0; i < statement->rows; i++)
        buffer_format(&sql, "%s(%s)", i ? "," : ") VALUES ", buffer_text(&row));
    sqlite3_stmt *prepared = trace_prepare(statement->batch->trace, buffer_text(&sql), error);
    buffer_free(&sql);
    buffer_free(&row);
    return prepared;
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
        else if (sqlite3_step(insert), sqlite3_reset(insert) != SQLITE_OK)
            return trace_fail(statement->batch->trace, error);
    }
}
