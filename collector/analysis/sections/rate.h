/* The columns that give a transfer's bandwidth, and compare it with what the machine can do. */
#pragma once

#include "analysis/section.h"

#include <math.h>

#define RATE_COLUMNS                                                                               \
    COLUMN("gb_per_s", "GB/s", BANDWIDTH),                                                         \
        COLUMN("peak_gb_per_s", "Peak", BANDWIDTH, .optional = 4),                                 \
        COLUMN("peak_share", "Of peak", FRACTION, .optional = 1)
#define RATE_DATA(gb_per_s, peak)                                                                  \
    datum_real(gb_per_s), datum_real(peak), datum_real((gb_per_s) / (peak))

/* NaN without a calibration, and for data from another device, which no probe measures. */
static inline double rate_peak_gb_per_s(const struct analysis *analysis, int64_t device_id,
                                        int64_t source_device_id, enum direction direction,
                                        int64_t size_bytes) {
    return source_device_id
               ? NAN
               : calibration_peak_gb_per_s(calibrations_find(&analysis->calibrations, device_id),
                                           direction, size_bytes);
}
