#include "inspect/annotated_source.h"

#include "inspect/derived.h"
#include "inspect/margin.h"
#include "look/widgets.h"
#include "model/format.h"
#include "pages/source_view.h"

#include <adwaita.h>
#include <gtksourceview/gtksource.h>
#include <math.h>

enum { TINTS = 5 };

struct annotated_source {
    const struct inspect_result *result;
    GtkSourceView *view;
    GtkSourceGutterRendererText *margin;
    GtkDropDown *files;
    GtkLabel *heading, *description;
    GtkWidget *text, *no_source;
    GtkTextTag *tints[TINTS], *no_hyphens, *narrow;
    unsigned columns;
    struct map lines; /* of the file that is shown, by number */
};

static GtkTextBuffer *buffer_of(const struct annotated_source *source) {
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(source->view));
}

static const struct inspected_line *line_numbered(const struct annotated_source *source,
                                                  int number) {
    const struct inspected_line **found = map_find(&source->lines, (uint64_t)number);
    return found ? *found : NULL;
}

static void on_query_margin(struct annotated_source *source, GObject *lines G_GNUC_UNUSED,
                            guint index) {
    bool is_dark = adw_style_manager_get_dark(adw_style_manager_get_default());
    g_autofree char *row = margin_row(source->columns, line_numbered(source, (int)index + 1),
                                      (int)index + 1, is_dark ? "#ff7b63" : "#c01c28");
    /* A style scheme would fade the current line's figures as it does a line number. */
    g_autofree char *inked =
        g_strdup_printf("<span color='%s'>%s</span>", is_dark ? "#deddda" : "#3d3846", row);
    gtk_source_gutter_renderer_text_set_markup(source->margin, inked, -1);
}

static void on_cursor(struct annotated_source *source) {
    GtkTextIter at;
    gtk_text_buffer_get_iter_at_mark(buffer_of(source), &at,
                                     gtk_text_buffer_get_insert(buffer_of(source)));
    const struct inspected_line *line = line_numbered(source, gtk_text_iter_get_line(&at) + 1);
    g_autofree char *text = line ? margin_description(line) : NULL;
    gtk_label_set_text(source->description, text ? text : "This line has no figures.");
}

static void tint_lines(struct annotated_source *source, const char *file) {
    const struct inspection *inspection = &source->result->inspection;
    g_autofree double *weights = derived_weights(inspection);
    for (size_t i = 0; i < inspection->lines.count; i++) {
        const struct inspected_line *line = &inspection->lines.items[i];
        if (line->line < 1 || strcmp(line->file, file) != 0)
            continue;
        *(const struct inspected_line **)map_insert(&source->lines, (uint64_t)line->line, NULL) =
            line;
        GtkTextIter from, to;
        gtk_text_buffer_get_iter_at_line(buffer_of(source), &from, line->line - 1);
        gtk_text_buffer_get_iter_at_line(buffer_of(source), &to, line->line);
        if (weights[i] >= 0.02)
            gtk_text_buffer_apply_tag(
                buffer_of(source), source->tints[MIN((int)(sqrt(weights[i]) * TINTS), TINTS - 1)],
                &from, &to);
    }
}

/* Deep indentation would leave a line no room beside the margin. */
static void narrow_indentation(struct annotated_source *source) {
    GtkTextIter from, to;
    gtk_text_buffer_get_start_iter(buffer_of(source), &from);
    do {
        for (to = from; gtk_text_iter_get_char(&to) == ' ';)
            gtk_text_iter_forward_char(&to);
        if (!gtk_text_iter_ends_line(&to)) /* or the line would be lower than its number */
            gtk_text_buffer_apply_tag(buffer_of(source), source->narrow, &from, &to);
    } while (gtk_text_iter_forward_line(&from));
}

static void show_line(struct annotated_source *source, int number) {
    guint index = gtk_drop_down_get_selected(source->files);
    if (index < source->result->files.count)
        source_view_show_file(source->text, source->result->files.items[index].text.data,
                              "kernel.cl", number);
}

static void on_file(struct annotated_source *source) {
    guint index = gtk_drop_down_get_selected(source->files);
    map_free(&source->lines);
    if (!source->result || index >= source->result->files.count)
        return;
    const struct code_file *file = &source->result->files.items[index];
    show_line(source, 1);
    GtkTextIter start, end;
    gtk_text_buffer_get_bounds(buffer_of(source), &start, &end);
    for (int i = 0; i < TINTS; i++)
        gtk_text_buffer_remove_tag(buffer_of(source), source->tints[i], &start, &end);
    gtk_text_buffer_apply_tag(buffer_of(source), source->no_hyphens, &start, &end);
    narrow_indentation(source);
    tint_lines(source, file->name);
}

static void free_source(void *source) {
    map_free(&((struct annotated_source *)source)->lines);
    g_free(source);
}

