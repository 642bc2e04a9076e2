/* The hardware metrics that a trace can hold, whichever vendor's counters they come from, and the
 * writing of their samples. docs/counters.md says what each means. The numbers are in spools and
 * the names in the `counters` view: add to them, never change them. */
#pragma once

#include "store/writer.h"

enum metric {
    /* Always sampled. Its samples above 0 are never joined, so they mark the intervals. */
    METRIC_UNITS_ACTIVE,
    METRIC_OCCUPANCY,
    METRIC_DRAM_READ,
    METRIC_DRAM_WRITE,
    METRIC_DRAM_LOAD,
    METRIC_L1_TRAFFIC,
    METRIC_L1_HIT_RATE,
    METRIC_L2_TRAFFIC,
    METRIC_L2_HIT_RATE,
    METRIC_LOCAL_MEM_LOAD,
    METRIC_BANK_CONFLICTS,
    METRIC_PCIE_TO_DEVICE,
    METRIC_PCIE_FROM_DEVICE,
    METRIC_COUNT,
};

#define METRIC_BIT(metric) (UINT32_C(1) << (metric))

/* Beyond this the hardware's counters could wrap. */
enum { METRIC_LONGEST_INTERVAL_NS = 25600000 };

struct metric_info {
    const char *name, *title;
    bool is_percent; /* or else GB/s */
    /* A ratio is a share of the metric `base`. It has no sample where that is 0, and its mean is
     * weighted by it. */
    bool is_ratio;
    enum metric base;
    double noise; /* an idle device shows up to this much, so less counts as 0 */
};

extern const struct metric_info metrics[METRIC_COUNT];

/* METRIC_COUNT for a name that this version does not know. */
enum metric metric_find(const char *name);

/* The title of a known metric, or else the name itself. */
const char *metric_title(const char *name);

/* Returns the new row's id. */
int64_t metric_add(struct writer *writer, int64_t device_id, enum metric metric);

/* A metric's samples must come in order of time. */
void metric_add_sample(struct writer *writer, int64_t metric_id, int64_t time_ns,
                       int64_t duration_ns, double value);
