/* A batch stores what it was given, whichever statement takes it. Sanitizers: asan */
#include "store/batch.h"
#include "unit/unit.h"

#include "base/alloc.h"
#include "base/unknown.h"

#include <stdlib.h>

enum { ID, PLAIN, NULLABLE, COUNTED, INTEGERS, ROWS = 6000, MOST_BLOB_BYTES = 5 };

static struct error error;
static const char letters[] = "abcdefghijklmnop";

struct row {
    int64_t integers[INTEGERS];
    size_t blob_start, blob_size;
};

/* About every second batch is usual. An id can skip ahead, and a later row then fills the hole. */
static void make_rows(struct row *rows, uint64_t *seed) {
    static const int64_t values[] = {UNKNOWN, 0, 1, -1, INT64_MAX};
    for (int64_t i = 0; i < ROWS; i++) {
        rows[i] = (struct row){{i + 1, values[random_below(seed, COUNT_OF(values))], UNKNOWN, 1},
                               (size_t)random_below(seed, 8),
                               (size_t)random_below(seed, MOST_BLOB_BYTES)};
        int64_t oddity = random_below(seed, 300);
        if (oddity == NULLABLE || oddity == COUNTED)
            rows[i].integers[oddity] = values[random_below(seed, COUNT_OF(values))];
        if (oddity == ID && i > 0) {
            rows[i].integers[ID] = rows[i - 1].integers[ID];
            rows[i - 1].integers[ID] = i + 1;
        }
    }
}

static void empty(struct batch *batch) {
    const struct batch_parcel *parcel = batch_empty(batch);
    assert_true(!parcel || batch_insert(parcel->bindings.data, parcel->blobs.data, &error));
}

static void assert_stored(sqlite3_stmt *select, const struct row *row) {
    sqlite3_bind_int64(select, 1, row->integers[ID]);
    assert_int_equal(sqlite3_step(select), SQLITE_ROW);
    for (int i = 0; i < INTEGERS; i++)
        assert_int_equal(sqlite3_column_type(select, i) == SQLITE_NULL
                             ? UNKNOWN
                             : sqlite3_column_int64(select, i),
                         row->integers[i]);
    assert_int_equal(sqlite3_column_type(select, INTEGERS),
                     row->blob_size ? SQLITE_BLOB : SQLITE_NULL);
    assert_int_equal(sqlite3_column_bytes(select, INTEGERS), row->blob_size);
    if (row->blob_size)
        assert_memory_equal(sqlite3_column_blob(select, INTEGERS), letters + row->blob_start,
                            row->blob_size);
    sqlite3_reset(select);
}

TEST(random_rows_come_back_as_they_were) {
    static const struct batch_table table = {
        "t", {"id", "plain", "nullable", "counted"}, "bytes", true};
    struct trace *trace = trace_create(NULL, &error);
    assert_true(trace_execute(trace,
                              "CREATE TABLE t (bytes BLOB, plain INTEGER, id INTEGER PRIMARY KEY, "
                              "counted INTEGER DEFAULT 1, nullable INTEGER)",
                              &error));
    struct batch *batch = batch_create(trace, &table, &error);
    struct row *rows = alloc_zeroed(ROWS, sizeof *rows);
    uint64_t seed = 1;
    make_rows(rows, &seed);
    for (const struct row *row = rows; row < rows + ROWS; row++)
        if (batch_add(batch, row->integers, letters + row->blob_start, row->blob_size) ||
            random_below(&seed, 400) == 0)
            empty(batch);
    empty(batch);
    sqlite3_stmt *select = trace_prepare(
        trace, "SELECT id, plain, nullable, counted, bytes FROM t WHERE id = ?", &error);
    for (const struct row *row = rows; row < rows + ROWS; row++)
        assert_stored(select, row);
    sqlite3_finalize(select);
    free(rows);
    batch_free(batch);
    trace_close(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_rows_come_back_as_they_were)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
