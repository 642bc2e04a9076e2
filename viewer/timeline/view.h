/* The widget that draws the timeline: an overview, a ruler, and tracks with their headers. */
#pragma once

#include "look/labels.h"
#include "timeline/tracks.h"

enum { HEADER_WIDTH = 232, OVERVIEW_HEIGHT = 42, RULER_HEIGHT = 26 };
enum { TRACKS_TOP = OVERVIEW_HEIGHT + RULER_HEIGHT };

#define CLPROF_TYPE_TIMELINE_VIEW timeline_view_get_type()
G_DECLARE_FINAL_TYPE(TimelineView, timeline_view, CLPROF, TIMELINE_VIEW, GtkWidget)

/* The fields are for the files of this folder. */
struct _TimelineView {
    GtkWidget parent;
    Document *document;
    struct tracks tracks;
    struct tiles *tiles;
    struct labels labels;
    GtkAdjustment *scroll;
    bool by_name;
    int full_height; /* which the rows were fitted to */

    struct viewport viewport, target; /* what shows, and where it glides to */
    struct time_range run;            /* as it was when the viewport was last set */
    bool has_opened;                  /* on the steps, or for want of them where it was */
    TimelineView *twin;               /* keeps the same scale; or NULL */
    double twin_offset_ns;            /* the twin's time, less this view's */
    guint glide;
    int64_t glide_us;
    bool is_whole; /* the last frame had all its tiles */

    uint64_t cursor_key; /* the row that the keyboard acts on */
    uint64_t hover_key;  /* the row whose header is under the pointer */
    struct span hover;   /* its id is 0 if there is none */
    GBytes *matches;     /* as in a span_filter; NULL while nothing is searched */
    bool matches_failed;
    bool is_measuring; /* a drag is marking `measured` */
    struct time_range measured;
};

/* The document must have its outline, and must be closed before the view goes. */
TimelineView *timeline_view_new(Document *document);

void timeline_view_set_by_name(TimelineView *view, bool by_name);

/* Fades all but the matches, and gives the commands among them a row. Takes `names`, which may be
 * NULL. */
void timeline_view_set_matches(TimelineView *view, GBytes *names, bool or_failed);

/* Selects the next or the previous match. It looks from the selection if `from_ns` is UNKNOWN. */
void timeline_view_find_match(TimelineView *view, bool is_backwards, int64_t from_ns);

void timeline_view_move(TimelineView *view, struct viewport viewport, bool glides);

/* Zooms to the selection, or else to the range, or else to the whole run. */
void timeline_view_fit(TimelineView *view);

/* To one typical step of the main loop, which must exist. */
void timeline_view_show_step(TimelineView *view);

/* Likewise, or from there to all of its steps. If there is no loop, it says so. */
void timeline_view_toggle_step(TimelineView *view);

/* From now on both move together, with `other` that much later. They share the window's height. */
void timeline_view_link(TimelineView *view, TimelineView *other, double offset_ns);

/* Call after changing the tracks' layout. */
void timeline_view_rows_changed(TimelineView *view);

/* Puts the keyboard's cursor on a row that shows, and scrolls to it. */
void timeline_view_set_cursor(TimelineView *view, const struct row *row);

/* Geometry, in the widget's logical pixels. */
int timeline_view_lanes_width(TimelineView *view);
int timeline_view_scrolling_top(TimelineView *view); /* below the pinned rows */
double timeline_view_share_at(TimelineView *view, double x);
double timeline_view_x_of(TimelineView *view, int64_t time_ns); /* may be a little off screen */
int timeline_view_row_top(TimelineView *view, const struct row *row);
int timeline_view_lane_middle(TimelineView *view, const struct row *row, int lane);
const struct row *timeline_view_row_at(TimelineView *view, double y); /* or NULL */
