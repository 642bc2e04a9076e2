#include "pages/flame_graph.h"

#include "analysis/amount.h"
#include "look/labels.h"
#include "look/widgets.h"
#include "model/format.h"

#include <math.h>
#include <stdlib.h>

enum { MARGIN = 8, ROW_HEIGHT = 20, INSET = 4, LEAST_LABELLED_PIXELS = 28 };

/* Boxes are in the order of the nodes, so a box's descendants follow it. */
struct box {
    struct flame_node node;
    size_t parent;
    int depth;
    double from_ns, width_ns;
    double next_child_ns; /* while laying out */
};

struct graph {
    GtkWidget *widget;
    Document *document;
    enum flame_measure measure;
    ARRAY(struct box) boxes;
    size_t zoomed, cursor;
    char *marked, *marked_file;
};

static struct graph *graph_of(GtkWidget *widget) {
    return g_object_get_data(G_OBJECT(widget), "graph");
}

static const struct routine_label *routine_of(const struct graph *graph, const struct box *box) {
    static const struct routine_label root = {.title = (char *)"All samples"};
    return box->depth
               ? sample_index_routine(&graph->document->outline->samples, box->node.routine_id)
               : &root;
}

static double width_of(const struct flame_node *node, enum flame_measure measure) {
    return fmax(measure == FLAME_DEVICE_IDLE ? (double)node->idle_ns
                : measure == FLAME_RUNNING   ? (double)node->running_ns
                                             : (double)node->running_ns + (double)node->sleeping_ns,
                0);
}

static int compare_widths(const void *a, const void *b) {
    const struct box *left = *(struct box *const *)a, *right = *(struct box *const *)b;
    if (left->depth != right->depth)
        return left->depth - right->depth;
    if (left->width_ns != right->width_ns)
        return left->width_ns > right->width_ns ? -1 : 1;
    return (left > right) - (left < right);
}

/* The widest callee comes first. Returns the greatest depth. */
static int lay_out(struct graph *graph, const struct statistics *statistics) {
    graph->boxes.count = graph->zoomed = graph->cursor = 0;
    for (size_t i = 0; i < statistics->flame.count; i++) {
        const struct flame_node *node = &statistics->flame.items[i];
        size_t parent = i > 0 ? i - 1 : 0;
        while (parent > 0 && graph->boxes.items[parent].depth >= node->depth)
            parent = graph->boxes.items[parent].parent;
        int depth = i > 0 ? graph->boxes.items[parent].depth + 1 : 0;
        *ARRAY_PUSH(graph->boxes) =
            (struct box){*node, parent, depth, .width_ns = width_of(node, graph->measure)};
    }
    g_autofree struct box **sorted = g_new(struct box *, graph->boxes.count + 1);
    for (size_t i = 0; i < graph->boxes.count; i++)
        sorted[i] = &graph->boxes.items[i];
    qsort((void *)sorted, graph->boxes.count, sizeof(void *), compare_widths);
    int deepest = 0;
    for (size_t i = 1; i < graph->boxes.count; i++) {
        struct box *parent = &graph->boxes.items[sorted[i]->parent];
        sorted[i]->from_ns = sorted[i]->next_child_ns = parent->next_child_ns;
        parent->next_child_ns += sorted[i]->width_ns;
        deepest = sorted[i]->width_ns > 0 ? sorted[i]->depth : deepest;
    }
    return MIN(deepest, STACK_MAX_DEPTH);
}

/* Its width is 0 if the box does not show. */
static GdkRectangle place_of(const struct graph *graph, const struct box *box) {
    const struct box *zoomed = &graph->boxes.items[graph->zoomed];
    double room = gtk_widget_get_width(graph->widget) - 2 * MARGIN;
    double scale = room / fmax(zoomed->width_ns, 1),
           left = (box->from_ns - zoomed->from_ns) * scale;
    int from = (int)round(CLAMP(left, 0, room));
    int to = (int)round(CLAMP(left + box->width_ns * scale, 0, room));
    return (GdkRectangle){MARGIN + from, MARGIN + box->depth * ROW_HEIGHT, to - from, ROW_HEIGHT};
}

