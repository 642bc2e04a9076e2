#include "pages/source_view.h"

#include "look/labels.h"
#include "look/widgets.h"
#include "model/format.h"

#include <adwaita.h>

/* Colouring is skipped past this size, where it would make selecting a kernel slow. */
enum { MAX_COLOURED_BYTES = 200000, GUTTER_WIDTH = 46 };

/* One tag for each group of the pattern. */
static const char *const tags[] = {"comment", "directive", "keyword", "type", "number"};
static const char syntax[] =
    "(//[^\n]*|/\\*(?s:.*?)(?:\\*/|\\z))|(^[ \t]*#[ \t]*\\w+)|"
    "\\b((?:__)?(?:kernel|global|local|constant|private|read_only|write_only|read_write)|const|"
    "restrict|volatile|static|inline|struct|typedef|enum|if|else|for|while|do|switch|case|default|"
    "break|continue|return|sizeof)\\b|"
    "\\b(void|bool|unsigned|size_t|sampler_t|image\\dd_t|"
    "(?:u?(?:char|short|int|long)|half|float|double)\\d*)\\b|\\b(\\d[\\w.]*)";

static GtkTextView *view_of(GtkWidget *widget) {
    return GTK_TEXT_VIEW(gtk_scrolled_window_get_child(GTK_SCROLLED_WINDOW(widget)));
}

static void colour_tags(GtkTextView *view) {
    struct palette palette = palette_of(GTK_WIDGET(view));
    const rgb colors[] = {palette_grey(&palette, 0.55), palette.roles[ROLE_BUILD], palette.accent,
                          palette.roles[ROLE_ALLOCATE],
                          palette.directions[DIRECTION_DEVICE_TO_HOST]};
    GtkTextTagTable *table = gtk_text_buffer_get_tag_table(gtk_text_view_get_buffer(view));
    for (size_t i = 0; i < COUNT_OF(tags); i++) {
        GdkRGBA rgba = rgb_to_rgba(rgb_mix(colors[i], palette.ink, 0.8), 1);
        g_object_set(gtk_text_tag_table_lookup(table, tags[i]), "foreground-rgba", &rgba, NULL);
    }
    GdkRGBA rgba = rgb_to_rgba(palette.accent, 0.13);
    g_object_set(gtk_text_tag_table_lookup(table, "definition"), "paragraph-background-rgba", &rgba,
                 NULL);
}

static void draw_gutter(GtkDrawingArea *area, cairo_t *cairo, int width, int height,
                        void *context) {
    GtkTextView *view = context;
    struct palette palette = palette_of(GTK_WIDGET(area));
    GdkRectangle visible;
    GtkTextIter line;
    gtk_text_view_get_visible_rect(view, &visible);
    gtk_text_view_get_line_at_y(view, &line, visible.y, NULL);
    rgb_set_source(cairo, palette.ink, 0.4);
    for (int y = 0, line_height; y < visible.y + height;) {
        char number[16];
        int text_width, text_height;
        gtk_text_view_get_line_yrange(view, &line, &y, &line_height);
        g_snprintf(number, sizeof number, "%d", gtk_text_iter_get_line(&line) + 1);
        g_autoptr(PangoLayout) layout = label_layout(GTK_WIDGET(area), number, FONT_SMALL);
        pango_layout_get_pixel_size(layout, &text_width, &text_height);
        int top = y - visible.y + (line_height - text_height) / 2;
        cairo_move_to(cairo, width - text_width - 8, top);
        pango_cairo_show_layout(cairo, layout);
        if (!gtk_text_iter_forward_line(&line))
            break;
    }
}

