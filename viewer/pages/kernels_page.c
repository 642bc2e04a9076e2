/* Kernels, and for the selected one its histogram, occupancy curves, launches and source. */
#include "pages/pages.h"

#include "inspect/capture_window.h"
#include "look/widgets.h"
#include "model/format.h"
#include "model/kernel.h"
#include "pages/browser.h"
#include "pages/chart.h"
#include "pages/launches_pane.h"
#include "pages/source_view.h"

#include <math.h>

enum { MOST_TICK_NS = 100, WIDE_LIST_PIXELS = 760, NARROW_LIST_PIXELS = 550 };

struct kernels_page {
    Document *document;
    struct browser *browser;
    const struct report *report; /* the browser keeps it */
    GtkWidget *detail, *histogram, *curves[AXIS_COUNT], *curve_row, *launches, *source, *inspect;
    GtkStack *views;
    GtkLabel *name, *shape, *advice;
    struct job *job;
    int overview_position;  /* of the divider, while another view has moved it; else 0 */
    int64_t shape_id;       /* that the curves and the source are of */
    int64_t wanted_code_id; /* to select once there are figures, or 0 */
};

struct kernel_info_job {
    struct job job;
    int64_t shape_id, program_id, name_id;
    struct kernel_info info;
};

/* A row that is not made from a kernel's statistics, as of counters, names the kernel. */
static const struct kernel_statistics *
kernel_of(const struct kernels_page *page, const struct table *table, const struct table_row *row) {
    static const struct kernel_statistics none;
    const struct analysis *analysis = page->report->analysis;
    for (size_t i = 0; !row->source && i < analysis->statistics.kernels.count; i++) {
        const struct kernel_statistics *kernel = &analysis->statistics.kernels.items[i];
        if (kernel->device_id == row_datum(table, row, "device_id").integer &&
            kernel->code_id == row_datum(table, row, "code_id").integer &&
            g_strcmp0(catalog_name(analysis->catalog, kernel->name_id),
                      row_datum(table, row, "kernel").text) == 0)
            return kernel;
    }
    return row->source ? row->source : &none;
}

static palette_color color_of(const struct kernels_page *page,
                              const struct kernel_statistics *kernel) {
    return PALETTE_COLOR(kernels[outline_kernel_hue(page->document->outline, kernel->name_id)]);
}

static palette_color row_color(void *page, const struct table *table, const struct table_row *row) {
    return color_of(page, kernel_of(page, table, row));
}

static void add_marker(struct chart *chart, const char *name, int64_t ns) {
    *ARRAY_PUSH(chart->markers) = (struct chart_marker){
        (double)ns, -1, g_strdup_printf("%s %s", name, format_duration(ns).text)};
}

/* Whether each bin with launches holds just one multiple of the tick. */
static bool fits_tick(const struct kernel_statistics *kernel, double tick) {
    double least = (double)kernel->timed.min_ns;
    for (int bin = 1; bin < HISTOGRAM_BINS - 1; bin++) {
        double from = histogram_edge_ns(&kernel->timed, bin),
               to = histogram_edge_ns(&kernel->timed, bin + 1);
        if (to - from >= tick ||
            (kernel->histogram[bin] > 0 && least + ceil((from - least) / tick) * tick > to))
            return false;
    }
    return true;
}

/* A GPU's clock ticks more coarsely than the bins of a steady kernel, which would look like a comb.
 * Returns the longest tick that explains the durations, or 0. */
static double tick_of(const struct kernel_statistics *kernel) {
    int64_t least_ns = kernel->timed.min_ns, spread_ns = kernel->timed.max_ns - least_ns;
    for (int64_t tick_ns = MIN(MOST_TICK_NS, least_ns); spread_ns > 0 && tick_ns > 1; tick_ns--)
        if (least_ns % tick_ns == 0 && spread_ns % tick_ns == 0 &&
            fits_tick(kernel, (double)tick_ns))
            return (double)tick_ns;
    return 0;
}