static void set_up_view(struct annotated_source *source) {
    GtkTextBuffer *buffer = buffer_of(source);
    /* The margin leaves the source too little room to show whole lines. */
    g_object_set(source->view, "show-line-numbers", false, "left-margin", 8, "wrap-mode",
                 GTK_WRAP_WORD_CHAR, "indent", -84, NULL);
    /* One in the middle of a name would read as a minus. */
    source->no_hyphens = gtk_text_buffer_create_tag(buffer, NULL, "insert-hyphens", false, NULL);
    source->narrow = gtk_text_buffer_create_tag(buffer, NULL, "scale", 0.3, NULL);
    for (int i = 0; i < TINTS; i++)
        source->tints[i] = gtk_text_buffer_create_tag(
            buffer, NULL, "paragraph-background-rgba",
            &(GdkRGBA){0.93f, 0.49f, 0.11f, 0.07f * (float)(i + 1)}, NULL);
    g_object_set(source->margin, "xpad", 4, "xalign", 0.0, "alignment-mode",
                 GTK_SOURCE_GUTTER_RENDERER_ALIGNMENT_MODE_FIRST, NULL);
    gtk_source_gutter_insert(gtk_source_view_get_gutter(source->view, GTK_TEXT_WINDOW_LEFT),
                             GTK_SOURCE_GUTTER_RENDERER(source->margin), 0);
    g_signal_connect_swapped(source->margin, "query-data", G_CALLBACK(on_query_margin), source);
    g_signal_connect_swapped(buffer, "cursor-moved", G_CALLBACK(on_cursor), source);
}

GtkWidget *annotated_source_new(void) {
    GtkWidget *text = source_view_new();
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(RESOURCE("annotated_source.ui"));
    GtkWidget *root = built_root(builder);
    struct annotated_source *source = g_new(struct annotated_source, 1);
    *source = (struct annotated_source){
        .view = GTK_SOURCE_VIEW(source_view_text(text)),
        .margin = GTK_SOURCE_GUTTER_RENDERER_TEXT(gtk_source_gutter_renderer_text_new()),
        .files = built(builder, "files"),
        .heading = built(builder, "heading"),
        .description = built(builder, "description"),
        .text = text,
        .no_source = built(builder, "no_source"),
        .lines = MAP_OF(const struct inspected_line *)};
    g_object_set_data_full(G_OBJECT(root), "source", source, free_source);
    gtk_box_insert_child_after(GTK_BOX(root), text, built(builder, "heading_row"));
    set_up_view(source);
    g_signal_connect_swapped(source->files, "notify::selected", G_CALLBACK(on_file), source);
    return root;
}

void annotated_source_go_to(GtkWidget *widget, const struct inspected_line *line) {
    struct annotated_source *source = g_object_get_data(G_OBJECT(widget), "source");
    for (size_t i = 0; i < source->result->files.count; i++)
        if (strcmp(source->result->files.items[i].name, line->file) == 0)
            gtk_drop_down_set_selected(source->files, (guint)i);
    show_line(source, line->line);
    on_cursor(source);
}

/* The margin is as wide as its heading. */
static void show_heading(struct annotated_source *source) {
    g_autofree char *heading = margin_heading(source->columns);
    gtk_label_set_text(source->heading, heading);
    g_autofree char *help = margin_help(source->columns);
    gtk_widget_set_tooltip_text(GTK_WIDGET(source->heading), help);
    int width;
    gtk_widget_measure(GTK_WIDGET(source->heading), GTK_ORIENTATION_HORIZONTAL, -1, NULL, &width,
                       NULL, NULL);
    gtk_widget_set_size_request(GTK_WIDGET(source->margin), width, -1);
}

void annotated_source_show(GtkWidget *widget, const struct inspect_result *result) {
    struct annotated_source *source = g_object_get_data(G_OBJECT(widget), "source");
    source->result = NULL;
    g_autoptr(GtkStringList) names = gtk_string_list_new(NULL);
    for (size_t i = 0; result && i < result->files.count; i++) {
        g_autofree char *base = g_path_get_basename(result->files.items[i].name);
        gtk_string_list_take(names, format_line(base));
    }
    gtk_drop_down_set_model(source->files, G_LIST_MODEL(names));
    source->result = result;
    on_file(source);
    if (!result)
        return;
    gtk_widget_set_visible(GTK_WIDGET(source->files), result->files.count > 1);
    gtk_widget_set_visible(source->text, result->files.count > 0);
    gtk_widget_set_visible(source->no_source, result->files.count == 0);
    const struct inspection *inspection = &result->inspection;
    source->columns = margin_columns(inspection);
    show_heading(source);
    g_autofree double *weights = derived_weights(inspection);
    size_t top = 0;
    for (size_t i = 0; i < inspection->lines.count; i++)
        top = weights[i] > weights[top] ? i : top;
    if (inspection->lines.count > 0)
        annotated_source_go_to(widget, &inspection->lines.items[top]);
}

void annotated_source_find(GtkWidget *widget) {
    source_view_find(
        ((struct annotated_source *)g_object_get_data(G_OBJECT(widget), "source"))->text);
}
