/* A table as text for people. */
#pragma once

#include "analysis/table.h"
#include "cli/terminal.h"

enum table_detail {
    /* The main columns alone, with no title or notes. */
    DETAIL_GLANCE,
    /* The columns that fit, and the start of long paragraphs. */
    DETAIL_BRIEF,
    /* Everything: what does not fit goes on a line under its row. */
    DETAIL_FULL,
};

/* Shows the first `most_rows` rows. Returns false if that or the width left something out. */
bool table_append_text(const struct table *table, const struct terminal *terminal,
                       enum table_detail detail, size_t most_rows, struct buffer *out);
