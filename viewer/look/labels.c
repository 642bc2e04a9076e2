#include "look/labels.h"

#include <math.h>
#include <string.h>

/* Widths are rounded down to a step, so that zooming does not lay every label out anew. */
enum { MAX_CACHED = 4096, WIDTH_STEP = 12 };

void labels_init(struct labels *labels, GtkWidget *widget) {
    *labels = (struct labels){.widget = widget, .cache = MAP_OF(struct label)};
}

void labels_clear(struct labels *labels) {
    size_t cursor = 0;
    for (struct label *label; (label = map_next(&labels->cache, &cursor, NULL));)
        g_clear_pointer(&label->node, gsk_render_node_unref);
    map_free(&labels->cache);
}

PangoLayout *label_layout(GtkWidget *widget, const char *text, enum label_font font) {
    static const double sizes[FONT_COUNT] = {11, 12, 12};
    PangoLayout *layout = gtk_widget_create_pango_layout(widget, text);
    PangoFontDescription *description = pango_font_description_new();
    pango_font_description_set_absolute_size(description, sizes[font] * PANGO_SCALE);
    if (font == FONT_BOLD)
        pango_font_description_set_weight(description, PANGO_WEIGHT_BOLD);
    pango_layout_set_font_description(layout, description);
    pango_font_description_free(description);
    pango_layout_set_auto_dir(layout, false);
    return layout;
}

static const struct label *find(struct labels *labels, const char *text, enum label_font font,
                                rgb color, int width) {
    uint64_t seed = (uint64_t)color << 32 ^ (uint64_t)(uint32_t)width << 4 ^ font;
    bool is_new;
    struct label *label = map_insert(&labels->cache, map_hash(text, strlen(text), seed), &is_new);
    if (!is_new)
        return label;
    g_autoptr(PangoLayout) layout = label_layout(labels->widget, text, font);
    if (width > 0) {
        pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
        pango_layout_set_width(layout, width * PANGO_SCALE);
    }
    pango_layout_get_pixel_size(layout, &label->width, &label->height);
    GtkSnapshot *snapshot = gtk_snapshot_new();
    GdkRGBA rgba = rgb_to_rgba(color, 1);
    gtk_snapshot_append_layout(snapshot, layout, &rgba);
    label->node = gtk_snapshot_free_to_node(snapshot);
    return label;
}

const struct label *labels_get(struct labels *labels, const char *text, enum label_font font,
                               rgb color, int max_width) {
    guint serial = pango_context_get_serial(gtk_widget_get_pango_context(labels->widget));
    if (labels->cache.count >= MAX_CACHED || serial != labels->context_serial)
        labels_clear(labels);
    labels->context_serial = serial;
    const struct label *whole = find(labels, text, font, color, 0);
    if (whole->width <= max_width)
        return whole;
    return find(labels, text, font, color, MAX(max_width / WIDTH_STEP * WIDTH_STEP, 1));
}

void label_draw(const struct label *label, GtkSnapshot *snapshot, double x, double middle_y) {
    if (!label->node)
        return;
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(
        snapshot,
        &GRAPHENE_POINT_INIT((float)round(x), (float)round(middle_y - label->height / 2.0)));
    gtk_snapshot_append_node(snapshot, label->node);
    gtk_snapshot_restore(snapshot);
}
