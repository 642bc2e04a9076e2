/* Decides which columns of a table a terminal has room for, and how wide each is. */
#pragma once

#include "analysis/table.h"

enum { LAYOUT_INDENT = 2, LAYOUT_GAP = 2 };

enum placement {
    PLACEMENT_NONE,  /* not for people, empty, or not asked for */
    PLACEMENT_TITLE, /* the same in every row, so said once */
    PLACEMENT_COLUMN,
    PLACEMENT_NO_ROOM,
    PLACEMENT_PARAGRAPH, /* under its row */
};

struct column_layout {
    enum placement placement;
    int width;
};

struct layout_limits {
    int width;
    size_t rows;       /* only the first so many are shown */
    int most_optional; /* columns that are more optional are not wanted */
    /* So that several tables line up: the least widths of the first column and of numbers, if there
     * is room. */
    int first_width, number_width;
};

/* Returns one for each column, for the caller to free. */
struct column_layout *table_layout(const struct table *table, const struct layout_limits *limits);
