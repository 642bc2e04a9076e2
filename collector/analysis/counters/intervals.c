#include "analysis/counters/intervals.h"

#include <math.h>

static const char samples_sql[] =
    "WITH m AS (SELECT min(id) AS id FROM metric WHERE device_id = ?1 AND name = ?2) "
    "SELECT time_ns, duration_ns, value FROM sample WHERE metric_id = (SELECT id FROM m) "
    "AND time_ns <= ?4 AND time_ns >= coalesce((SELECT max(time_ns) FROM sample "
    "WHERE metric_id = (SELECT id FROM m) AND time_ns <= ?3), ?3) "
    "AND time_ns + duration_ns > ?3 ORDER BY time_ns";

/* Skips samples that make no sense. */
static void advance(struct intervals *intervals, struct sample_cursor *cursor) {
    const double most = 1e9;
    while (sqlite3_step(cursor->rows) == SQLITE_ROW) {
        int64_t start_ns = trace_column_integer(cursor->rows, 0);
        int64_t duration_ns = trace_column_integer(cursor->rows, 1);
        double value = sqlite3_column_double(cursor->rows, 2);
        if (start_ns >= 0 && duration_ns > 0 && value >= 0 && value <= most) {
            *cursor = (struct sample_cursor){cursor->rows, start_ns, start_ns + duration_ns, value};
            return;
        }
    }
    intervals->has_failed |= !trace_finalize(intervals->trace, cursor->rows, &intervals->error);
    cursor->rows = NULL;
}

bool intervals_open(struct intervals *intervals, struct trace *trace, int64_t device_id,
                    struct time_range range, struct error *error) {
    *intervals = (struct intervals){.trace = trace};
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        sqlite3_stmt *rows = intervals->cursors[metric].rows =
            trace_prepare(trace, samples_sql, error);
        if (!rows)
            return false;
        sqlite3_bind_int64(rows, 1, device_id);
        sqlite3_bind_text(rows, 2, metrics[metric].name, -1, SQLITE_STATIC);
        sqlite3_bind_int64(rows, 3, range.from_ns);
        sqlite3_bind_int64(rows, 4, range.to_ns);
        advance(intervals, &intervals->cursors[metric]);
    }
    return true;
}

bool intervals_next(struct intervals *intervals, struct interval *interval) {
    struct sample_cursor *marks = &intervals->cursors[METRIC_UNITS_ACTIVE];
    while (marks->rows && marks->start_ns < intervals->end_ns)
        advance(intervals, marks);
    if (!marks->rows)
        return false;
    interval->start_ns = marks->start_ns;
    interval->end_ns = intervals->end_ns = marks->end_ns;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        struct sample_cursor *cursor = &intervals->cursors[metric];
        while (cursor->rows && cursor->end_ns <= interval->start_ns)
            advance(intervals, cursor);
        interval->values[metric] =
            cursor->rows && cursor->start_ns <= interval->start_ns ? cursor->value : NAN;
    }
    return true;
}

bool intervals_close(struct intervals *intervals, struct error *error) {
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        sqlite3_finalize(intervals->cursors[metric].rows);
    if (intervals->has_failed)
        *error = intervals->error;
    return !intervals->has_failed;
}
