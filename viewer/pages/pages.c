#include "pages/pages.h"

#include "look/widgets.h"

void page_set_actions(GtkWidget *page, void (*find)(void *context), void (*focus)(void *context),
                      void *context) {
    g_autoptr(GSimpleActionGroup) group = g_simple_action_group_new();
    actions_add(group, "find", NULL, G_CALLBACK(find), context);
    if (focus)
        actions_add(group, "focus", NULL, G_CALLBACK(focus), context);
    gtk_widget_insert_action_group(page, "page", G_ACTION_GROUP(group));
}

struct watch {
    GtkWidget *page;
    Document *document;
    struct report *shown;
    void (*refresh)(void *context, struct report *report);
    void *context;
};

static void update(struct watch *watch) {
    struct report *report = document_report(watch->document), *old = watch->shown;
    if (!report || report == old || !gtk_widget_get_mapped(watch->page))
        return;
    watch->shown = report_ref(report);
    watch->refresh(watch->context, report);
    report_unref(old);
}

static void free_watch(void *data) {
    struct watch *watch = data;
    g_signal_handlers_disconnect_by_data(watch->document, watch);
    g_object_unref(watch->document);
    report_unref(watch->shown);
    g_free(watch);
}

void page_watch_report(GtkWidget *page, Document *document,
                       void (*refresh)(void *context, struct report *report), void *context) {
    struct watch *watch = g_new(struct watch, 1);
    *watch = (struct watch){page, g_object_ref(document), NULL, refresh, context};
    g_object_set_data_full(G_OBJECT(page), "watch", watch, free_watch);
    g_signal_connect_swapped(document, "changed", G_CALLBACK(update), watch);
    g_signal_connect_data(page, "map", G_CALLBACK(update), watch, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
}

GtkWidget *page_split_new(GtkWidget *top, GtkWidget *bottom, int position) {
    return g_object_new(GTK_TYPE_PANED, "orientation", GTK_ORIENTATION_VERTICAL, "start-child", top,
                        "end-child", bottom, "position", position, "shrink-start-child", false,
                        "shrink-end-child", false, NULL);
}
