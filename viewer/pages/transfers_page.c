/* Transfers, with their bandwidth plotted against their size. */
#include "pages/pages.h"

#include "analysis/transfer.h"
#include "model/format.h"
#include "pages/browser.h"
#include "pages/chart.h"

#include <math.h>
#include <stdlib.h>

struct transfers_page {
    struct browser *browser;
    GtkWidget *chart;
};

static bool is_plotted(const struct transfer_statistics *transfers) {
    return transfers->timed_count > 0 && transfers->timed_bytes > 0 && transfers->total_ns > 0 &&
           !transfers->is_zero_copy && transfers->direction > DIRECTION_NONE &&
           transfers->direction < DIRECTION_COUNT && transfers->host_memory >= 0 &&
           transfers->host_memory < HOST_MEMORY_COUNT;
}

/* Transfers that differ only in size make one line. */
static uint64_t line_key(const struct transfer_statistics *transfers) {
    const int64_t parts[] = {transfers->device_id, transfers->source_device_id,
                             transfers->direction, transfers->host_memory};
    return map_hash(parts, sizeof parts, 0);
}

static struct chart_series line_for(const struct analysis *analysis,
                                    const struct transfer_statistics *transfers) {
    const char *memory = host_memory_name((enum host_memory)transfers->host_memory);
    g_autoptr(GString) label = g_string_new(direction_title((enum direction)transfers->direction));
    if (memory)
        g_string_append_printf(label, ", %s", memory);
    if (analysis->statistics.devices.count > 1)
        g_string_append_printf(label, ", %s",
                               catalog_device(analysis->catalog, transfers->device_id)->label);
    return (struct chart_series){.style = CHART_LINE,
                                 .color = PALETTE_COLOR(directions[transfers->direction]),
                                 .label = format_line(label->str)};
}

static int compare_points(const void *left, const void *right) {
    const struct chart_point *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static void add_point(struct chart_series *line, const struct transfer_statistics *transfers) {
    double bytes = fmax((double)transfers->timed_bytes / (double)transfers->timed_count, 1);
    double gb_per_s = bandwidth_gb_per_s(transfers->timed_bytes, transfers->total_ns);
    *ARRAY_PUSH(line->points) = (struct chart_point){
        bytes, bytes, gb_per_s,
        g_strdup_printf("%s\n%s of about %s, at %s", line->label,
                        units_count(transfers->timed_count).text, format_bytes(bytes).text,
                        format_bandwidth(gb_per_s).text),
        (struct place){.command_id = MAX(transfers->longest_command_id, 0)}};
}

static void refresh(void *context, struct report *report) {
    struct transfers_page *page = context;
    const struct statistics *statistics = &report->analysis->statistics;
    struct chart chart = {.title = "Bandwidth by transfer size",
                          .empty = "No timed transfer moved any data.",
                          .x = {.unit = UNIT_BYTES, .is_logarithmic = true},
                          .y = {.unit = UNIT_BANDWIDTH, .is_logarithmic = true}};
    struct map lines = MAP_OF(size_t);
    for (size_t i = 0; i < statistics->transfers.count; i++) {
        const struct transfer_statistics *transfers = &statistics->transfers.items[i];
        if (!is_plotted(transfers))
            continue;
        bool is_new;
        size_t *known = map_insert(&lines, line_key(transfers), &is_new);
        size_t line = *known = is_new ? chart.series.count : *known;
        if (line >= chart.series.count) {
            *ARRAY_PUSH(chart.series) = line_for(report->analysis, transfers);
            chart.series.items[line].shape = (int)(line % CHART_SHAPES);
        }
        add_point(&chart.series.items[line], transfers);
    }
    map_free(&lines);
    for (size_t i = 0; i < chart.series.count; i++)
        qsort(chart.series.items[i].points.items, chart.series.items[i].points.count,
              sizeof(struct chart_point), compare_points);
    /* An even scale reads better, unless a copy within a GPU would flatten the rest on it. */
    chart_fit_axes(&chart, 1);
    chart.y.is_logarithmic = chart.y.most > 30 * chart.y.least;
    chart_fit_axes(&chart, 2);
    chart_widget_show(page->chart, &chart);
    browser_show(page->browser, report);
}

GtkWidget *transfers_page_new(Document *document) {
    static const struct browser_tab tabs[] = {{"transfers", "By Direction"},
                                              {"transfer_sizes", "By Size"},
                                              {"transfer_memory", "By Host Memory"},
                                              {"longest_transfers", "Longest"},
                                              {"bandwidth", "Over Time"},
                                              {0}};
    struct transfers_page *page = g_new(struct transfers_page, 1);
    *page = (struct transfers_page){browser_new(document, tabs, (struct browser_hooks){0}),
                                    chart_widget_new(document)};
    GtkWidget *root = page_split_new(page->chart, browser_widget(page->browser), 400);
    gtk_widget_add_css_class(page->chart, "spaced");
    g_object_set_data_full(G_OBJECT(root), "page", page, g_free);
    page_set_actions(root, browser_focus_filter, browser_focus_table, page->browser);
    page_watch_report(root, document, refresh, page);
    return root;
}
