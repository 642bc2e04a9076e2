/* What the measured curves say about a device. These functions look at nothing but their input. */
#pragma once

#include "calibration/results.h"

enum { CACHE_MAX_LEVELS = 5 };

struct cache_levels {
    size_t count; /* 0: not determined */
    struct cache_level {
        int64_t size_bytes; /* the largest working set that mostly hits in it */
        double latency_ns;
    } levels[CACHE_MAX_LEVELS];
    double memory_latency_ns; /* past the last level; NaN if the curve does not level off there */
};

struct cache_levels reading_cache_levels(const struct measured_curve *latency);

enum bank_verdict { BANKS_NOT_DETERMINED, BANKS_NONE, BANKS_FOUND };

struct banks {
    enum bank_verdict verdict;
    int count, width_bytes; /* 0 unless they were found */
};

struct banks reading_banks(const struct measured_curve *stride,
                           const struct measured_curve *offset);

/* A transfer curve's GB/s at any size, and its highest at that size or above. NaN if it is empty.
 * Below the first point a transfer takes that point's time, and above the last it has its rate. */
double reading_gb_per_s(const struct measured_curve *transfers, int64_t size_bytes);
double reading_peak_gb_per_s(const struct measured_curve *transfers, int64_t size_bytes);
