/* The figures of `clprof report` for the whole run or a stretch of it, with every section's table.
 */
#pragma once

#include "analysis/section.h"

#include <glib.h>

struct report {
    struct analysis *analysis; /* only its catalog and statistics may be used */
    GPtrArray *tables;
};

struct report *report_load(struct trace *trace, struct time_range range,
                           const struct progress *progress, struct error *error);

struct report *report_ref(struct report *report);
void report_unref(struct report *report); /* accepts NULL */

/* The section must exist. */
const struct table *report_table(const struct report *report, const char *section_name);

/* A row's datum in the column with this key or title; not known if there is no such column. */
struct datum row_datum(const struct table *table, const struct table_row *row, const char *column);

/* The same as text for people, for the caller to g_free. */
char *row_text(const struct table *table, const struct table_row *row, const char *column);
