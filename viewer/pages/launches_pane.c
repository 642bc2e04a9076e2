#include "pages/launches_pane.h"

#include "analysis/launch_list.h"
#include "analysis/methods.h"
#include "model/format.h"
#include "pages/browser.h"
#include "pages/chart.h"
#include "pages/pages.h"

#include <math.h>

struct launches_pane {
    Document *document;
    GtkWidget *root, *chart;
    struct browser *browser;
    struct kernel_statistics kernel;
    palette_color color;
    bool is_outdated;
    struct job *job;
};

struct launches_job {
    struct job job;
    struct outline *outline;
    struct time_range range;
    struct kernel_statistics kernel;
    struct table *table;
};

static struct launches_pane *pane_of(GtkWidget *widget) {
    return g_object_get_data(G_OBJECT(widget), "launches");
}

static void show_chart(struct launches_pane *pane, const struct table *table) {
    struct chart chart = {.title = "Duration against time",
                          .empty = "No launch was timed.",
                          .x = {UNIT_DURATION, false, INFINITY, 0},
                          .y = {UNIT_DURATION, true, INFINITY, 0}};
    /* An event reports more than the kernel's clock, which must not look like a slower launch. */
    const char *clock = timed_by_title(TIMED_BY_KERNEL_CLOCK);
    struct chart_series by_clock = {.style = CHART_DOTS, .color = pane->color}, by_event = by_clock;
    for (const struct table_row *row = table->rows.items;
         row < table->rows.items + table->rows.count; row++) {
        int64_t start_ns = row_datum(table, row, "start_ns").integer,
                duration_ns = row_datum(table, row, "duration_ns").integer;
        double x = (double)start_ns, y = fmax((double)duration_ns, 1);
        struct chart_series *dots =
            g_strcmp0(row_datum(table, row, "Timed by").text, clock) == 0 ? &by_clock : &by_event;
        *ARRAY_PUSH(dots->points) = (struct chart_point){
            .x = x,
            .y = y,
            .place = row->place,
            .tip = g_strdup_printf("%s at %s", format_duration(duration_ns).text,
                                   format_duration(start_ns).text)};
        chart.x = (struct chart_axis){UNIT_DURATION, false, fmin(chart.x.least, x),
                                      fmax(chart.x.most, x)};
        chart.y = (struct chart_axis){UNIT_DURATION, true, fmin(chart.y.least, y / 1.15),
                                      fmax(chart.y.most, y * 1.15)};
    }
    double margin_ns = (chart.x.most - chart.x.least) / 100;
    chart.x.least = fmax(chart.x.least - margin_ns, 0);
    chart.x.most += margin_ns;
    if (by_clock.points.count && by_event.points.count) {
        by_clock.label = g_strdup_printf("timed by %s", clock);
        by_event.label = g_strdup("by an event, which reports more");
        by_event.color = PALETTE_COLOR(roles[ROLE_OTHER]);
    }
    if (by_clock.points.count)
        *ARRAY_PUSH(chart.series) = by_clock;
    if (by_event.points.count)
        *ARRAY_PUSH(chart.series) = by_event;
    chart_widget_show(pane->chart, &chart);
}

static bool run_launches(struct job *job, struct job_input *input) {
    struct launches_job *work = (struct launches_job *)job;
    work->table = launch_list_table(input->trace, work->outline->catalog, work->range,
                                    &work->kernel, &job->progress, &job->error);
    return work->table;
}

static void finish_launches(struct job *job) {
    struct launches_job *work = (struct launches_job *)job;
    struct launches_pane *pane = job->owner;
    pane->job = NULL;
    if (!job->ok) {
        document_fail(pane->document, &job->error);
        return;
    }
    show_chart(pane, work->table);
    struct report *report = report_of_tables(&work->table, 1);
    work->table = NULL;
    browser_show(pane->browser, report);
    report_unref(report);
    gtk_widget_set_opacity(pane->root, 1);
}

static void clear_launches(struct job *job) {
    outline_unref(((struct launches_job *)job)->outline);
    table_free(((struct launches_job *)job)->table);
}

static void load(struct launches_pane *pane) {
    static const struct job_type type = {sizeof(struct launches_job), run_launches, finish_launches,
                                         clear_launches, false};
    Document *document = pane->document;
    if (!pane->is_outdated || !gtk_widget_get_mapped(pane->root) || !document->slow)
        return;
    pane->is_outdated = false;
    struct launches_job *work = job_new(&type, pane);
    work->outline = outline_ref(document->outline);
    work->range = document->has_range ? document->range : WHOLE_RUN;
    work->kernel = pane->kernel;
    pane->job = worker_submit(document->slow, work);
}

void launches_pane_show(GtkWidget *widget, const struct kernel_statistics *kernel,
                        palette_color color) {
    struct launches_pane *pane = pane_of(widget);
    job_cancel(&pane->job);
    /* Another kernel's launches must not pass for this one's. */
    if (kernel->code_id != pane->kernel.code_id || kernel->shape_id != pane->kernel.shape_id ||
        !pane->document->outline->is_live)
        gtk_widget_set_opacity(widget, 0.3);
    pane->kernel = *kernel;
    pane->color = color;
    pane->is_outdated = true;
    load(pane);
}

void launches_pane_find(GtkWidget *widget) {
    browser_focus_filter(pane_of(widget)->browser);
}

GtkWidget *launches_pane_new(Document *document) {
    static const struct browser_tab tabs[] = {{"launches", "List"}, {0}};
    struct launches_pane *pane = g_new(struct launches_pane, 1);
    *pane = (struct launches_pane){
        .document = document,
        .chart = chart_widget_new(document),
        .browser =
            browser_new(document, tabs, (struct browser_hooks){.empty = "No launch was timed."})};
    GtkWidget *list = browser_widget(pane->browser);
    gtk_widget_add_css_class(list, "panel");
    gtk_widget_set_overflow(list, GTK_OVERFLOW_HIDDEN);
    pane->root = page_split_new(pane->chart, list, 190);
    gtk_paned_set_wide_handle(GTK_PANED(pane->root), true);
    gtk_widget_add_css_class(pane->root, "gap");
    g_object_set_data_full(G_OBJECT(pane->root), "launches", pane, g_free);
    g_signal_connect_data(pane->root, "map", G_CALLBACK(load), pane, NULL,
                          G_CONNECT_SWAPPED | G_CONNECT_AFTER);
    return pane->root;
}
