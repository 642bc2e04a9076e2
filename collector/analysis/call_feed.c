#include "analysis/call_feed.h"

#include "analysis/amount.h"

static const char pointer_type[] = "feed";

static int64_t integer_of(sqlite3_value *value) {
    int64_t number = sqlite3_value_int64(value);
    if (number == 0)
        return sqlite3_value_type(value) == SQLITE_NULL ? UNKNOWN : 0;
    return number > AMOUNT_MAX || number < -AMOUNT_MAX ? UNKNOWN : number;
}

/* Returns NULL to SQLite, so the query has no rows. */
static void feed_call(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)context, (void)count;
    struct call_feed *feed = sqlite3_value_pointer(values[0], pointer_type);
    struct call_row call = {
        .id = sqlite3_value_int64(values[1]),
        .name_id = sqlite3_value_int64(values[2]),
        .start_ns = integer_of(values[3]),
        .duration_ns = integer_of(values[4]),
        .result = integer_of(values[5]),
        .count = integer_of(values[6]),
        .waits = sqlite3_value_int64(values[7]) != 0,
    };
    if (!feed || feed->is_corrupt)
        return;
    if (call.start_ns >= 0 && (call.duration_ns >= 0 || call.duration_ns == UNKNOWN) &&
        call.count >= 1) {
        feed->take(feed->context, &call);
    } else {
        feed->is_corrupt = true;
        feed->corrupt_id = call.id;
    }
}

bool call_feed_open(struct call_feed *feed, struct trace *trace, struct error *error) {
    /* This fails only where the function is there already and in use. Otherwise the query tells. */
    sqlite3_create_function(trace_database(trace), "feed_call", 8, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                            NULL, feed_call, NULL, NULL);
    feed->trace = trace;
    feed->select =
        trace_prepare(trace,
                      "SELECT 1 FROM call WHERE id BETWEEN ?1 AND ?2 AND "
                      "feed_call(?3, id, name_id, start_ns, duration_ns, result, count, waits)",
                      error);
    if (feed->select)
        sqlite3_bind_pointer(feed->select, 3, feed, pointer_type, NULL);
    return feed->select != NULL;
}

bool call_feed_read(struct call_feed *feed, int64_t first_id, int64_t last_id,
                    struct error *error) {
    sqlite3_bind_int64(feed->select, 1, first_id);
    sqlite3_bind_int64(feed->select, 2, last_id);
    sqlite3_step(feed->select);
    if (sqlite3_reset(feed->select) != SQLITE_OK)
        return trace_fail(feed->trace, error);
    return !feed->is_corrupt || error_set(error, "%s is corrupt: call %lld has impossible values",
                                          trace_path(feed->trace), (long long)feed->corrupt_id);
}

void call_feed_close(struct call_feed *feed) {
    sqlite3_finalize(feed->select);
    feed->select = NULL;
}
