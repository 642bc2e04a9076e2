#include "timeline/view.h"

#include "model/format.h"
#include "timeline/input.h"
#include "timeline/paint.h"

#include <adwaita.h>
#include <math.h>

G_DEFINE_FINAL_TYPE(TimelineView, timeline_view, GTK_TYPE_WIDGET) // NOLINT

int timeline_view_lanes_width(TimelineView *view) {
    return MAX(gtk_widget_get_width(GTK_WIDGET(view)) - HEADER_WIDTH, 1);
}

int timeline_view_scrolling_top(TimelineView *view) {
    int room = MAX(gtk_widget_get_height(GTK_WIDGET(view)) - TRACKS_TOP, 0);
    return TRACKS_TOP + MIN(view->tracks.pinned_height, room * 2 / 3);
}

double timeline_view_share_at(TimelineView *view, double x) {
    return (x - HEADER_WIDTH) / timeline_view_lanes_width(view);
}

double timeline_view_x_of(TimelineView *view, int64_t time_ns) {
    double share = viewport_share(view->viewport, (double)time_ns);
    return HEADER_WIDTH + CLAMP(share, -1, 2) * timeline_view_lanes_width(view);
}

int timeline_view_row_top(TimelineView *view, const struct row *row) {
    if (row->is_pinned)
        return TRACKS_TOP + row->y;
    return timeline_view_scrolling_top(view) + row->y - (int)gtk_adjustment_get_value(view->scroll);
}

int timeline_view_lane_middle(TimelineView *view, const struct row *row, int lane) {
    const struct row *shown = row->shown_as;
    int top = timeline_view_row_top(view, shown);
    if (shown->is_collapsed || shown->type != ROW_SPANS)
        return top + shown->height / 2;
    return top + ROW_PADDING + lane * view->tracks.lane_height + view->tracks.lane_height / 2;
}

const struct row *timeline_view_row_at(TimelineView *view, double y) {
    bool is_pinned = y < timeline_view_scrolling_top(view);
    for (size_t i = 0; y >= TRACKS_TOP && i < view->tracks.shown.count; i++) {
        const struct row *row = view->tracks.shown.items[i];
        if (row->is_pinned == is_pinned && y < timeline_view_row_top(view, row) + row->height)
            return row;
    }
    return NULL;
}

void timeline_view_rows_changed(TimelineView *view) {
    int room = MAX(gtk_widget_get_height(GTK_WIDGET(view)) - timeline_view_scrolling_top(view), 1);
    gtk_adjustment_configure(view->scroll, gtk_adjustment_get_value(view->scroll), 0,
                             MAX(view->tracks.scrolling_height, room), 2 * view->tracks.lane_height,
                             room, room);
    gtk_widget_queue_draw(GTK_WIDGET(view));
}

