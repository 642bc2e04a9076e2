/* What the probes measure on one device; docs/calibrate.md says how. Plain data with no pointers:
 * copy it freely. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum calibration_figure {
    FIGURE_FP32_GFLOPS,
    FIGURE_FP64_GFLOPS,
    FIGURE_GLOBAL_GB_PER_S,
    FIGURE_CONSTANT_GB_PER_S,
    FIGURE_LOCAL_GB_PER_S,
    FIGURE_LAUNCH_LATENCY_NS,  /* from enqueueing a tiny kernel until the wait for it returns */
    FIGURE_LAUNCH_INTERVAL_NS, /* for each of many tiny kernels with one wait at the end */
    FIGURE_SHARES_HOST_MEMORY, /* 1 if a buffer can be mapped without a copy, else 0 */
    FIGURE_COUNT,
};

enum calibration_curve {
    /* GB/s against the size of a transfer. Where mapping copies nothing, it has no curves. */
    CURVE_TO_DEVICE_PAGEABLE,
    CURVE_TO_DEVICE_PINNED,
    CURVE_TO_DEVICE_MAPPED,
    CURVE_TO_HOST_PAGEABLE,
    CURVE_TO_HOST_PINNED,
    CURVE_TO_HOST_MAPPED,
    CURVE_DEVICE_TO_DEVICE,
    /* Nanoseconds for a load, against the working set. */
    CURVE_LATENCY,
    /* The cost of reading local memory, as a multiple of the lowest: against the stride between
     * work-items; and, at a stride that puts them all in one bank, against an offset that every
     * other work-item adds. */
    CURVE_LOCAL_STRIDE,
    CURVE_LOCAL_OFFSET,
    CURVE_COUNT,
    TRANSFER_CURVE_COUNT = CURVE_LATENCY,
};

enum { CURVE_MAX_POINTS = 96 };

/* `x_bytes` rises from point to point and is above 0; `y` is finite and above 0. */
struct measured_curve {
    size_t count;
    struct measured_point {
        int64_t x_bytes;
        double y;
    } points[CURVE_MAX_POINTS];
};

struct calibration {
    int64_t measured_s;           /* since 1970 */
    double figures[FIGURE_COUNT]; /* NaN where there is none */
    struct measured_curve curves[CURVE_COUNT];
};

struct calibration_label {
    const char *key;   /* in JSON, the cache and traces */
    const char *title; /* for people */
    const char *unit;  /* of a figure, or of a curve's y */
};

extern const struct calibration_label figure_labels[FIGURE_COUNT], curve_labels[CURVE_COUNT];

void calibration_clear(struct calibration *calibration);

/* Appends a point. False, with nothing changed, if it would break the rules above. */
bool measured_curve_add(struct measured_curve *curve, int64_t x_bytes, double y);

/* Sets a figure, whose `x_bytes` is 0, or appends to a curve, by key. False for a value that cannot
 * be right. An unknown key is passed over, since a later version may measure more. */
bool calibration_add(struct calibration *calibration, const char *key, int64_t x_bytes,
                     double value);

/* Calls `visit` with all that calibration_add needs to make a copy, until it returns false. */
bool calibration_each(const struct calibration *calibration,
                      bool (*visit)(void *context, const char *key, int64_t x_bytes, double value),
                      void *context);
