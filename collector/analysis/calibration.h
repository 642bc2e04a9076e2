/* What `clprof calibrate` had measured on a trace's devices. calibration/results.h has the figures
 * and curves, and calibration/reading.h finds cache levels and banks in them. Once loaded, they
 * never change and any thread may read them. */
#pragma once

#include "base/map.h"
#include "calibration/reading.h"
#include "store/trace.h"

struct calibrations {
    struct map by_device;
};

/* Values that cannot be right are left out. Free the result after a failure too. */
bool calibrations_load(struct calibrations *calibrations, struct trace *trace, struct error *error);
void calibrations_free(struct calibrations *calibrations);

/* NULL if the device was not calibrated. */
const struct calibration *calibrations_find(const struct calibrations *calibrations,
                                            int64_t device_id);

/* The rates below go by the driver's time for a command, as a trace's do. Each is NaN if it was not
 * measured or `calibration` is NULL. DIRECTION_DEVICE_TO_DEVICE is a copy within the device. */

/* What one transfer of this size reached. HOST_MEMORY_NONE asks for the fastest kind. */
double calibration_gb_per_s(const struct calibration *calibration, enum direction direction,
                            enum host_memory host_memory, int64_t size_bytes);

/* What the machine can do for such transfers: the best of any kind of host memory, at this size or
 * a larger one, since a program can pin memory and join transfers. 0 bytes gives the best of all.
 */
double calibration_peak_gb_per_s(const struct calibration *calibration, enum direction direction,
                                 int64_t size_bytes);

/* What each of the first TRANSFER_CURVE_COUNT curves is of. */
extern const struct transfer_curve {
    enum direction direction;
    enum host_memory host_memory;
} transfer_curves[TRANSFER_CURVE_COUNT];
