/* The viewer, with a way to ask what it shows: each line on standard input is answered with one
 * line of JSON. It only looks; the tests send their keys and clicks through the X server. */
#include "application.h"
#include "base/text.h"
#include "timeline/view.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static struct buffer out;
static GThread *main_thread;

/* Fails the test if any connection runs a statement on the thread that draws. Statements wait
 * while the file in HOLD_QUERIES exists, so that a test can look at work that is under way. */
static int check_thread(unsigned event G_GNUC_UNUSED, void *context G_GNUC_UNUSED,
                        void *statement G_GNUC_UNUSED, void *sql) {
    if (g_thread_self() == main_thread)
        g_error("a query ran on the UI thread: %s", (const char *)sql);
    for (const char *hold = g_getenv("HOLD_QUERIES"); hold && access(hold, F_OK) == 0;)
        g_usleep(5000);
    return 0;
}

static int watch_connection(sqlite3 *database) {
    return sqlite3_trace_v2(database, SQLITE_TRACE_STMT, check_thread, NULL);
}

static void put_text(const char *key, const char *text) {
    buffer_format(&out, "\"%s\":", key);
    text_append_json(&out, text ? text : "", text ? strlen(text) : 0);
    buffer_append_byte(&out, ',');
}

static void put_number(const char *key, double number) {
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    buffer_format(&out, "\"%s\":%s,", key, g_ascii_dtostr(text, sizeof text, number));
}

/* Closes an object or an array, over the comma after its last member. */
static void close_with(char bracket) {
    out.size -= out.data[out.size - 1] == ',';
    buffer_format(&out, "%c,", bracket);
}

static void put_timeline(TimelineView *view) {
    put_number("from_ns", view->viewport.from_ns);
    put_number("to_ns", view->viewport.to_ns);
    put_number("is_still", !view->glide && view->is_whole);
    put_number("header_width", HEADER_WIDTH);
    put_number("overview_height", OVERVIEW_HEIGHT);
    buffer_append_text(&out, "\"rows\":[");
    for (size_t i = 0; i < view->tracks.shown.count; i++) {
        const struct row *row = view->tracks.shown.items[i];
        buffer_append_byte(&out, '{');
        put_text("title", row->title);
        put_number("top", timeline_view_row_top(view, row));
        put_number("height", row->height);
        put_number("is_pinned", row->is_pinned);
        put_number("has_cursor", row->key == view->cursor_key);
        buffer_append_text(&out, "\"lanes\":[");
        for (size_t lane = 0; lane < (row->is_collapsed ? 1 : MAX(row->lanes.count, 1)); lane++)
            buffer_format(&out, "%d,", timeline_view_lane_middle(view, row, (int)lane));
        close_with(']');
        close_with('}');
    }
    close_with(']');
}

static char *text_of(GtkWidget *widget) {
    if (GTK_IS_LABEL(widget))
        return g_strdup(gtk_label_get_text(GTK_LABEL(widget)));
    if (GTK_IS_TEXT(widget))
        return g_strdup(gtk_editable_get_text(GTK_EDITABLE(widget)));
    if (!GTK_IS_TEXT_VIEW(widget))
        return NULL;
    char *text;
    g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(widget)), "text", &text, NULL);
    return text;
}

/* GTK can only compare an accessible name, and tells the true one when it differs. */
static char *accessible_name(GtkWidget *widget) {
    if (!gtk_test_accessible_has_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL))
        return NULL;
    return gtk_test_accessible_check_property(GTK_ACCESSIBLE(widget), GTK_ACCESSIBLE_PROPERTY_LABEL,
                                              "\1");
}

static void put_widget(GtkWidget *widget) {
    graphene_rect_t bounds;
    GtkWidget *native = GTK_WIDGET(gtk_widget_get_native(widget));
    if (!gtk_widget_get_mapped(widget) || !gtk_widget_compute_bounds(widget, native, &bounds))
        return;
    g_autofree char *text = text_of(widget);
    g_autofree char *name = accessible_name(widget);
    buffer_append_byte(&out, '{');
    put_text("type", G_OBJECT_TYPE_NAME(widget));
    put_text("text", text);
    put_text("name", name);
    double frame_x, frame_y;
    gtk_native_get_surface_transform(GTK_NATIVE(native), &frame_x, &frame_y);
    put_number("x", frame_x + bounds.origin.x);
    put_number("y", frame_y + bounds.origin.y);
    put_number("width", bounds.size.width);
    put_number("height", bounds.size.height);
    put_number("has_focus", gtk_widget_is_focus(widget));
    put_number("is_drop_target", gtk_widget_get_state_flags(widget) & GTK_STATE_FLAG_DROP_ACTIVE);
    if (CLPROF_IS_TIMELINE_VIEW(widget))
        put_timeline(CLPROF_TIMELINE_VIEW(widget));
    buffer_append_text(&out, "\"children\":[");
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        put_widget(child);
    close_with(']');
    close_with('}');
}

static void put_document(Document *document) {
    put_number("is_busy", document && document_is_busy(document));
    if (document && document->selection) {
        const struct span *span = &selection_subject(document->selection)->span;
        buffer_format(&out, "\"selection\":[\"%s\",%" PRId64 "],",
                      (const char *[]){"command", "call", "range"}[span_table(span)], span->id);
    }
    if (document && document->has_range)
        buffer_format(&out, "\"range\":[%" PRId64 ",%" PRId64 "],", document->range.from_ns,
                      document->range.to_ns);
}

static void put_clipboard(void) {
    GdkContentProvider *content =
        gdk_clipboard_get_content(gdk_display_get_clipboard(gdk_display_get_default()));
    g_auto(GValue) value = G_VALUE_INIT;
    g_value_init(&value, G_TYPE_STRING);
    put_text("clipboard", content && gdk_content_provider_get_value(content, &value, NULL)
                              ? g_value_get_string(&value)
                              : NULL);
}

static gboolean answer(GIOChannel *channel G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED,
                       void *application) {
    char line;
    if (read(STDIN_FILENO, &line, 1) != 1) {
        g_action_group_activate_action(application, "quit", NULL);
        return G_SOURCE_REMOVE;
    }
    out.size = 0;
    buffer_append_byte(&out, '{');
    put_document(window_document(gtk_application_get_windows(application)->data));
    put_clipboard();
    buffer_append_text(&out, "\"windows\":[");
    g_autoptr(GList) windows = gtk_window_list_toplevels();
    for (GList *window = windows; window; window = window->next)
        put_widget(window->data);
    close_with(']');
    close_with('}');
    printf("%.*s\n", (int)out.size - 1, out.data);
    fflush(stdout);
    return G_SOURCE_CONTINUE;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    main_thread = g_thread_self();
    sqlite3_auto_extension((void (*)(void))watch_connection);
    g_autoptr(GtkApplication) application = application_new(argv[1]);
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    /* Below the priority of events and of drawing, so that an answer tells what they led to. */
    g_io_add_watch_full(input, G_PRIORITY_LOW, G_IO_IN | G_IO_HUP, answer, application, NULL);
    return g_application_run(G_APPLICATION(application), 1, argv);
}
