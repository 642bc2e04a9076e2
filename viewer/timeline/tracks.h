/* The timeline's rows: which there are, in what order, and where each stands. */
#pragma once

#include "look/palette.h"
#include "timeline/tiles.h"

enum { ROW_PADDING = 4, GROUP_HEIGHT = 28 };
enum {
    LEAST_LANE_HEIGHT = 24,
    MOST_LANE_HEIGHT = 40,
    LEAST_GRAPH_HEIGHT = 34,
    MOST_GRAPH_HEIGHT = 96
};

enum row_type { ROW_GROUP, ROW_SPANS, ROW_RATE, ROW_MEMORY, ROW_SAMPLES };

struct row {
    enum row_type type;
    uint64_t key; /* the same for the same track of a growing trace */
    int depth;
    char *title, *note;        /* printable; the note may be NULL */
    struct strip all;          /* what a graph sums, and what shows when the row is collapsed */
    ARRAY(struct strip) lanes; /* of ROW_SPANS */
    struct graph_scale {
        palette_color color;
        double whole;                  /* the rate that is 100%; 0 for a rate in GB/s */
        bool skips_gaps;               /* the rate is not known between spans, rather than 0 */
        bool plots_busy;               /* the share of the time in spans, in place of their rate */
    } graph;                           /* of ROW_RATE */
    const struct memory_graph *memory; /* of ROW_MEMORY; the document's */
    bool starts_collapsed, starts_pinned;

    /* Set by tracks_lay_out. A row in a collapsed group stands for nothing of its own: `shown_as`
     * is then that group. `y` counts from the top of the pinned or of the scrolling part. */
    bool is_collapsed, is_pinned;
    const struct row *shown_as;
    int y, height;
};

struct tracks {
    ARRAY(struct row) rows;    /* a group comes before its members */
    ARRAY(struct row *) shown; /* from top to bottom, so the pinned ones first */
    bool has_little_room;      /* so that fewer threads start open */
    int pinned_height, scrolling_height, lane_height, graph_height;
    struct strip all_calls, all_commands;
    struct map lane_rows; /* lane id -> its row and place in it */
    struct map choices;   /* row key -> what the user did to it */
};

void tracks_init(struct tracks *tracks);
void tracks_clear(struct tracks *tracks);

/* Makes the rows anew and lays them out. With `by_name`, a device has a row for each kernel or
 * other command, and not for each queue. `matches` is NULL, or as in a span_filter: the commands
 * that it has then get a row at the top. */
void tracks_build(struct tracks *tracks, const Document *document, bool by_name, GBytes *matches);

/* Makes lanes and graphs as high as they can be, within their limits, for all rows to fit. */
void tracks_fit(struct tracks *tracks, int height);

bool row_can_collapse(const struct row *row);
void tracks_set_collapsed(struct tracks *tracks, const struct row *row, bool is_collapsed);
void tracks_set_pinned(struct tracks *tracks, const struct row *row, bool is_pinned);

/* Opens the groups around the row, and for any but its first lane the row too. */
void tracks_expand_to(struct tracks *tracks, const struct row *row, int lane);

/* The row that holds the span, or NULL; `*lane` is its index in the row. */
const struct row *tracks_find(const struct tracks *tracks, const struct located *located,
                              int *lane);

/* The index in `shown` of the row with this key, or -1. */
int tracks_shown_index(const struct tracks *tracks, uint64_t key);
