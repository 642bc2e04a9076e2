/* The timeline, with its search bar above and its details pane below. */
#include "pages/pages.h"

#include "analysis/amount.h"
#include "look/widgets.h"
#include "model/format.h"
#include "pages/details_pane.h"
#include "timeline/view.h"

struct timeline_page {
    Document *document;
    TimelineView *view;
    GtkWidget *scrollbar;
    GtkSearchBar *search_bar;
    GtkEditable *entry;
    GtkLabel *result;
    bool is_new_search; /* the next match is looked for from the edge of the view */
};

/* Ids past this are not searched; a recorded trace numbers its names from 1. */
enum { MAX_NAME_ID = 1 << 24 };

static GBytes *match_names(const struct catalog *catalog, const char *text) {
    g_autofree char *needle = g_utf8_casefold(text, -1);
    g_autoptr(GArray) names = g_array_new(false, true, 1);
    g_array_set_size(names, 1);
    for (size_t i = 0; i < catalog->names.count; i++) {
        const struct catalog_name *name = &catalog->names.items[i];
        g_autofree char *valid = g_utf8_make_valid(name->text, -1);
        g_autofree char *folded = g_utf8_casefold(valid, -1);
        if (name->id < 0 || name->id > MAX_NAME_ID || !strstr(folded, needle))
            continue;
        g_array_set_size(names, MAX(names->len, (guint)name->id + 1));
        names->data[name->id] = 1;
    }
    return g_bytes_new(names->data, names->len);
}

/* UNKNOWN until the run's figures are there. */
static int64_t count_matches(const Document *document, GBytes *matches, bool or_failed) {
    if (!document->whole_report)
        return UNKNOWN;
    const struct statistics *statistics = &document->whole_report->analysis->statistics;
    size_t size;
    const uint8_t *names = g_bytes_get_data(matches, &size);
    int64_t count = 0;
    for (size_t i = 0; i < statistics->calls.count; i++) {
        const struct call_statistics *calls = &statistics->calls.items[i];
        bool is_match = (uint64_t)calls->name_id < size && names[calls->name_id];
        amount_add(&count, is_match ? calls->count : or_failed ? calls->failed_count : 0);
    }
    for (size_t i = 0; i < statistics->ranges.count; i++) {
        int64_t name_id = statistics->ranges.items[i].name_id;
        if ((uint64_t)name_id < size && names[name_id])
            amount_add(&count, statistics->ranges.items[i].count);
    }
    for (size_t i = 0; i < document->outline->lanes.count; i++) {
        const struct lane *lane = &document->outline->lanes.items[i];
        if (lane->track.kind == TRACK_NAME && (uint64_t)lane->track.name_id < size &&
            names[lane->track.name_id])
            amount_add(&count, lane->span_count);
    }
    return count;
}

static void update_matches(struct timeline_page *page) {
    const char *text = gtk_editable_get_text(page->entry);
    GBytes *names = text[0] ? match_names(page->document->outline->catalog, text) : NULL;
    bool or_failed = g_ascii_strcasecmp(text, "failed") == 0;
    int64_t count = names ? count_matches(page->document, names, or_failed) : UNKNOWN;
    g_autofree char *result = count == UNKNOWN ? g_strdup("")
                              : count == 0     ? g_strdup("No matches")
                                               : g_strdup_printf("%s %s", units_count(count).text,
                                                             count == 1 ? "match" : "matches");
    gtk_label_set_text(page->result, result);
    timeline_view_set_matches(page->view, names, or_failed);
}

static void on_search(struct timeline_page *page) {
    page->is_new_search = true;
    if (page->document->quick)
        update_matches(page);
}

static void on_next(struct timeline_page *page) {
    timeline_view_find_match(page->view, false, page->is_new_search);
    page->is_new_search = false;
}

static void on_previous(struct timeline_page *page) {
    timeline_view_find_match(page->view, true, page->is_new_search);
    page->is_new_search = false;
}

static void focus_view(void *page) {
    gtk_widget_grab_focus(GTK_WIDGET(((struct timeline_page *)page)->view));
}

static void on_search_mode(struct timeline_page *page) {
    if (!gtk_search_bar_get_search_mode(page->search_bar))
        focus_view(page);
}

