/* The flame graph, and below it the host's functions and the call sites. */
#include "pages/pages.h"

#include "look/widgets.h"
#include "pages/browser.h"
#include "pages/flame_graph.h"

struct host_page {
    Document *document;
    struct browser *browser;
    GtkWidget *graph, *graph_part;
    GtkDropDown *measure;
};

static void show_graph(struct host_page *page) {
    struct report *report = document_report(page->document);
    if (report)
        flame_graph_show(page->graph, report, gtk_drop_down_get_selected(page->measure));
}

static void on_row(void *context, const struct table *table, const struct table_row *row) {
    struct host_page *page = context;
    struct datum title = row ? row_datum(table, row, "Host function") : (struct datum){0};
    struct datum file = row ? row_datum(table, row, "file") : (struct datum){0};
    flame_graph_mark(page->graph, title.is_known ? title.text : NULL,
                     file.is_known ? file.text : NULL);
}

static void refresh(void *context, struct report *report) {
    struct host_page *page = context;
    bool knows_idle = report->analysis->statistics.budget.neither_ns != UNKNOWN;
    GListModel *choices = gtk_drop_down_get_model(page->measure);
    if (!knows_idle && g_list_model_get_n_items(choices) > FLAME_DEVICE_IDLE)
        gtk_string_list_remove(GTK_STRING_LIST(choices), FLAME_DEVICE_IDLE);
    show_graph(page);
    /* Of the whole run, so that the page keeps its layout when a range is marked. */
    const struct report *whole = page->document->whole_report;
    gtk_widget_set_visible(page->graph_part, !whole || report_table(whole, "host")->rows.count > 0);
    browser_show(page->browser, report);
}

GtkWidget *host_page_new(Document *document) {
    static const struct browser_tab tabs[] = {{"host", "Functions"}, {"sites", "Call Sites"}, {0}};
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(RESOURCE("host_page.ui"));
    struct host_page *page = g_new(struct host_page, 1);
    *page = (struct host_page){document, NULL, flame_graph_new(document), built_root(builder),
                               built(builder, "measure")};
    page->browser =
        browser_new(document, tabs, (struct browser_hooks){.select = on_row, .context = page});
    gtk_scrolled_window_set_child(built(builder, "scroller"), page->graph);
    g_signal_connect_swapped(page->measure, "notify::selected", G_CALLBACK(show_graph), page);
    GtkWidget *root = page_split_new(page->graph_part, browser_widget(page->browser), 340);
    g_object_set_data_full(G_OBJECT(root), "page", page, g_free);
    page_set_actions(root, browser_focus_filter, browser_focus_table, page->browser);
    page_watch_report(root, document, refresh, page);
    return root;
}
