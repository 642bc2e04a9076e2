/* Large copies from memory that the driver must first move to a pinned buffer of its own. */
#include "analysis/advice/rule.h"

#include "analysis/transfer.h"

#include <CL/cl_ext.h>

enum {
    /* Pinning memory costs more than one copy gains by it. */
    LEAST_PAGEABLE_COPIES = 3,
    /* What a pinned copy is taken to cost besides its bytes, where that was not measured. */
    COPY_LATENCY_NS = 10000,
    /* Bytes a nanosecond. */
    PCIE_3_RATE = 12,
    PCIE_4_RATE = 24,
};

/* What pinned copies of about this size reached in the same run; NaN if there were too few. */
static double pinned_rate_seen(const struct advisor *advisor, int64_t device_id, int64_t direction,
                               int64_t size_bytes) {
    int64_t bytes = 0, total_ns = 0, count = 0;
    for (size_t i = 0; i < advisor->statistics->transfers.count; i++) {
        const struct transfer_statistics *alike = &advisor->statistics->transfers.items[i];
        int64_t mean_bytes = amount_mean(alike->timed_bytes, alike->timed_count);
        if (alike->device_id == device_id && alike->direction == direction &&
            (alike->host_memory == HOST_MEMORY_PINNED ||
             alike->host_memory == HOST_MEMORY_MAPPED) &&
            mean_bytes >= size_bytes / 4 && mean_bytes / 4 <= size_bytes) {
            amount_add(&bytes, alike->timed_bytes);
            amount_add(&total_ns, alike->total_ns);
            amount_add(&count, alike->timed_count);
        }
    }
    return count >= LEAST_PAGEABLE_COPIES ? bandwidth_gb_per_s(bytes, total_ns) : NAN;
}

/* Takes the bus to be a generation older than the device's, and the gain to be at most twofold. */
static double pinned_rate_assumed(struct advisor *advisor, int64_t device_id, int64_t size_bytes,
                                  double pageable_rate) {
    int64_t major =
        advisor_device_number(advisor, device_id, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
    double link_rate = major == 9 || major == 10 ? PCIE_4_RATE : PCIE_3_RATE;
    double rate = (double)size_bytes / (COPY_LATENCY_NS + (double)size_bytes / link_rate);
    return fmin(rate, 2 * pageable_rate);
}

void rule_pageable_transfer(struct advisor *advisor) {
    /* The stake leaves out the host's part in such a copy, which can be most of it. */
    if (advisor->verdict.bound == BOUND_TRANSFERS)
        advisor->least_stake_ns /= 2;
    FOR_EACH_PATTERN(copies, advisor, PATTERN_PAGEABLE_COPY) {
        if (copies->count < LEAST_PAGEABLE_COPIES ||
            advisor_memory_kind(advisor, copies->device_id) != MEMORY_KIND_OWN)
            continue;
        enum direction direction = copies->variant == DIRECTION_HOST_TO_DEVICE
                                       ? DIRECTION_HOST_TO_DEVICE
                                       : DIRECTION_DEVICE_TO_HOST;
        int64_t size_bytes = amount_mean(copies->bytes, copies->count);
        double rate = bandwidth_gb_per_s(copies->bytes, copies->device_ns);
        const char *basis = "when this machine was calibrated";
        double pinned = calibration_gb_per_s(
            calibrations_find(&advisor->analysis->calibrations, copies->device_id), direction,
            HOST_MEMORY_PINNED, size_bytes);
        if (isnan(pinned)) {
            basis = "in this run";
            pinned = pinned_rate_seen(advisor, copies->device_id, direction, size_bytes);
        }
        if (isnan(pinned)) {
            basis = NULL;
            pinned = pinned_rate_assumed(advisor, copies->device_id, size_bytes, rate);
        }
        if (!(pinned >= 1.2 * rate))
            continue;
        int64_t stake_ns = copies->device_ns - amount_round((double)copies->bytes / pinned);
        struct finding *finding =
            advisor_add_pattern(advisor, copies, stake_ns, "Use pinned host memory");
        if (!finding)
            continue;
        advice_append_copies(copies, &finding->evidence);
        buffer_format(&finding->evidence, " used pageable memory and took %s, at %s. ",
                      units_duration(copies->device_ns).text, advice_rate(rate).text);
        if (basis)
            buffer_format(&finding->evidence, "Pinned memory reached %s %s.",
                          advice_rate(pinned).text, basis);
        else
            buffer_format(&finding->evidence,
                          "Pinned memory should reach %s or more; 'clprof calibrate' measures it.",
                          advice_rate(pinned).text);
        buffer_append_text(&finding->change,
                           "Create a buffer with CL_MEM_ALLOC_HOST_PTR, map it once, and keep the "
                           "host's data at that address in place of memory from malloc.");
    }
}
