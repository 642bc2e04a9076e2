/* Allocated memory over time, for each device, thinned to a bounded number of steps. */
#pragma once

#include "analysis/catalog.h"

struct memory_step {
    int64_t time_ns, until_ns; /* of the first and the last change that it stands for */
    double peak_bytes;         /* between those */
    double bytes;              /* from then on */
};

struct memory_graph {
    int64_t device_id;
    double peak_bytes;
    int64_t grain_ns; /* changes closer than this share a step */
    ARRAY(struct memory_step) steps;
};

struct memory_graphs {
    ARRAY(struct memory_graph) devices;
};

struct memory_graphs *memory_graphs_load(struct trace *trace, const struct catalog *catalog,
                                         const struct progress *progress, struct error *error);
void memory_graphs_free(struct memory_graphs *graphs); /* accepts NULL */

/* The most that was allocated between two times. */
double memory_graph_peak(const struct memory_graph *graph, double from_ns, double to_ns);