static void show_histogram(struct kernels_page *page, const struct kernel_statistics *kernel) {
    const struct durations *timed = &kernel->timed;
    struct chart chart = {.title = "Launches by duration", .empty = "No launch was timed."};
    if (kernel->kernel_clock_count > 0 && kernel->timed_by != TIMED_BY_MIXED)
        chart.title = kernel->timed_by == TIMED_BY_KERNEL_CLOCK
                          ? "Launches timed by the kernel’s clock"
                          : "Launches timed by events";
    else if (kernel->kernel_clock_count > 0)
        chart.title = "Launches timed by clock or event, by shape";
    if (timed->count > 0 && timed->min_ns >= 0 && timed->max_ns >= timed->min_ns) {
        double least = fmax((double)timed->min_ns, 1), most = fmax((double)timed->max_ns, 1);
        double margin = most > least ? pow(most / least, 0.02) : 1.2;
        double tick = tick_of(kernel);
        chart.x = (struct chart_axis){UNIT_DURATION, true, (least - tick / 2) / margin,
                                      (most + tick / 2) * margin};
        chart.y = (struct chart_axis){UNIT_NUMBER, false, 0, 1};
        struct chart_series bars = {.style = CHART_BARS, .color = color_of(page, kernel)};
        for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
            double from = histogram_edge_ns(timed, bin), to = histogram_edge_ns(timed, bin + 1);
            if (kernel->histogram[bin] <= 0)
                continue;
            if (tick > 0) {
                from = least + (ceil((from - least) / tick - 1e-6) - 0.5) * tick;
                to = from + tick;
            }
            char *tip = g_strdup_printf(
                "%s from %s to %s", units_count(kernel->histogram[bin]).text,
                format_duration(llround(from)).text, format_duration(llround(to)).text);
            /* Launches that all took the same time still get a bar that can be seen. */
            double spread = most > least ? 1 : 1.01;
            *ARRAY_PUSH(bars.points) = (struct chart_point){
                from / spread, to * spread, (double)kernel->histogram[bin], tip,
                (struct place){.command_id = bin == HISTOGRAM_BINS - 1
                                                 ? MAX(kernel->longest_command_id, 0)
                                                 : 0}};
            chart.y.most = fmax(chart.y.most, (double)kernel->histogram[bin]);
        }
        *ARRAY_PUSH(chart.series) = bars;
        add_marker(&chart, "median", timed->median_ns);
        if (timed->p95_ns > timed->median_ns)
            add_marker(&chart, "p95", timed->p95_ns);
    }
    chart_widget_show(page->histogram, &chart);
}

static struct unit_text axis_text(enum occupancy_axis axis, int64_t value) {
    return axis == AXIS_LOCAL_MEMORY ? units_bytes(value) : units_count(value);
}

static void show_curve(GtkWidget *widget, enum occupancy_axis axis,
                       const struct occupancy_curve *curve) {
    static const char *const titles[AXIS_COUNT] = {"Theoretical occupancy by group size",
                                                   "By registers", "By local memory"};
    gtk_widget_set_visible(widget, curve->count > 0);
    if (curve->count == 0)
        return;
    struct chart chart = {.title = titles[axis],
                          .x = {axis == AXIS_LOCAL_MEMORY ? UNIT_BYTES : UNIT_NUMBER, false,
                                (double)curve->steps[0].from,
                                (double)curve->steps[curve->count - 1].to},
                          .y = {UNIT_SHARE, false, 0, 1}};
    struct chart_series steps = {.style = CHART_STEPS, .color = PALETTE_COLOR(occupancy)};
    for (const struct occupancy_step *step = curve->steps; step < curve->steps + curve->count;
         step++) {
        struct unit_text share = format_share(step->occupancy);
        char *tip =
            g_strdup_printf("%s %s to %s\n%s, limited by %s", occupancy_axis_title(axis),
                            axis_text(axis, step->from).text, axis_text(axis, step->to).text,
                            share.text, limiter_title(limiter_name(step->limiter)));
        *ARRAY_PUSH(steps.points) = (struct chart_point){.x = (double)step->from,
                                                         .x_end = (double)step->to + 1,
                                                         .y = step->occupancy,
                                                         .tip = tip};
        if (curve->current >= step->from && curve->current <= step->to)
            *ARRAY_PUSH(chart.markers) = (struct chart_marker){
                (double)curve->current, step->occupancy,
                g_strdup_printf("%s: %s", axis_text(axis, curve->current).text, share.text)};
    }
    *ARRAY_PUSH(chart.series) = steps;
    chart_widget_show(widget, &chart);
}

