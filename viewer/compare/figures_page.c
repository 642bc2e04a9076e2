#include "compare/figures_page.h"

#include "analysis/methods.h"
#include "look/widgets.h"
#include "model/format.h"
#include "pages/browser.h"
#include "pages/chart.h"
#include "pages/pages.h"

#include <math.h>

enum { SHARED_BINS = 40 };

struct figures_page {
    const struct comparison *comparison;
    struct browser *browser;
    GtkBox *totals;
    GtkWidget *histogram;
    char *title; /* the histogram borrows it */
};

static const char *const run_names[RUN_COUNT] = {"old", "new"};

static struct figures_page *page_of(GtkWidget *widget) {
    return g_object_get_data(G_OBJECT(widget), "page");
}

static void add_total(struct figures_page *page, const struct table *table,
                      const struct table_row *row) {
    g_autofree char *title = row_text(table, row, "Time");
    g_autofree char *change = row_text(table, row, "Change");
    g_autofree char *old = row_text(table, row, "old_ns");
    g_autofree char *new = row_text(table, row, "new_ns");
    g_autofree char *times = g_strdup_printf("%s → %s", old, new);
    GtkWidget *grid = g_object_new(GTK_TYPE_GRID, "column-spacing", 12, NULL),
              *share = gtk_label_new(change), *name = text_label(title, "dim-label");
    gtk_widget_add_css_class(grid, "panel");
    gtk_widget_add_css_class(grid, "padded");
    gtk_widget_add_css_class(share, "title-4");
    gtk_widget_set_hexpand(name, true);
    gtk_grid_attach(GTK_GRID(grid), name, 0, 0, 1, 1);
    gtk_grid_attach(GTK_GRID(grid), text_label(times, "numeric"), 0, 1, 1, 1);
    gtk_grid_attach(GTK_GRID(grid), share, 1, 0, 1, 2);
    gtk_box_append(page->totals, grid);
}

static bool has_times(const struct kernel_statistics *kernel) {
    return kernel && kernel->timed.count > 0 && kernel->timed.min_ns >= 0 &&
           kernel->timed.max_ns >= kernel->timed.min_ns;
}

static double shared_edge_ns(const struct chart_axis *axis, int edge) {
    return axis->least * pow(axis->most / axis->least, (double)edge / SHARED_BINS);
}

/* Each run has bins of its own, so their launches are shared out by overlap among common ones. */
static void share_out(const struct kernel_statistics *kernel, const struct chart_axis *axis,
                      double shares[SHARED_BINS]) {
    for (int bin = 0; bin < HISTOGRAM_BINS; bin++) {
        double from = chart_axis_share(axis, histogram_edge_ns(&kernel->timed, bin)) * SHARED_BINS;
        double to =
            fmax(chart_axis_share(axis, histogram_edge_ns(&kernel->timed, bin + 1)) * SHARED_BINS,
                 from + 1e-6);
        double share = fmax((double)kernel->histogram[bin], 0) / (double)kernel->timed.count;
        for (int shared = (int)from; shared < SHARED_BINS && shared < to; shared++)
            shares[shared] += share * (fmin(to, shared + 1) - fmax(from, shared)) / (to - from);
    }
}

static void add_run(struct chart *chart, const struct kernel_statistics *kernel, int run) {
    double shares[SHARED_BINS] = {0};
    share_out(kernel, &chart->x, shares);
    bool is_one_method =
        kernel->kernel_clock_count > 0 && (uint64_t)kernel->timed_by < TIMED_BY_COUNT;
    struct chart_series bars = {
        .style = CHART_BARS,
        .shape = 2,
        .color = run == OLD_RUN ? PALETTE_COLOR(roles[ROLE_WAIT]) : PALETTE_COLOR(device),
        .label = g_strdup_printf(
            "%s, %s launches%s%s", run_names[run], units_count(kernel->timed.count).text,
            is_one_method ? " timed by " : "",
            is_one_method ? timed_by_title((enum timed_by)kernel->timed_by) : "")};
    for (int bin = 0; bin < SHARED_BINS; bin++) {
        double from = shared_edge_ns(&chart->x, bin), to = shared_edge_ns(&chart->x, bin + 1);
        if (!(shares[bin] > 0))
            continue;
        *ARRAY_PUSH(bars.points) = (struct chart_point){
            .x = from,
            .x_end = to,
            .y = shares[bin],
            .tip = g_strdup_printf("%s of the %s launches, from %s to %s",
                                   format_share(shares[bin]).text, run_names[run],
                                   format_duration(llround(from)).text,
                                   format_duration(llround(to)).text)};
        chart->y.most = fmin(fmax(chart->y.most, ceil(shares[bin] * 20) / 20), 1);
    }
    *ARRAY_PUSH(chart->series) = bars;
    *ARRAY_PUSH(chart->markers) =
        (struct chart_marker){(double)kernel->timed.median_ns, -1,
                              g_strdup_printf("%s median %s", run_names[run],
                                              format_duration(kernel->timed.median_ns).text)};
}

