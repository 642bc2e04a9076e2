#include "model/memory_graph.h"

#include "analysis/series.h"

#include <glib.h>
#include <stdlib.h>

enum { MAX_STEPS = 1 << 17, MAX_DEVICES = 1024 };

static void append(struct memory_graph *graph, struct memory_step step) {
    size_t count = graph->steps.count;
    if (count == 0 || step.until_ns - graph->steps.items[count - 1].time_ns >= graph->grain_ns) {
        *ARRAY_PUSH(graph->steps) = step;
        return;
    }
    struct memory_step *last = &graph->steps.items[count - 1];
    *last = (struct memory_step){last->time_ns, step.until_ns,
                                 MAX(last->peak_bytes, step.peak_bytes), step.bytes};
}

static void thin(struct memory_graph *graph) {
    while (graph->steps.count > MAX_STEPS / 2) {
        size_t count = graph->steps.count;
        graph->grain_ns = graph->grain_ns * 2 + 64;
        graph->steps.count = 0;
        for (size_t i = 0; i < count; i++)
            append(graph, graph->steps.items[i]);
    }
}

static bool add_point(void *context, const struct series_point *point,
                      struct error *error G_GNUC_UNUSED) {
    struct memory_graphs *graphs = context;
    size_t index = 0;
    while (index < graphs->devices.count &&
           graphs->devices.items[index].device_id != point->device_id)
        index++;
    if (index == MAX_DEVICES)
        return true;
    if (index == graphs->devices.count)
        *ARRAY_PUSH(graphs->devices) = (struct memory_graph){.device_id = point->device_id};
    struct memory_graph *graph = &graphs->devices.items[index];
    graph->peak_bytes = MAX(graph->peak_bytes, point->value);
    append(graph, (struct memory_step){point->time_ns, point->time_ns, point->value, point->value});
    if (graph->steps.count >= MAX_STEPS)
        thin(graph);
    return true;
}

struct memory_graphs *memory_graphs_load(struct trace *trace, const struct catalog *catalog,
                                         const struct progress *progress, struct error *error) {
    struct memory_graphs *graphs = g_new0(struct memory_graphs, 1);
    if (!series_scan(trace, catalog, WHOLE_RUN, 1U << SERIES_MEMORY, add_point, graphs, progress,
                     error))
        g_clear_pointer(&graphs, memory_graphs_free);
    return graphs;
}

void memory_graphs_free(struct memory_graphs *graphs) {
    for (size_t i = 0; graphs && i < graphs->devices.count; i++)
        free(graphs->devices.items[i].steps.items);
    if (graphs)
        free(graphs->devices.items);
    g_free(graphs);
}

double memory_graph_peak(const struct memory_graph *graph, double from_ns, double to_ns) {
    const struct memory_step *steps = graph->steps.items;
    size_t low = 0, high = graph->steps.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if ((double)steps[middle].until_ns <= from_ns)
            low = middle + 1;
        else
            high = middle;
    }
    double bytes = low ? steps[low - 1].bytes : 0;
    for (; low < graph->steps.count && (double)steps[low].time_ns < to_ns; low++)
        bytes = MAX(bytes, steps[low].peak_bytes);
    return bytes;
}
