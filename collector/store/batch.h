/* Inserts the rows of one table many to a statement, which is about twice as fast as one each. */
#pragma once

#include "base/buffer.h"
#include "store/trace.h"

/* So many rows hold a whole number of turns of most short loops. */
enum { BATCH_ROWS = 60, BATCH_MAX_COLUMNS = 24 };

struct batch {
    struct trace *trace;
    const char *table;
    sqlite3_stmt *many, *one;
    int integer_columns;
    bool has_blob; /* one more column, after the integers */
    /* The caller may set this if the first column is the rowid, and only the batch adds rows. */
    bool has_ids;
    int64_t largest_id;
    int rows;

    int64_t integers[BATCH_ROWS * BATCH_MAX_COLUMNS];
    int64_t bound[(BATCH_ROWS + 1) * BATCH_MAX_COLUMNS]; /* to `many`, and then to `one` */
    size_t blob_ends[BATCH_ROWS];
    struct buffer blobs;
};

/* `table` may be followed by a list of columns, as in an INSERT. It is borrowed. */
void batch_init(struct batch *batch, struct trace *trace, const char *table, int integer_columns,
                bool has_blob);

/* Copies a row. UNKNOWN and an empty blob become NULL. */
bool batch_add(struct batch *batch, const int64_t *integers, const void *blob, size_t blob_size,
               struct error *error);

bool batch_flush(struct batch *batch, struct error *error);

/* Drops rows that were not flushed. Accepts a zeroed batch. */
void batch_free(struct batch *batch);
