#include "store/batch.h"

#include "base/alloc.h"

static sqlite3_stmt *prepare_insert(struct batch *batch, int rows, struct error *error) {
    struct buffer sql = {0};
    /* OR FAIL spares SQLite a statement journal: a failure ends the whole transaction anyway. */
    buffer_format(&sql, "INSERT OR FAIL INTO %s VALUES ", batch->table);
    for (int row = 0; row < rows; row++) {
        buffer_append_text(&sql, row ? ",(?" : "(?");
        for (int column = 1; column < batch->integer_columns + batch->has_blob; column++)
            buffer_append_text(&sql, ",?");
        buffer_append_byte(&sql, ')');
    }
    sqlite3_stmt *statement = trace_prepare(batch->trace, buffer_text(&sql), error);
    buffer_free(&sql);
    return statement;
}

void batch_init(struct batch *batch, struct trace *trace, const char *table, int integer_columns,
                bool has_blob) {
    *batch = (struct batch){
        .trace = trace, .table = table, .integer_columns = integer_columns, .has_blob = has_blob};
    for (size_t i = 0; i < COUNT_OF(batch->bound); i++)
        batch->bound[i] = UNKNOWN;
}

/* Parameters keep their values, and loops bring the same ones round again. */
static void bind_changes(sqlite3_stmt *statement, int parameter, const int64_t *values,
                         int64_t *bound, int count) {
    uint32_t changed = 0;
    for (int i = count; i-- > 0;)
        changed = changed * 2 + (values[i] != bound[i]);
    for (; changed; changed &= changed - 1) {
        int i = __builtin_ctz(changed);
        if ((bound[i] = values[i]) == UNKNOWN)
            sqlite3_bind_null(statement, parameter + i);
        else
            sqlite3_bind_int64(statement, parameter + i, values[i]);
    }
}

static bool insert(struct batch *batch, sqlite3_stmt *statement, int first_row, int rows,
                   struct error *error) {
    int columns = batch->integer_columns;
    int64_t *bound = batch->bound + (statement == batch->one ? BATCH_ROWS * columns : 0);
    for (int row = first_row, parameter = 1; row < first_row + rows; row++, bound += columns) {
        bind_changes(statement, parameter, batch->integers + row * columns, bound, columns);
        parameter += columns;
        if (batch->has_blob) {
            size_t start = row ? batch->blob_ends[row - 1] : 0, end = batch->blob_ends[row];
            sqlite3_bind_blob64(statement, parameter++,
                                end > start ? batch->blobs.data + start : NULL, end - start,
                                SQLITE_STATIC);
        }
    }
    sqlite3_step(statement);
    return sqlite3_reset(statement) == SQLITE_OK || trace_fail(batch->trace, error);
}

bool batch_add(struct batch *batch, const int64_t *integers, const void *blob, size_t blob_size,
               struct error *error) {
    memcpy(batch->integers + batch->rows * batch->integer_columns, integers,
           (size_t)batch->integer_columns * sizeof *integers);
    /* SQLite appends without a search only where it picks the id: the largest so far + 1. */
    int64_t *id = batch->integers + batch->rows * batch->integer_columns;
    if (batch->has_ids && *id > batch->largest_id) {
        bool is_next = *id == batch->largest_id + 1;
        batch->largest_id = *id;
        *id = is_next ? UNKNOWN : *id;
    }
    buffer_append(&batch->blobs, blob, blob_size);
    batch->blob_ends[batch->rows++] = batch->blobs.size;
    return batch->rows < BATCH_ROWS || batch_flush(batch, error);
}

bool batch_flush(struct batch *batch, struct error *error) {
    int step = batch->rows == BATCH_ROWS ? BATCH_ROWS : 1;
    sqlite3_stmt **statement = step == 1 ? &batch->one : &batch->many;
    /* Not before it is needed: a long statement is slow to compile, and a short run needs none. */
    bool ok = batch->rows == 0 || *statement || (*statement = prepare_insert(batch, step, error));
    for (int row = 0; ok && row < batch->rows; row += step)
        ok = insert(batch, *statement, row, step, error);
    batch->rows = 0;
    batch->blobs.size = 0;
    return ok;
}

void batch_free(struct batch *batch) {
    sqlite3_finalize(batch->many);
    sqlite3_finalize(batch->one);
    buffer_free(&batch->blobs);
}