void timeline_view_set_cursor(TimelineView *view, const struct row *row) {
    view->cursor_key = row->key;
    if (!row->is_pinned)
        gtk_adjustment_clamp_page(view->scroll, row->y, row->y + row->height);
    gtk_accessible_update_property(GTK_ACCESSIBLE(view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   row->title, -1);
    gtk_widget_queue_draw(GTK_WIDGET(view));
}

static gboolean glide(GtkWidget *widget, GdkFrameClock *clock, void *context G_GNUC_UNUSED) {
    const double time_constant_us = 35000;
    TimelineView *view = CLPROF_TIMELINE_VIEW(widget);
    int64_t now_us = gdk_frame_clock_get_frame_time(clock);
    double left = exp((double)-MAX(now_us - view->glide_us, 0) / time_constant_us);
    double from_off_ns = (view->viewport.from_ns - view->target.from_ns) * left;
    double to_off_ns = (view->viewport.to_ns - view->target.to_ns) * left;
    double pixel_ns = viewport_length(view->target) / timeline_view_lanes_width(view);
    view->glide_us = now_us;
    view->viewport =
        (struct viewport){view->target.from_ns + from_off_ns, view->target.to_ns + to_off_ns};
    gtk_widget_queue_draw(widget);
    if (fmax(fabs(from_off_ns), fabs(to_off_ns)) > pixel_ns)
        return G_SOURCE_CONTINUE;
    view->viewport = view->target;
    view->glide = 0;
    return G_SOURCE_REMOVE;
}

static void set_target(TimelineView *view, struct viewport viewport, bool glides) {
    GtkWidget *widget = GTK_WIDGET(view);
    view->run = view->document->outline->range;
    view->target = viewport;
    view->hover.id = 0;
    if (!glides || !gtk_widget_get_mapped(widget) || !adw_get_enable_animations(widget)) {
        view->viewport = view->target;
    } else if (!view->glide) {
        view->glide_us = g_get_monotonic_time();
        view->glide = gtk_widget_add_tick_callback(widget, glide, NULL, NULL);
    }
    gtk_widget_queue_draw(widget);
}

void timeline_view_move(TimelineView *view, struct viewport viewport, bool glides) {
    struct time_range bounds = view->document->outline->range;
    double offset_ns = view->twin_offset_ns;
    if (view->twin) {
        struct time_range other = view->twin->document->outline->range;
        bounds.from_ns = MIN(bounds.from_ns, other.from_ns - (int64_t)offset_ns);
        bounds.to_ns = MAX(bounds.to_ns, other.to_ns - (int64_t)offset_ns);
    }
    viewport = viewport_clamp(viewport, bounds);
    set_target(view, viewport, glides);
    if (view->twin)
        set_target(view->twin,
                   (struct viewport){viewport.from_ns + offset_ns, viewport.to_ns + offset_ns},
                   glides);
}

static void rebuild(TimelineView *view) {
    tracks_build(&view->tracks, view->document, view->by_name, view->matches);
    tracks_fit(&view->tracks, view->full_height - TRACKS_TOP);
    timeline_view_rows_changed(view);
}

void timeline_view_link(TimelineView *view, TimelineView *other, double offset_ns) {
    g_set_weak_pointer(&view->twin, other);
    g_set_weak_pointer(&other->twin, view);
    view->twin_offset_ns = offset_ns;
    other->twin_offset_ns = -offset_ns;
    view->has_opened = other->has_opened = true;
    view->tracks.has_little_room = other->tracks.has_little_room = true;
    rebuild(view);
    rebuild(other);
}

static struct viewport viewport_of_loop(const struct loop_statistics *loop) {
    return viewport_around((struct time_range){loop->from_ns, loop->to_ns}, 0.98);
}

/* With room for the twin's step too, which starts at the same place. */
static struct viewport viewport_of_step(TimelineView *view, const struct loop_statistics *loop) {
    const struct loop_statistics *other =
        view->twin ? report_main_loop(view->twin->document->whole_report) : NULL;
    int64_t length_ns = MAX(loop->typical_to_ns - loop->typical_from_ns,
                            other ? other->typical_to_ns - other->typical_from_ns : 1);
    return viewport_around(
        (struct time_range){loop->typical_from_ns, loop->typical_from_ns + length_ns}, 0.9);
}

void timeline_view_show_step(TimelineView *view) {
    timeline_view_move(view, viewport_of_step(view, report_main_loop(view->document->whole_report)),
                       false);
}

void timeline_view_toggle_step(TimelineView *view) {
    const struct loop_statistics *loop = report_main_loop(view->document->whole_report);
    if (!loop) {
        gtk_widget_activate_action(GTK_WIDGET(view), "win.toast", "s",
                                   "No steps repeat in this run");
        return;
    }
    struct viewport step = viewport_of_step(view, loop);
    double miss_ns =
        fabs(view->target.from_ns - step.from_ns) + fabs(view->target.to_ns - step.to_ns);
    timeline_view_move(view, miss_ns < viewport_length(step) / 5 ? viewport_of_loop(loop) : step,
                       false);
}

/* Start-up is often most of a run. A view that the user has moved is left alone. */
static void open_on_steps(TimelineView *view) {
    const Document *document = view->document;
    if (view->has_opened || !document->whole_report)
        return;
    view->has_opened = true;
    const struct table *verdict = report_table(document->whole_report, "verdict");
    const struct loop_statistics *loop = report_main_loop(document->whole_report);
    if (loop && row_datum(verdict, verdict->rows.items, "steady").integer &&
        !document->outline->is_live && !document->selection && !document->has_range &&
        viewport_length(view->target) >= viewport_length(viewport_of(view->run)))
        timeline_view_move(view, viewport_of_loop(loop), false);
}

static struct time_range range_of(const struct span *span) {
    return (struct time_range){span->start_ns, span->end_ns};
}

void timeline_view_fit(TimelineView *view) {
    const Document *document = view->document;
    if (document->selection)
        timeline_view_move(
            view, viewport_around(range_of(&selection_subject(document->selection)->span), 0.6),
            true);
    else if (document->has_range)
        timeline_view_move(view, viewport_around(document->range, 0.9), true);
    else
        timeline_view_move(view, viewport_of(document->outline->range), true);
}

/* A view of all of a growing run goes on showing all of it, and one at its end moves with it. */
static void follow(TimelineView *view) {
    struct viewport old = viewport_of(view->run), viewport = view->target;
    struct time_range run = view->document->outline->range;
    double slack_ns = viewport_length(viewport) / 500;
    if (viewport.to_ns >= old.to_ns - slack_ns) {
        bool shows_all = viewport.from_ns <= old.from_ns + slack_ns;
        viewport.from_ns =
            shows_all ? (double)run.from_ns : (double)run.to_ns - viewport_length(viewport);
        viewport.to_ns = (double)run.to_ns;
    }
    timeline_view_move(view, viewport, true);
}

static void show_selection(TimelineView *view, unsigned changes) {
    enum { LEAST_MATCH_PIXELS = 3 };
    const struct located *subject = selection_subject(view->document->selection);
    struct time_range range = range_of(&subject->span);
    int lane;
    const struct row *row = tracks_find(&view->tracks, subject, &lane);
    if (row && changes & (CHANGE_REVEAL | CHANGE_PLACE)) {
        tracks_expand_to(&view->tracks, row, lane);
        timeline_view_rows_changed(view);
    }
    if (row)
        timeline_view_set_cursor(view, row->shown_as);
    double from = viewport_share(view->target, (double)range.from_ns);
    double to = viewport_share(view->target, (double)range.to_ns);
    if (changes & CHANGE_PLACE)
        timeline_view_move(view, viewport_around(range, 0.25), false);
    else if (changes & CHANGE_MATCH &&
             (to - from) * timeline_view_lanes_width(view) < LEAST_MATCH_PIXELS &&
             range.to_ns > range.from_ns)
        timeline_view_move(view, viewport_around(range, 0.05), true);
    else if (changes & CHANGE_REVEAL && (to < 0.02 || from > 0.98))
        timeline_view_move(
            view, viewport_pan(view->target, from - fmax(0.5 - (to - from) / 2, 0.1)), true);
    g_autofree char *name =
        format_line(catalog_name(view->document->outline->catalog, subject->span.name_id));
    g_autofree char *spoken =
        g_strdup_printf("%s, %s at %s", name, format_duration(span_length_ns(&subject->span)).text,
                        format_duration(range.from_ns).text);
    gtk_accessible_update_property(GTK_ACCESSIBLE(view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   spoken, -1);
}

static void on_changed(TimelineView *view, unsigned changes) {
    const Document *document = view->document;
    if (changes & CHANGE_OUTLINE && !document->outline->is_live)
        tiles_forget(view->tiles);
    if (changes & (CHANGE_OUTLINE | CHANGE_MEMORY))
        rebuild(view);
    if (changes & CHANGE_OUTLINE)
        follow(view);
    if (changes & CHANGE_REPORT)
        open_on_steps(view);
    if (changes & CHANGE_SELECTION && document->selection)
        show_selection(view, changes);
    if (changes & CHANGE_PLACE && document->place.has_time)
        timeline_view_move(
            view,
            viewport_around((struct time_range){document->place.from_ns, document->place.to_ns},
                            0.5),
            false);
    gtk_widget_queue_draw(GTK_WIDGET(view));
}

void timeline_view_set_by_name(TimelineView *view, bool by_name) {
    view->by_name = by_name;
    rebuild(view);
    if (view->document->selection)
        show_selection(view, 0);
}

void timeline_view_set_matches(TimelineView *view, GBytes *names, bool or_failed) {
    g_bytes_unref(view->matches);
    view->matches = names;
    view->matches_failed = or_failed;
    rebuild(view);
}

void timeline_view_find_match(TimelineView *view, bool is_backwards, int64_t from_ns) {
    if (!view->matches)
        return;
    size_t name_count;
    const uint8_t *names = g_bytes_get_data(view->matches, &name_count);
    const lane_array *all = &view->document->outline->lanes;
    GArray *lanes = g_array_new(false, false, sizeof(struct lane));
    /* A command is quickest found by its name's lanes, whichever rows show. */
    for (const struct lane *lane = all->items; lane < all->items + all->count; lane++)
        if (lane->track.kind == TRACK_THREAD || lane->track.kind == TRACK_RANGE ||
            (lane->track.kind == TRACK_NAME && (uint64_t)lane->track.name_id < name_count &&
             names[lane->track.name_id]))
            g_array_append_val(lanes, *lane);
    document_seek(view->document,
                  (struct seek){.lanes = lanes,
                                .names = g_bytes_ref(view->matches),
                                .or_failed = view->matches_failed,
                                .is_backwards = is_backwards,
                                .wraps = true,
                                .is_match = true,
                                .from_selection = from_ns == UNKNOWN,
                                .time_ns = from_ns != UNKNOWN ? from_ns
                                                              : (int64_t)viewport_time(
                                                                    view->target, is_backwards)});
}

TimelineView *timeline_view_new(Document *document) {
    TimelineView *view = g_object_new(CLPROF_TYPE_TIMELINE_VIEW, "focusable", true, "hexpand", true,
                                      "vexpand", true, "overflow", GTK_OVERFLOW_HIDDEN, NULL);
    view->document = g_object_ref(document);
    view->tiles = tiles_new(document, GTK_WIDGET(view));
    g_signal_connect_object(document, "changed", G_CALLBACK(on_changed), view, G_CONNECT_SWAPPED);
    gtk_accessible_update_property(GTK_ACCESSIBLE(view), GTK_ACCESSIBLE_PROPERTY_LABEL, "Timeline",
                                   -1);
    rebuild(view);
    timeline_view_move(view, viewport_of(document->outline->range), false);
    open_on_steps(view);
    input_attach(view);
    return view;
}

static void snapshot(GtkWidget *widget, GtkSnapshot *out) {
    TimelineView *view = CLPROF_TIMELINE_VIEW(widget);
    paint_timeline(view, out);
    view->is_whole = tiles_end_frame(view->tiles);
}

static void size_allocate(GtkWidget *widget, int width G_GNUC_UNUSED, int height,
                          int baseline G_GNUC_UNUSED) {
    TimelineView *view = CLPROF_TIMELINE_VIEW(widget);
    /* When a click opens the details below, the rows must stay under the pointer. */
    if (!view->full_height || (!view->document->selection && !view->document->has_range)) {
        view->full_height = height;
        tracks_fit(&view->tracks, height - TRACKS_TOP);
    }
    bool has_shrunk =
        height - timeline_view_scrolling_top(view) < gtk_adjustment_get_page_size(view->scroll);
    timeline_view_rows_changed(view);
    int cursor = tracks_shown_index(&view->tracks, view->cursor_key);
    if (has_shrunk && view->document->selection && cursor >= 0)
        timeline_view_set_cursor(view, view->tracks.shown.items[cursor]);
}

static void finalize(GObject *object) {
    TimelineView *view = CLPROF_TIMELINE_VIEW(object);
    g_clear_weak_pointer(&view->twin);
    tiles_free(view->tiles);
    tracks_clear(&view->tracks);
    labels_clear(&view->labels);
    g_bytes_unref(view->matches);
    g_object_unref(view->scroll);
    g_object_unref(view->document);
    G_OBJECT_CLASS(timeline_view_parent_class)->finalize(object);
}

static void timeline_view_class_init(TimelineViewClass *class) {
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);
    G_OBJECT_CLASS(class)->finalize = finalize;
    widget_class->snapshot = snapshot;
    widget_class->size_allocate = size_allocate;
    gtk_widget_class_set_css_name(widget_class, "timeline");
    gtk_widget_class_set_accessible_role(widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
}

static void timeline_view_init(TimelineView *view) {
    tracks_init(&view->tracks);
    labels_init(&view->labels, GTK_WIDGET(view));
    view->scroll = g_object_ref_sink(gtk_adjustment_new(0, 0, 0, 0, 0, 0));
    g_signal_connect_object(view->scroll, "value-changed", G_CALLBACK(gtk_widget_queue_draw), view,
                            G_CONNECT_SWAPPED);
    gtk_widget_set_size_request(GTK_WIDGET(view), HEADER_WIDTH + 200, TRACKS_TOP + 60);
}
