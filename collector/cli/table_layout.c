#include "cli/table_layout.h"

#include "cli/terminal.h"

#include <stdlib.h>

/* Text is cut to the first width before a column gives way to it, and never below the second. */
enum { COMFORTABLE_TEXT = 22, NARROWEST_TEXT = 8, BAR_WIDTH = 24 };

struct layout {
    const struct table *table;
    struct column_layout *columns;
    int *full_widths;
    int room;
};

static int smaller(int a, int b) {
    return a < b ? a : b;
}

/* 0 if none of the rows has a value. */
static int measure(const struct table *table, size_t column, size_t rows) {
    struct buffer text = {0};
    int widest = 0;
    for (size_t row = 0; row < rows; row++) {
        const struct datum *datum = &table->rows.items[row].data[column];
        text.size = 0;
        datum_format(&table->columns[column], datum, &text);
        int width = datum->is_known ? terminal_width(buffer_text(&text)) : 0;
        widest = width > widest ? width : widest;
    }
    buffer_free(&text);
    if (widest && table->columns[column].type == COLUMN_BAR)
        return BAR_WIDTH;
    int title_width = terminal_width(table->columns[column].title);
    return widest && title_width > widest ? title_width : widest;
}

static void classify(struct layout *layout, size_t index, const struct layout_limits *limits) {
    const struct table *table = layout->table;
    const struct column *column = &table->columns[index];
    if (!column->title || column->optional > limits->most_optional)
        return;
    int width = measure(table, index, limits->rows);
    layout->full_widths[index] = width;
    layout->columns[index] = (struct column_layout){
        .placement = width == 0                         ? PLACEMENT_NONE
                     : column->type == COLUMN_PARAGRAPH ? PLACEMENT_PARAGRAPH
                     : column->is_context && table_column_is_uniform(table, index)
                         ? PLACEMENT_TITLE
                         : PLACEMENT_NO_ROOM,
        .width = column_is_text(column) ? smaller(width, COMFORTABLE_TEXT) : width,
    };
}

static bool is_candidate(const struct layout *layout, size_t index, int optional) {
    return layout->columns[index].placement == PLACEMENT_NO_ROOM &&
           layout->table->columns[index].optional == optional;
}

/* Columns that are equally optional come or go together. */
static void admit(struct layout *layout, int optional) {
    int needed = 0;
    for (size_t i = 0; i < layout->table->column_count; i++)
        needed += is_candidate(layout, i, optional) ? layout->columns[i].width + LAYOUT_GAP : 0;
    if (optional > 0 && needed > layout->room)
        return;
    layout->room -= needed;
    for (size_t i = 0; i < layout->table->column_count; i++)
        if (is_candidate(layout, i, optional))
            layout->columns[i].placement = PLACEMENT_COLUMN;
}

/* Takes from the widest text, and then whole columns from the right, until the rest fits. */
static void squeeze(struct layout *layout) {
    while (layout->room < 0) {
        struct column_layout *widest = NULL, *last = NULL;
        for (size_t i = 0; i < layout->table->column_count; i++) {
            struct column_layout *column = &layout->columns[i];
            if (column->placement != PLACEMENT_COLUMN)
                continue;
            last = column;
            if (column_is_text(&layout->table->columns[i]) &&
                column->width > (widest ? widest->width : NARROWEST_TEXT))
                widest = column;
        }
        if (widest) {
            widest->width--;
            layout->room++;
        } else if (last) {
            last->placement = PLACEMENT_NO_ROOM;
            layout->room += last->width + LAYOUT_GAP;
        } else {
            return;
        }
    }
}

static void widen(struct layout *layout, size_t index, int width) {
    struct column_layout *column = &layout->columns[index];
    int extra = smaller(width - column->width, layout->room);
    if (column->placement == PLACEMENT_COLUMN && extra > 0) {
        column->width += extra;
        layout->room -= extra;
    }
}

/* The text that was cut comes first, from the left. */
static void spend_spare_room(struct layout *layout, const struct layout_limits *limits) {
    const struct table *table = layout->table;
    for (size_t i = 0; i < table->column_count; i++)
        widen(layout, i, layout->full_widths[i]);
    bool is_first = true;
    for (size_t i = 0; i < table->column_count; i++) {
        if (is_first || !column_is_text(&table->columns[i]))
            widen(layout, i, is_first ? limits->first_width : limits->number_width);
        is_first &= layout->columns[i].placement != PLACEMENT_COLUMN;
    }
}

struct column_layout *table_layout(const struct table *table, const struct layout_limits *limits) {
    struct layout layout = {
        .table = table,
        .columns = alloc_zeroed(table->column_count, sizeof *layout.columns),
        .full_widths = alloc_zeroed(table->column_count, sizeof *layout.full_widths),
        .room = limits->width - LAYOUT_INDENT + LAYOUT_GAP,
    };
    int most_optional = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        classify(&layout, i, limits);
        if (table->columns[i].optional > most_optional)
            most_optional = table->columns[i].optional;
    }
    for (int optional = 0; optional <= most_optional; optional++)
        admit(&layout, optional);
    squeeze(&layout);
    spend_spare_room(&layout, limits);
    free(layout.full_widths);
    return layout.columns;
}
