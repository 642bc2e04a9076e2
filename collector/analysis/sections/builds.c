/* Builds, compiles and links, the failed ones first and then the longest. */
#include "analysis/section.h"

#include <CL/cl.h>

static const struct column columns[] = {
    COLUMN("program_id", "Program", NUMBER),
    COLUMN("origin", "From", TEXT, .optional = 3),
    DEVICE_COLUMNS,
    COLUMN("start_ns", "Start", TIME, .optional = 2),
    COLUMN("duration_ns", "Time", DURATION),
    COLUMN("status", "Status", TEXT),
    COLUMN("kernels", "Kernels", TEXT, .optional = 4),
    COLUMN("options", "Options", TEXT, .optional = 1),
    COLUMN("log", NULL, PARAGRAPH),
    COLUMN(NULL, "Log", PARAGRAPH),
    COLUMN("call_id", NULL, NUMBER),
};

static const char *status_name(int64_t status) {
    return status == CL_BUILD_SUCCESS       ? "ok"
           : status == CL_BUILD_ERROR       ? "failed"
           : status == CL_BUILD_IN_PROGRESS ? "unfinished"
                                            : NULL;
}

static struct datum text_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return datum_text(text && text[strspn(text, " \t\r\n")] ? text : NULL);
}

static bool fill(struct analysis *analysis, struct table *table, struct error *error) {
    sqlite3_stmt *rows = trace_prepare(
        analysis->trace,
        "SELECT b.program_id, p.origin, b.device_id, b.start_ns, b.duration_ns, b.status, k.names, "
        "b.options, b.log, b.call_id FROM build b LEFT JOIN program p ON p.id = b.program_id "
        "LEFT JOIN (SELECT build_id, group_concat(text, ', ') AS names FROM code "
        "JOIN name ON name.id = name_id GROUP BY build_id) k ON k.build_id = b.id "
        "WHERE coalesce(b.start_ns, 0) <= ?2 AND coalesce(b.start_ns + b.duration_ns, ?1) >= ?1 "
        "ORDER BY b.status IS NOT ?3, b.duration_ns DESC, b.id",
        error);
    if (!rows)
        return false;
    sqlite3_bind_int64(rows, 1, analysis->range.from_ns);
    sqlite3_bind_int64(rows, 2, analysis->range.to_ns);
    sqlite3_bind_int(rows, 3, CL_BUILD_ERROR);
    while (sqlite3_step(rows) == SQLITE_ROW) {
        int64_t status = trace_column_integer(rows, 5), call_id = sqlite3_column_int64(rows, 9);
        struct datum log = text_at(rows, 8);
        TABLE_ADD(table, datum_id(sqlite3_column_int64(rows, 0)), text_at(rows, 1),
                  DEVICE_DATA(analysis, sqlite3_column_int64(rows, 2)),
                  datum_integer(trace_column_integer(rows, 3)),
                  datum_integer(trace_column_integer(rows, 4)), datum_text(status_name(status)),
                  text_at(rows, 6), text_at(rows, 7), log,
                  status == CL_BUILD_ERROR ? log : datum_text(NULL), datum_id(call_id))
            ->place.call_id = call_id;
    }
    return trace_finalize(analysis->trace, rows, error);
}

const struct section builds_section = {
    .name = "builds",
    .title = "Builds",
    .empty = "No program was built.",
    .brief_rows = 10,
    SECTION_COLUMNS(columns),
    .fill = fill,
};
