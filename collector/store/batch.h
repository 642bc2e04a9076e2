/* Inserts the rows of one table many to a statement, which is about twice as fast as one each. One
 * thread gathers the rows and works out what to bind. Another may then run the statements. */
#pragma once

#include "base/buffer.h"
#include "store/trace.h"

/* So many rows hold a whole number of turns of most short loops. */
enum { BATCH_ROWS = 60, BATCH_MAX_COLUMNS = 24 };

/* A row is some integers, of which UNKNOWN is NULL, and perhaps a blob, which is NULL if empty.
 * Together they are all of the table's columns, in any order. */
struct batch_table {
    const char *name;
    const char *columns[BATCH_MAX_COLUMNS + 1]; /* those of the integers, up to a NULL */
    const char *blob_column;
    /* The first integer is the rowid, and only the batch adds rows. The columns that the schema has
     * after it must be integers. They are left out while they have their defaults. */
    bool has_ids;
};

struct batch;

/* It borrows the table. */
struct batch *batch_create(struct trace *trace, const struct batch_table *table,
                           struct error *error);
void batch_free(struct batch *batch); /* accepts NULL */

/* Copies a row. Returns whether the batch is now full, and must be emptied. */
bool batch_add(struct batch *batch, const int64_t *integers, const void *blob, size_t blob_size);

/* What inserts a batch's rows. The bytes of each part may be copied to any multiple of 8. */
struct batch_parcel {
    struct buffer bindings, blobs;
};

/* The parcel is valid until the next row is added. Gives NULL if there are no rows. */
const struct batch_parcel *batch_empty(struct batch *batch);

/* Takes each of a batch's parcels in turn. */
bool batch_insert(const void *bindings, const void *blobs, struct error *error);