static void find(void *context) {
    struct timeline_page *page = context;
    gtk_search_bar_set_search_mode(page->search_bar, true);
    gtk_widget_grab_focus(GTK_WIDGET(page->entry));
    gtk_editable_select_region(page->entry, 0, -1);
}

static void on_by_name(GSimpleAction *action, GVariant *state, struct timeline_page *page) {
    g_simple_action_set_state(action, state);
    timeline_view_set_by_name(page->view, g_variant_get_boolean(state));
}

static void on_show_all(struct timeline_page *page) {
    timeline_view_move(page->view, viewport_of(page->document->outline->range), true);
}

static void on_scroll_changed(GtkWidget *scrollbar, GtkAdjustment *scroll) {
    bool is_needed = gtk_adjustment_get_upper(scroll) > gtk_adjustment_get_page_size(scroll);
    /* This comes during layout, when a widget may not be shown or hidden. */
    gtk_widget_set_opacity(scrollbar, is_needed);
    gtk_widget_set_can_target(scrollbar, is_needed);
}

static void on_changed(GtkWidget *root, unsigned changes) {
    if (changes & (CHANGE_OUTLINE | CHANGE_REPORT))
        update_matches(g_object_get_data(G_OBJECT(root), "page"));
}

static void add_actions(struct timeline_page *page, GtkWidget *root) {
    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
    actions_add(group, "next", NULL, G_CALLBACK(on_next), page);
    actions_add(group, "previous", NULL, G_CALLBACK(on_previous), page);
    actions_add(group, "show-all", NULL, G_CALLBACK(on_show_all), page);
    g_autoptr(GSimpleAction) by_name =
        g_simple_action_new_stateful("by-name", NULL, g_variant_new_boolean(false));
    g_signal_connect(by_name, "change-state", G_CALLBACK(on_by_name), page);
    g_action_map_add_action(G_ACTION_MAP(group), G_ACTION(by_name));
    gtk_widget_insert_action_group(root, "timeline", G_ACTION_GROUP(group));
}

GtkWidget *timeline_page_new(Document *document) {
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(RESOURCE("timeline_page.ui"));
    GtkWidget *root = built_root(builder);
    struct timeline_page *page = g_new(struct timeline_page, 1);
    *page = (struct timeline_page){document,
                                   timeline_view_new(document),
                                   built(builder, "scrollbar"),
                                   built(builder, "search_bar"),
                                   built(builder, "entry"),
                                   built(builder, "result"),
                                   true};
    g_object_set_data_full(G_OBJECT(root), "page", page, g_free);
    gtk_overlay_set_child(built(builder, "overlay"), GTK_WIDGET(page->view));
    gtk_paned_set_end_child(built(builder, "split"), details_pane_new(document));
    gtk_widget_set_margin_top(page->scrollbar, TRACKS_TOP);
    gtk_scrollbar_set_adjustment(GTK_SCROLLBAR(page->scrollbar), page->view->scroll);
    g_signal_connect_object(page->view->scroll, "changed", G_CALLBACK(on_scroll_changed),
                            page->scrollbar, G_CONNECT_SWAPPED);
    /* Until the first frame of its slide, what is typed into the entry would be lost. */
    GtkWidget *revealer = gtk_widget_get_first_child(GTK_WIDGET(page->search_bar));
    if (GTK_IS_REVEALER(revealer))
        gtk_revealer_set_transition_duration(GTK_REVEALER(revealer), 0);
    gtk_search_bar_connect_entry(page->search_bar, page->entry);
    g_object_connect(page->entry, "swapped-signal::changed", on_search, page,
                     "swapped-signal::activate", on_next, page, "swapped-signal::next-match",
                     on_next, page, "swapped-signal::previous-match", on_previous, page, NULL);
    g_signal_connect_swapped(page->search_bar, "notify::search-mode-enabled",
                             G_CALLBACK(on_search_mode), page);
    g_signal_connect_object(document, "changed", G_CALLBACK(on_changed), root, G_CONNECT_SWAPPED);
    add_actions(page, root);
    page_set_actions(root, find, focus_view, page);
    return root;
}