static void show_histograms(struct figures_page *page, const struct table *table,
                            const struct table_row *row) {
    g_autofree char *name = row_text(table, row, "kernel");
    g_free(page->title);
    page->title = g_strdup_printf("%s, by duration", name);
    struct chart chart = {.title = page->title,
                          .empty = "No launch was timed.",
                          .x = {UNIT_DURATION, true, INFINITY, 0},
                          .y = {UNIT_SHARE, false, 0, 0.05}};
    const struct kernel_statistics *kernels[RUN_COUNT];
    for (int run = 0; run < RUN_COUNT; run++) {
        kernels[run] = comparison_kernel(page->comparison, row, run);
        if (has_times(kernels[run])) {
            chart.x.least = fmin(chart.x.least, fmax((double)kernels[run]->timed.min_ns, 1) / 1.05);
            chart.x.most = fmax(chart.x.most, fmax((double)kernels[run]->timed.max_ns, 1) * 1.05);
        }
    }
    for (int run = 0; run < RUN_COUNT; run++)
        if (has_times(kernels[run]))
            add_run(&chart, kernels[run], run);
    /* Their labels are placed from the left. */
    struct chart_marker *markers = chart.markers.items;
    if (chart.markers.count == RUN_COUNT && markers[0].x > markers[1].x) {
        struct chart_marker first = markers[0];
        markers[0] = markers[1];
        markers[1] = first;
    }
    chart_widget_show(page->histogram, &chart);
}

static void on_select(void *context, const struct table *table, const struct table_row *row) {
    struct figures_page *page = context;
    bool is_kernel = row && g_str_equal(table->name, "kernels");
    gtk_widget_set_visible(page->histogram, is_kernel);
    if (is_kernel)
        show_histograms(page, table, row);
}

static const char *verdict_class(const struct table *table, const struct table_row *row,
                                 const struct column *column) {
    struct datum verdict = row_datum(table, row, "verdict");
    if (!verdict.is_known ||
        (!g_str_equal(column->title, "Verdict") && !g_str_equal(column->title, "Change")))
        return NULL;
    return g_str_equal(verdict.text, "slower")   ? "error"
           : g_str_equal(verdict.text, "faster") ? "success"
                                                 : NULL;
}

void figures_page_show(GtkWidget *widget, const struct comparison *comparison) {
    struct figures_page *page = page_of(widget);
    const struct table *summary = report_table(comparison->tables, "summary");
    page->comparison = comparison;
    box_empty(page->totals);
    for (size_t i = 0; i < summary->rows.count; i++)
        add_total(page, summary, &summary->rows.items[i]);
    browser_show(page->browser, comparison->tables);
}

void figures_page_find(GtkWidget *widget) {
    browser_focus_filter(page_of(widget)->browser);
}

static void free_page(void *data) {
    g_free(((struct figures_page *)data)->title);
    g_free(data);
}

GtkWidget *figures_page_new(void) {
    static const struct browser_tab tabs[] = {
        {"kernels", "Kernels"},         {"transfers", "Transfers"}, {"calls", "Calls"},
        {"commands", "Other Commands"}, {"ranges", "Ranges"},       {0}};
    struct figures_page *page = g_new(struct figures_page, 1);
    *page = (struct figures_page){
        .browser = browser_new(NULL, tabs,
                               (struct browser_hooks){.select = on_select,
                                                      .text_class = verdict_class,
                                                      .context = page,
                                                      .help_name = "diff",
                                                      .empty = "Neither run has any."}),
        .totals = g_object_new(GTK_TYPE_BOX, "spacing", 12, "homogeneous", true, NULL),
        .histogram = chart_widget_new(NULL)};
    GtkWidget *root = gtk_box_new(GTK_ORIENTATION_VERTICAL, 0),
              *split = page_split_new(browser_widget(page->browser), page->histogram, 0);
    g_object_set_data_full(G_OBJECT(root), "page", page, free_page);
    g_object_set(split, "position-set", false, "resize-end-child", false, "vexpand", true, NULL);
    g_object_set(page->histogram, "content-height", 220, "visible", false, NULL);
    gtk_widget_add_css_class(GTK_WIDGET(page->totals), "spaced");
    gtk_widget_add_css_class(page->histogram, "spaced");
    gtk_box_append(GTK_BOX(root), GTK_WIDGET(page->totals));
    gtk_box_append(GTK_BOX(root), split);
    return root;
}