static void show_shape(struct kernels_page *page, const struct shape *shape, bool has_source) {
    g_autoptr(GString) text = g_string_new(NULL);
    if (!isnan(shape->launch_occupancy))
        g_string_printf(text, "launch occupancy %s%s · theoretical %s · ",
                        shape->is_upper_bound ? "at most " : "",
                        format_share(shape->launch_occupancy).text,
                        format_share(shape->occupancy).text);
    if (shape->id)
        g_string_append_printf(text, "global %s · local %s", shape_global_text(shape).text,
                               shape->local[0] > 0 ? shape_local_text(shape).text
                                                   : "left to the driver");
    if (shape->registers > 0)
        g_string_append_printf(text, " · %s\u00a0registers", units_count(shape->registers).text);
    if (shape->local_mem_bytes > 0)
        g_string_append_printf(text, " · %s local memory",
                               units_bytes(shape->local_mem_bytes).text);
    if (!has_source)
        g_string_append(text, " · no source");
    gtk_label_set_text(page->shape, text->str);
    g_autofree char *joined = g_strjoin(" ", shape->advice, shape->caveat, NULL);
    g_autofree char *advice = format_paragraph(g_strstrip(joined));
    gtk_label_set_text(page->advice, advice);
    gtk_widget_set_visible(GTK_WIDGET(page->advice), advice[0]);
}

static bool run_info(struct job *job, struct job_input *input) {
    struct kernel_info_job *work = (struct kernel_info_job *)job;
    return kernel_info_load(input->trace, work->shape_id, work->program_id, &work->info,
                            &job->error);
}

static void finish_info(struct job *job) {
    const struct kernel_info *info = &((struct kernel_info_job *)job)->info;
    struct kernels_page *page = job->owner;
    page->job = NULL;
    if (!job->ok) {
        document_fail(page->document, &job->error);
        return;
    }
    show_shape(page, &info->shape, info->source != NULL);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        show_curve(page->curves[axis], (enum occupancy_axis)axis, &info->curves[axis]);
    gtk_widget_set_visible(page->curve_row, info->curves[AXIS_GROUP_SIZE].count > 0);
    static const char no_source[] =
        "/* The trace has no source for this kernel.\n" CODE_WITHOUT_SOURCE_HINT " */";
    source_view_show_kernel(
        page->source, info->source ? info->source : no_source,
        catalog_name(page->document->outline->catalog, ((struct kernel_info_job *)job)->name_id));
}

static void clear_info(struct job *job) {
    kernel_info_clear(&((struct kernel_info_job *)job)->info);
}

static void on_select(void *context, const struct table *table, const struct table_row *row) {
    static const struct job_type type = {sizeof(struct kernel_info_job), run_info, finish_info,
                                         clear_info, true};
    struct kernels_page *page = context;
    gtk_widget_set_visible(page->detail, row != NULL);
    if (!row)
        return;
    const struct kernel_statistics *kernel = kernel_of(page, table, row);
    const struct catalog *catalog = page->report->analysis->catalog;
    const struct code *code = catalog_code(catalog, kernel->code_id);
    g_autofree char *name = format_line(code_title(code, catalog_name(catalog, kernel->name_id)));
    gtk_label_set_text(page->name, name);
    show_histogram(page, kernel);
    capture_button_set(page->inspect, page->document->path, catalog_name(catalog, kernel->name_id),
                       kernel->code_id);
    launches_pane_show(page->launches, kernel, color_of(page, kernel));
    /* While the trace grows, leave the source where the user has scrolled it. */
    if (kernel->shape_id == page->shape_id && page->document->outline->is_live)
        return;
    job_cancel(&page->job);
    struct kernel_info_job *work = job_new(&type, page);
    work->shape_id = page->shape_id = kernel->shape_id;
    work->program_id = code->program_id;
    work->name_id = kernel->name_id;
    page->job = worker_submit(page->document->quick, work);
}

static bool has_code(const struct table_row *row, const void *code_id) {
    return row->source &&
           ((const struct kernel_statistics *)row->source)->code_id == *(const int64_t *)code_id;
}

