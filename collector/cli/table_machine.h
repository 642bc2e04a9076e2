/* A table for scripts: the columns that have a key, in nanoseconds and bytes, in any locale. */
#pragma once

#include "analysis/table.h"

/* A line of keys, then a line for each row. What is not known is empty. */
void table_append_csv(const struct table *table, struct buffer *out);

/* An array of objects, one to a line. What is not known is null. */
void table_append_json(const struct table *table, struct buffer *out);
