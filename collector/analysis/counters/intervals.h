/* Reads one device's samples in order of time, all metrics of an interval together. */
#pragma once

#include "store/metrics.h"
#include "store/scan.h"

/* A stretch in which no compute unit was active may be many intervals long. */
struct interval {
    int64_t start_ns, end_ns;
    double values[METRIC_COUNT]; /* NaN where there is no sample; else from 0 to 10^9 */
};

struct sample_cursor {
    sqlite3_stmt *rows; /* NULL if the device lacks the metric, and after the last row */
    int64_t start_ns, end_ns;
    double value;
};

struct intervals {
    struct trace *trace;
    struct sample_cursor cursors[METRIC_COUNT];
    int64_t end_ns; /* of the last one read */
    bool has_failed;
    struct error error;
};

/* Reads those that touch the range. Close it whether or not this fails. */
bool intervals_open(struct intervals *intervals, struct trace *trace, int64_t device_id,
                    struct time_range range, struct error *error);

/* False after the last one, and when the trace cannot be read. No two overlap. */
bool intervals_next(struct intervals *intervals, struct interval *interval);

/* Fails if reading did. */
bool intervals_close(struct intervals *intervals, struct error *error);
