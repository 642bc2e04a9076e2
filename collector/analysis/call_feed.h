/* Reads calls faster than store/scan.h does, for a sweep that reads them all. It leaves
 * out `thread_id`, `depth` and `arguments`, and has SQLite pass each row to a function instead of
 * stopping at it. */
#pragma once

#include "store/trace.h"

struct call_feed {
    void (*take)(void *context, const struct call_row *call);
    void *context;
    /* Private. */
    struct trace *trace;
    sqlite3_stmt *select;
    bool is_corrupt;
    int64_t corrupt_id;
};

/* Set `take` and `context` first. The feed must stay where it is until it is closed. */
bool call_feed_open(struct call_feed *feed, struct trace *trace, struct error *error);

/* Gives `take` the calls with these ids, in order, checked as store/scan.h checks them. */
bool call_feed_read(struct call_feed *feed, int64_t first_id, int64_t last_id, struct error *error);

void call_feed_close(struct call_feed *feed); /* accepts one that was not opened */