static void draw_text(const struct graph *graph, cairo_t *cairo, const char *text,
                      GdkRectangle place) {
    g_autofree char *line = format_line(text);
    g_autoptr(PangoLayout) layout = label_layout(graph->widget, line, FONT_SMALL);
    pango_layout_set_width(layout, (place.width - 2 * INSET) * PANGO_SCALE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    int height;
    pango_layout_get_pixel_size(layout, NULL, &height);
    cairo_move_to(cairo, place.x + INSET, place.y + floor((place.height - height) / 2.0));
    pango_cairo_show_layout(cairo, layout);
    cairo_new_path(cairo);
}

static void draw_box(const struct graph *graph, cairo_t *cairo, const struct palette *palette,
                     size_t index) {
    const struct box *box = &graph->boxes.items[index];
    const struct routine_label *routine = routine_of(graph, box);
    GdkRectangle place = place_of(graph, box);
    if (place.width == 0)
        return;
    bool is_caller = box->depth < graph->boxes.items[graph->zoomed].depth;
    rgb_set_source(cairo, palette_routine(palette, routine), is_caller ? 0.45 : 1);
    cairo_rectangle(cairo, place.x, place.y, MAX(place.width - 1, 1), place.height - 1);
    cairo_fill(cairo);
    rgb_set_source(cairo, palette->ink, 1);
    bool is_marked = g_strcmp0(graph->marked, routine->title) == 0 &&
                     (!graph->marked_file || g_strcmp0(graph->marked_file, routine->path) == 0);
    if (is_marked || (index == graph->cursor && gtk_widget_has_visible_focus(graph->widget))) {
        cairo_rectangle(cairo, place.x + 1, place.y + 1, MAX(place.width - 3, 0), place.height - 3);
        cairo_stroke(cairo);
    }
    if (place.width >= LEAST_LABELLED_PIXELS)
        draw_text(graph, cairo, routine->title, place);
}

static bool is_empty(const struct graph *graph) {
    return !graph->boxes.items || graph->boxes.count == 0 || graph->boxes.items->width_ns == 0;
}

static void draw(GtkDrawingArea *area, cairo_t *cairo, int width, int height G_GNUC_UNUSED,
                 void *context) {
    const struct graph *graph = context;
    struct palette palette = palette_of(GTK_WIDGET(area));
    rgb_set_source(cairo, palette.ink, 0.55);
    if (is_empty(graph))
        draw_text(graph, cairo, "There are no CPU samples of this time.",
                  (GdkRectangle){MARGIN, MARGIN, width, ROW_HEIGHT});
    else
        for (size_t i = 0; i < graph->boxes.count; i++)
            draw_box(graph, cairo, &palette, i);
}

static char *describe(const struct graph *graph, const struct box *box) {
    g_autofree char *title = format_routine(routine_of(graph, box), 0);
    return g_strdup_printf("%s\n%s, %s\nIn all, %s running and %s asleep", title,
                           format_duration(amount_round(box->width_ns)).text,
                           format_share(box->width_ns / graph->boxes.items->width_ns).text,
                           format_duration(box->node.running_ns).text,
                           format_duration(box->node.sleeping_ns).text);
}

static void update(struct graph *graph) {
    g_autofree char *at =
        is_empty(graph) ? NULL : describe(graph, &graph->boxes.items[graph->cursor]);
    g_autofree char *name = g_strjoin(": ", "Flame graph", at, NULL);
    widget_set_accessible_name(graph->widget, name);
    gtk_widget_queue_draw(graph->widget);
}

static const struct box *box_at(const struct graph *graph, int x, int y) {
    for (size_t i = 0; i < graph->boxes.count; i++) {
        GdkRectangle place = place_of(graph, &graph->boxes.items[i]);
        if (gdk_rectangle_contains_point(&place, x, y))
            return &graph->boxes.items[i];
    }
    return NULL;
}

static gboolean on_tooltip(GtkWidget *widget G_GNUC_UNUSED, int x, int y, gboolean from_keyboard,
                           GtkTooltip *tooltip, struct graph *graph) {
    const struct box *box = from_keyboard ? NULL : box_at(graph, x, y);
    if (!box)
        return false;
    g_autofree char *text = describe(graph, box);
    GdkRectangle place = place_of(graph, box);
    gtk_tooltip_set_text(tooltip, text);
    gtk_tooltip_set_tip_area(tooltip, &place);
    return true;
}

static void on_click(struct graph *graph, int count G_GNUC_UNUSED, double x, double y) {
    const struct box *box = box_at(graph, (int)x, (int)y);
    graph->zoomed = graph->cursor = box ? (size_t)(box - graph->boxes.items) : 0;
    gtk_widget_grab_focus(graph->widget);
    update(graph);
}

/* The nearest box that shows in a row, from a place on in a direction; or else the cursor's. */
static size_t find_beside(const struct graph *graph, int depth, double from_ns, int direction) {
    size_t best = graph->cursor;
    double best_distance = INFINITY;
    for (size_t i = 0; i < graph->boxes.count; i++) {
        const struct box *box = &graph->boxes.items[i];
        double distance = (box->from_ns - from_ns) * direction;
        if (box->depth == depth && i != graph->cursor && distance >= 0 &&
            distance < best_distance && place_of(graph, box).width > 0) {
            best = i;
            best_distance = distance;
        }
    }
    return best;
}

static gboolean on_key(struct graph *graph, guint key) {
    if (is_empty(graph))
        return false;
    const struct box *box = &graph->boxes.items[graph->cursor];
    if (key == GDK_KEY_Up) {
        graph->cursor = box->parent;
    } else if (key == GDK_KEY_Down) {
        size_t below = find_beside(graph, box->depth + 1, box->from_ns, 1);
        graph->cursor = graph->boxes.items[below].parent == graph->cursor ? below : graph->cursor;
    } else if (key == GDK_KEY_Left || key == GDK_KEY_Right) {
        graph->cursor = find_beside(graph, box->depth, box->from_ns, key == GDK_KEY_Left ? -1 : 1);
    } else if (key == GDK_KEY_Return || key == GDK_KEY_space) {
        graph->zoomed = graph->cursor;
    } else if (key == GDK_KEY_Escape && graph->zoomed) {
        graph->zoomed = 0;
    } else {
        return false;
    }
    GtkWidget *window = gtk_widget_get_ancestor(graph->widget, GTK_TYPE_SCROLLED_WINDOW);
    int top = place_of(graph, &graph->boxes.items[graph->cursor]).y;
    gtk_adjustment_clamp_page(gtk_scrolled_window_get_vadjustment(GTK_SCROLLED_WINDOW(window)),
                              top - MARGIN, top + ROW_HEIGHT + MARGIN);
    update(graph);
    return true;
}

static void free_graph(void *data) {
    struct graph *graph = data;
    free(graph->boxes.items);
    g_free(graph->marked);
    g_free(graph->marked_file);
    g_free(graph);
}

GtkWidget *flame_graph_new(Document *document) {
    struct graph *graph = g_new0(struct graph, 1);
    graph->document = document;
    GtkWidget *widget = graph->widget =
        g_object_new(GTK_TYPE_DRAWING_AREA, "hexpand", true, "vexpand", true, "has-tooltip", true,
                     "focusable", true, "accessible-role", GTK_ACCESSIBLE_ROLE_IMG, NULL);
    g_object_set_data_full(G_OBJECT(widget), "graph", graph, free_graph);
    gtk_widget_add_css_class(widget, "panel");
    gtk_drawing_area_set_draw_func(GTK_DRAWING_AREA(widget), draw, graph, NULL);
    g_signal_connect(widget, "query-tooltip", G_CALLBACK(on_tooltip), graph);
    g_signal_connect(widget, "notify::has-focus", G_CALLBACK(gtk_widget_queue_draw), NULL);
    GtkGesture *click = gtk_gesture_click_new();
    g_signal_connect_swapped(click, "released", G_CALLBACK(on_click), graph);
    gtk_widget_add_controller(widget, GTK_EVENT_CONTROLLER(click));
    GtkEventController *keys = gtk_event_controller_key_new();
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), graph);
    gtk_widget_add_controller(widget, keys);
    return widget;
}