GtkWidget *source_view_new(void) {
    GtkTextView *view = g_object_new(GTK_TYPE_TEXT_VIEW, "editable", false, "monospace", true,
                                     "cursor-visible", false, "accepts-tab", false, "left-margin",
                                     6, "top-margin", 6, "bottom-margin", 6, NULL);
    GtkWidget *scroller =
        g_object_new(GTK_TYPE_SCROLLED_WINDOW, "child", view, "vexpand", true, NULL);
    GtkWidget *gutter = g_object_new(GTK_TYPE_DRAWING_AREA, "content-width", GUTTER_WIDTH,
                                     "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION, NULL);
    widget_set_accessible_name(view, "Kernel source");
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(gutter), draw_gutter, view, NULL);
    gtk_text_view_set_gutter(view, GTK_TEXT_WINDOW_LEFT, gutter);
    GtkAdjustment *scroll = gtk_scrollable_get_vadjustment(GTK_SCROLLABLE(view));
    g_signal_connect_object(scroll, "value-changed", G_CALLBACK(gtk_widget_queue_draw), gutter,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(scroll, "changed", G_CALLBACK(gtk_widget_queue_draw), gutter,
                            G_CONNECT_SWAPPED);
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        gtk_text_buffer_create_tag(gtk_text_view_get_buffer(view), tags[i], NULL);
    gtk_text_buffer_create_tag(gtk_text_view_get_buffer(view), "definition", NULL);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark",
                            G_CALLBACK(colour_tags), view, G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return scroller;
}

static void insert_coloured(GtkTextBuffer *buffer, const char *text) {
    /* Raw, since checking the UTF-8 again for each match would take quadratic time. */
    g_autoptr(GRegex) pattern = g_regex_new(syntax, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GtkTextIter end;
    int done = 0;
    gtk_text_buffer_get_end_iter(buffer, &end);
    g_regex_match(pattern, strlen(text) > MAX_COLOURED_BYTES ? "" : text, 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        int from, to, group = g_match_info_get_match_count(match) - 1;
        g_match_info_fetch_pos(match, 0, &from, &to);
        if (!g_utf8_validate(text + from, to - from, NULL))
            continue;
        gtk_text_buffer_insert(buffer, &end, text + done, from - done);
        gtk_text_buffer_insert_with_tags_by_name(buffer, &end, text + from, to - from,
                                                 tags[group - 1], NULL);
        done = to;
    }
    gtk_text_buffer_insert(buffer, &end, text + done, -1);
}

/* The line of "void NAME(", or -1. */
static int find_definition(const char *text, const char *kernel) {
    g_autofree char *name = g_regex_escape_string(kernel, -1);
    g_autofree char *wanted = g_strdup_printf("\\bvoid\\b[^;{}]{0,200}?\\b(%s)\\s*\\(", name);
    g_autoptr(GRegex) pattern = g_regex_new(wanted, 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int at = 0, line = 0;
    if (!pattern || !g_regex_match(pattern, text, 0, &match))
        return -1;
    g_match_info_fetch_pos(match, 1, &at, NULL);
    for (int i = 0; i < at; i++)
        line += text[i] == '\n';
    return line;
}

void source_view_show(GtkWidget *widget, const char *source, const char *kernel) {
    GtkTextView *view = view_of(widget);
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(view);
    char *text = format_paragraph(source);
    if (g_strcmp0(text, g_object_get_data(G_OBJECT(view), "text")) != 0) {
        gtk_text_buffer_set_text(buffer, "", 0);
        insert_coloured(buffer, text);
    }
    g_object_set_data_full(G_OBJECT(view), "text", text, g_free);
    colour_tags(view);
    GtkTextIter from, to;
    gtk_text_buffer_get_bounds(buffer, &from, &to);
    gtk_text_buffer_remove_tag_by_name(buffer, "definition", &from, &to);
    int line = find_definition(text, kernel);
    if (line >= 0) {
        gtk_text_buffer_get_iter_at_line(buffer, &from, line);
        gtk_text_buffer_get_iter_at_line(buffer, &to, line + 1);
        gtk_text_buffer_apply_tag_by_name(buffer, "definition", &from, &to);
    }
    gtk_text_buffer_place_cursor(buffer, &from);
    gtk_text_view_scroll_to_mark(view, gtk_text_buffer_get_insert(buffer), 0, true, 0, 0.12);
    gtk_widget_queue_draw(gtk_text_view_get_gutter(view, GTK_TEXT_WINDOW_LEFT));
}
