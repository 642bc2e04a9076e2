#include "analysis/sites.h"

#include "base/text.h"

static void append_column(sqlite3_stmt *row, int column, bool is_path, struct buffer *out) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    if (text && is_path && strrchr(text, '/'))
        text = strrchr(text, '/') + 1;
    if (text)
        text_append_printable(out, text, strlen(text), false);
}

bool site_append(struct trace *trace, int64_t site_id, struct buffer *out, struct error *error) {
    enum { FUNCTION, FILE_PATH, LINE, MODULE, OFFSET };
    if (site_id == 0)
        return true;
    sqlite3_stmt *row = trace_prepare(
        trace, "SELECT function, file, line, module, offset FROM site WHERE id = ?", error);
    if (!row)
        return false;
    sqlite3_bind_int64(row, 1, site_id);
    if (sqlite3_step(row) == SQLITE_ROW) {
        bool has_function = sqlite3_column_type(row, FUNCTION) != SQLITE_NULL;
        bool has_line = sqlite3_column_type(row, FILE_PATH) != SQLITE_NULL;
        append_column(row, FUNCTION, false, out);
        buffer_append_text(out, has_function ? " (" : "");
        append_column(row, has_line ? FILE_PATH : MODULE, true, out);
        if (has_line)
            buffer_format(out, ":%lld", sqlite3_column_int64(row, LINE));
        else if (!has_function)
            buffer_format(out, "+0x%llx", sqlite3_column_int64(row, OFFSET));
        buffer_append_text(out, has_function ? ")" : "");
    }
    return trace_finalize(trace, row, error);
}