static void select_wanted(struct kernels_page *page) {
    if (!page->wanted_code_id || !page->report)
        return;
    browser_select(page->browser, has_code, &page->wanted_code_id);
    gtk_stack_set_visible_child(page->views, page->launches);
    page->wanted_code_id = 0;
}

void kernels_page_show_launches(GtkWidget *root, int64_t code_id) {
    struct kernels_page *page = g_object_get_data(G_OBJECT(root), "page");
    page->wanted_code_id = code_id;
    select_wanted(page);
}

/* In the source while that shows, and else in the table that has the keyboard. */
static void find(void *context) {
    struct kernels_page *page = context;
    if (gtk_widget_get_mapped(page->source))
        source_view_find(page->source);
    else if (gtk_widget_get_focus_child(page->launches))
        launches_pane_find(page->launches);
    else
        browser_focus_filter(page->browser);
}

/* Arguments and source need more room than the charts do. */
static void on_view(GtkStack *views, GParamSpec *property G_GNUC_UNUSED, GtkPaned *root) {
    struct kernels_page *page = g_object_get_data(G_OBJECT(root), "page");
    GtkWidget *view = gtk_stack_get_visible_child(views);
    bool needs_room = view == page->launches || view == page->source;
    if (needs_room && !page->overview_position) {
        page->overview_position = gtk_paned_get_position(root);
        gtk_paned_set_position(root, MIN(page->overview_position, NARROW_LIST_PIXELS));
    } else if (view && !needs_room && page->overview_position) {
        gtk_paned_set_position(root, page->overview_position);
        page->overview_position = 0;
    }
}

static void focus(void *page) {
    browser_focus_table(((struct kernels_page *)page)->browser);
}

static void refresh(void *context, struct report *report) {
    struct kernels_page *page = context;
    page->report = report;
    browser_show(page->browser, report);
    select_wanted(page);
}

GtkWidget *kernels_page_new(Document *document) {
    static const struct browser_tab tabs[] = {
        {"kernel_totals", "Kernels"},    {"kernels", "By Shape"},  {"occupancy", "Occupancy"},
        {"kernel_methods", "By Timing"}, {"counters", "Counters"}, {0}};
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(RESOURCE("kernels_page.ui"));
    GtkWidget *root = built_root(builder);
    struct kernels_page *page = g_new(struct kernels_page, 1);
    *page = (struct kernels_page){
        .document = document,
        .browser = browser_new(
            document, tabs,
            (struct browser_hooks){.select = on_select, .bar_color = row_color, .context = page}),
        .detail = built(builder, "detail"),
        .histogram = chart_widget_new(document),
        .curve_row = built(builder, "curves"),
        .source = source_view_new(),
        .launches = launches_pane_new(document),
        .views = built(builder, "views"),
        .name = built(builder, "name"),
        .shape = built(builder, "shape"),
        .advice = built(builder, "advice"),
        .inspect = capture_button_new(),
        .shape_id = -1};
    g_object_set_data_full(G_OBJECT(root), "page", page, g_free);
    gtk_paned_set_start_child(GTK_PANED(root), browser_widget(page->browser));
    gtk_box_append(built(builder, "tools"), page->inspect);
    gtk_box_prepend(built(builder, "charts"), page->histogram);
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        gtk_grid_attach(GTK_GRID(page->curve_row), page->curves[axis] = chart_widget_new(document),
                        axis == AXIS_LOCAL_MEMORY, axis != AXIS_GROUP_SIZE,
                        axis == AXIS_GROUP_SIZE ? 2 : 1, 1);
    gtk_stack_add_titled(page->views, page->launches, "launches", "Launches");
    gtk_stack_add_titled(page->views, page->source, "source", "Source");
    gtk_widget_add_css_class(page->source, "panel");
    gtk_widget_set_overflow(page->source, GTK_OVERFLOW_HIDDEN);
    gtk_paned_set_position(GTK_PANED(root), WIDE_LIST_PIXELS);
    g_signal_connect_object(page->views, "notify::visible-child", G_CALLBACK(on_view), root, 0);
    page_set_actions(root, find, focus, page);
    page_watch_report(root, document, refresh, page);
    return root;
}