/* Tells a function with its callers from any other, also in another report. */
static uint64_t path_of(const struct graph *graph, size_t index) {
    uint64_t hash = 0;
    for (; index > 0; index = graph->boxes.items[index].parent)
        hash = map_hash(&graph->boxes.items[index].node.routine_id, sizeof(int64_t), hash);
    return hash;
}

void flame_graph_show(GtkWidget *widget, struct report *report, enum flame_measure measure) {
    struct graph *graph = graph_of(widget);
    uint64_t zoomed_path = path_of(graph, graph->zoomed);
    graph->measure = measure;
    int deepest = lay_out(graph, &report->analysis->statistics);
    for (size_t i = 0; zoomed_path && i < graph->boxes.count; i++)
        if (graph->boxes.items[i].width_ns > 0 && path_of(graph, i) == zoomed_path)
            graph->zoomed = graph->cursor = i;
    gtk_drawing_area_set_content_height(GTK_DRAWING_AREA(widget),
                                        (deepest + 1) * ROW_HEIGHT + 2 * MARGIN);
    update(graph);
}

void flame_graph_mark(GtkWidget *widget, const char *title, const char *file) {
    struct graph *graph = graph_of(widget);
    g_free(graph->marked);
    g_free(graph->marked_file);
    graph->marked = g_strdup(title);
    graph->marked_file = g_strdup(file);
    gtk_widget_queue_draw(widget);
}
