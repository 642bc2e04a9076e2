#include "finish/statistics.h"

#include "analysis/cache.h"

bool statistics_store_as_given(const struct analysis *analysis, struct error *error) {
    sqlite3_stmt *insert = trace_prepare(
        analysis->trace, "INSERT OR REPLACE INTO statistics_cache VALUES (1, ?, ?)", error);
    if (!insert)
        return false;
    struct buffer data = {0};
    sqlite3_bind_int64(insert, 1, cache_encode(analysis, &data));
    sqlite3_bind_blob64(insert, 2, data.data, data.size, SQLITE_STATIC);
    sqlite3_step(insert);
    bool ok = trace_finalize(analysis->trace, insert, error);
    buffer_free(&data);
    return ok;
}

bool statistics_store(struct trace *trace, const struct progress *progress, struct error *error) {
    if (!sqlite3_get_autocommit(trace_database(trace)) &&
        !trace_execute(trace, "COMMIT; BEGIN", error))
        return false;
    struct analysis *analysis = analysis_scan(trace, progress, error);
    bool ok = analysis && statistics_store_as_given(analysis, error);
    analysis_free(analysis);
    return ok;
}
