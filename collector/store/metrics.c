#include "store/metrics.h"

#include <math.h>
#include <string.h>

#define PERCENT(noise_) .is_percent = true, .noise = (noise_)
#define GB_PER_S(noise_) .noise = (noise_)
#define SHARE_OF(base_) .is_percent = true, .is_ratio = true, .base = (base_)

const struct metric_info metrics[METRIC_COUNT] = {
    [METRIC_UNITS_ACTIVE] = {"units_active", "Compute units active", PERCENT(0)},
    [METRIC_OCCUPANCY] = {"achieved_occupancy", "Achieved occupancy",
                          SHARE_OF(METRIC_UNITS_ACTIVE)},
    [METRIC_DRAM_READ] = {"dram_read", "DRAM read", GB_PER_S(0.1)},
    [METRIC_DRAM_WRITE] = {"dram_write", "DRAM write", GB_PER_S(0.1)},
    [METRIC_DRAM_LOAD] = {"dram_load", "DRAM load", PERCENT(0.01)},
    [METRIC_L1_TRAFFIC] = {"l1_traffic", "L1 traffic", GB_PER_S(1)},
    [METRIC_L1_HIT_RATE] = {"l1_hit_rate", "L1 hit rate", SHARE_OF(METRIC_L1_TRAFFIC)},
    [METRIC_L2_TRAFFIC] = {"l2_traffic", "L2 traffic", GB_PER_S(1)},
    [METRIC_L2_HIT_RATE] = {"l2_hit_rate", "L2 hit rate", SHARE_OF(METRIC_L2_TRAFFIC)},
    [METRIC_LOCAL_MEM_LOAD] = {"local_mem_load", "Local memory load", PERCENT(0.1)},
    [METRIC_BANK_CONFLICTS] = {"bank_conflicts", "Local memory bank conflicts",
                               SHARE_OF(METRIC_LOCAL_MEM_LOAD)},
    [METRIC_PCIE_TO_DEVICE] = {"pcie_to_device", "PCIe to device", GB_PER_S(0.2)},
    [METRIC_PCIE_FROM_DEVICE] = {"pcie_from_device", "PCIe from device", GB_PER_S(0.2)},
};

enum metric metric_find(const char *name) {
    enum metric metric = 0;
    while (metric < METRIC_COUNT && strcmp(metrics[metric].name, name) != 0)
        metric++;
    return metric;
}

const char *metric_title(const char *name) {
    enum metric metric = metric_find(name);
    return metric < METRIC_COUNT ? metrics[metric].title : name;
}

int64_t metric_add(struct writer *writer, int64_t device_id, enum metric metric) {
    return WRITER_RUN(writer, "INSERT INTO metric (device_id, name, unit) VALUES (?, ?, ?)",
                      cell_id(device_id), cell_text(metrics[metric].name),
                      cell_text(metrics[metric].is_percent ? "%" : "GB/s"));
}

void metric_add_sample(struct writer *writer, int64_t metric_id, int64_t time_ns,
                       int64_t duration_ns, double value) {
    WRITER_RUN(writer,
               "INSERT INTO sample (metric_id, time_ns, duration_ns, value) "
               "VALUES (?, ?, ?, ? / 1000.0)",
               cell_id(metric_id), cell_integer(time_ns), cell_integer(duration_ns),
               cell_integer(llround(value * 1000)));
}
