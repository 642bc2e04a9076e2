#include "calibration/results.h"

#include <math.h>
#include <string.h>

const struct calibration_label figure_labels[FIGURE_COUNT] = {
    [FIGURE_FP32_GFLOPS] = {"fp32_gflops", "FP32", "GFLOP/s"},
    [FIGURE_FP64_GFLOPS] = {"fp64_gflops", "FP64", "GFLOP/s"},
    [FIGURE_GLOBAL_GB_PER_S] = {"global_gb_per_s", "Global memory", "GB/s"},
    [FIGURE_CONSTANT_GB_PER_S] = {"constant_gb_per_s", "Constant memory", "GB/s"},
    [FIGURE_LOCAL_GB_PER_S] = {"local_gb_per_s", "Local memory", "GB/s"},
    [FIGURE_LAUNCH_LATENCY_NS] = {"launch_latency_ns", "Launch and wait", "ns"},
    [FIGURE_LAUNCH_INTERVAL_NS] = {"launch_interval_ns", "Launch in a stream", "ns"},
    [FIGURE_SHARES_HOST_MEMORY] = {"shares_host_memory", "Shares host memory", ""},
};

const struct calibration_label curve_labels[CURVE_COUNT] = {
    [CURVE_TO_DEVICE_PAGEABLE] = {"host_to_device_pageable", "Host to device, pageable", "GB/s"},
    [CURVE_TO_DEVICE_PINNED] = {"host_to_device_pinned", "Host to device, pinned", "GB/s"},
    [CURVE_TO_DEVICE_MAPPED] = {"host_to_device_mapped", "Host to device, mapped", "GB/s"},
    [CURVE_TO_HOST_PAGEABLE] = {"device_to_host_pageable", "Device to host, pageable", "GB/s"},
    [CURVE_TO_HOST_PINNED] = {"device_to_host_pinned", "Device to host, pinned", "GB/s"},
    [CURVE_TO_HOST_MAPPED] = {"device_to_host_mapped", "Device to host, mapped", "GB/s"},
    [CURVE_DEVICE_TO_DEVICE] = {"device_to_device", "Device to device", "GB/s"},
    [CURVE_LATENCY] = {"latency", "Latency against working set", "ns"},
    [CURVE_LOCAL_STRIDE] = {"local_stride", "Local-memory cost against stride", "x"},
    [CURVE_LOCAL_OFFSET] = {"local_offset", "Local-memory cost against offset", "x"},
};

/* Far beyond any device, and near enough to 1 that sums, ratios and casts stay in range. */
static bool is_plausible(double value) {
    return value >= 1e-6 && value <= 1e12;
}

void calibration_clear(struct calibration *calibration) {
    *calibration = (struct calibration){0};
    for (int i = 0; i < FIGURE_COUNT; i++)
        calibration->figures[i] = NAN;
}

bool measured_curve_add(struct measured_curve *curve, int64_t x_bytes, double y) {
    if (curve->count >= CURVE_MAX_POINTS || !is_plausible(y) || !is_plausible((double)x_bytes) ||
        (curve->count > 0 && x_bytes <= curve->points[curve->count - 1].x_bytes))
        return false;
    curve->points[curve->count++] = (struct measured_point){x_bytes, y};
    return true;
}

bool calibration_add(struct calibration *calibration, const char *key, int64_t x_bytes,
                     double value) {
    for (int i = 0; i < CURVE_COUNT; i++)
        if (strcmp(key, curve_labels[i].key) == 0)
            return measured_curve_add(&calibration->curves[i], x_bytes, value);
    for (int i = 0; i < FIGURE_COUNT; i++) {
        if (strcmp(key, figure_labels[i].key) != 0)
            continue;
        if (x_bytes != 0 ||
            !(i == FIGURE_SHARES_HOST_MEMORY ? value == 0 || value == 1 : is_plausible(value)))
            return false;
        calibration->figures[i] = value;
    }
    return true;
}

bool calibration_each(const struct calibration *calibration,
                      bool (*visit)(void *context, const char *key, int64_t x_bytes, double value),
                      void *context) {
    bool ok = true;
    for (int i = 0; ok && i < FIGURE_COUNT; i++)
        ok = isnan(calibration->figures[i]) ||
             visit(context, figure_labels[i].key, 0, calibration->figures[i]);
    for (int i = 0; i < CURVE_COUNT; i++) {
        const struct measured_curve *curve = &calibration->curves[i];
        for (size_t j = 0; ok && j < curve->count && j < CURVE_MAX_POINTS; j++)
            ok = visit(context, curve_labels[i].key, curve->points[j].x_bytes, curve->points[j].y);
    }
    return ok;
}
