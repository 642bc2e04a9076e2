#include "store/call_finder.h"

#include "base/alloc.h"
#include "store/block_copy.h"

#include <stdlib.h>

/* Stepping over this many rows costs about as much as a search. */
enum { MAX_STEPS = 2 };

bool call_finder_open(struct call_finder *finder, struct trace *trace, struct error *error) {
    *finder = (struct call_finder){
        trace,
        trace_prepare(trace,
                      "SELECT id, thread_id, start_ns, duration_ns FROM call WHERE id >= ? "
                      "ORDER BY id",
                      error),
        UNKNOWN, alloc_zeroed(1, sizeof *finder->copied), UNKNOWN};
    return finder->rows != NULL;
}

void call_finder_close(struct call_finder *finder) {
    sqlite3_finalize(finder->rows);
    free(finder->copied);
}

static bool find_in_copy(struct call_finder *finder, int64_t id, struct call_row *call) {
    int64_t block_id = id >> BLOCK_SHIFT;
    bool is_held =
        block_id == finder->copied_id ||
        block_copy_read(trace_block_copy(finder->trace), COPIED_CALLS, block_id, finder->copied);
    finder->copied_id = is_held ? block_id : UNKNOWN;
    return is_held && row_unpack_calls(finder->copied, (size_t)id % BLOCK_ROWS, 1, call);
}

bool call_finder_find(struct call_finder *finder, int64_t id, struct call_row *call,
                      struct error *error) {
    if (find_in_copy(finder, id, call))
        return true;
    sqlite3_stmt *rows = finder->rows;
    *call = (struct call_row){0};
    if (finder->row_id == UNKNOWN || (uint64_t)id - (uint64_t)finder->row_id > MAX_STEPS) {
        sqlite3_reset(rows);
        sqlite3_bind_int64(rows, 1, id);
        finder->row_id = UNKNOWN;
    }
    while (finder->row_id < id) {
        int status = sqlite3_step(rows);
        finder->row_id = status == SQLITE_ROW ? sqlite3_column_int64(rows, 0) : UNKNOWN;
        if (status != SQLITE_ROW)
            return status == SQLITE_DONE || trace_fail(finder->trace, error);
    }
    if (finder->row_id == id && trace_column_integer(rows, 2) >= 0)
        *call = (struct call_row){.id = id,
                                  .thread_id = sqlite3_column_int64(rows, 1),
                                  .start_ns = trace_column_integer(rows, 2),
                                  .duration_ns = trace_column_integer(rows, 3)};
    return true;
}
