#include "analysis/calibration.h"

#include <math.h>

/* Bounds the memory that a forged trace can ask for. */
enum { MOST_DEVICES = 4096 };

const struct transfer_curve transfer_curves[TRANSFER_CURVE_COUNT] = {
    [CURVE_TO_DEVICE_PAGEABLE] = {DIRECTION_HOST_TO_DEVICE, HOST_MEMORY_PAGEABLE},
    [CURVE_TO_DEVICE_PINNED] = {DIRECTION_HOST_TO_DEVICE, HOST_MEMORY_PINNED},
    [CURVE_TO_DEVICE_MAPPED] = {DIRECTION_HOST_TO_DEVICE, HOST_MEMORY_MAPPED},
    [CURVE_TO_HOST_PAGEABLE] = {DIRECTION_DEVICE_TO_HOST, HOST_MEMORY_PAGEABLE},
    [CURVE_TO_HOST_PINNED] = {DIRECTION_DEVICE_TO_HOST, HOST_MEMORY_PINNED},
    [CURVE_TO_HOST_MAPPED] = {DIRECTION_DEVICE_TO_HOST, HOST_MEMORY_MAPPED},
    [CURVE_DEVICE_TO_DEVICE] = {DIRECTION_DEVICE_TO_DEVICE, HOST_MEMORY_NONE},
};

bool calibrations_load(struct calibrations *calibrations, struct trace *trace,
                       struct error *error) {
    calibrations->by_device = MAP_OF(struct calibration);
    /* The tables are optional. */
    if (sqlite3_table_column_metadata(trace_database(trace), NULL, "calibration", NULL, NULL, NULL,
                                      NULL, NULL, NULL) != SQLITE_OK)
        return true;
    sqlite3_stmt *rows =
        trace_prepare(trace,
                      "SELECT device_id, measured_s, name, x_bytes, value FROM calibration_value "
                      "JOIN calibration USING (device_id) ORDER BY device_id, name, x_bytes",
                      error);
    if (!rows)
        return false;
    while (sqlite3_step(rows) == SQLITE_ROW && calibrations->by_device.count < MOST_DEVICES) {
        bool is_new;
        struct calibration *calibration =
            map_insert(&calibrations->by_device, (uint64_t)sqlite3_column_int64(rows, 0), &is_new);
        if (is_new)
            calibration_clear(calibration);
        calibration->measured_s = trace_column_integer(rows, 1);
        const char *key = (const char *)sqlite3_column_text(rows, 2);
        calibration_add(calibration, key ? key : "", sqlite3_column_int64(rows, 3),
                        sqlite3_column_double(rows, 4));
    }
    return trace_finalize(trace, rows, error);
}

void calibrations_free(struct calibrations *calibrations) {
    map_free(&calibrations->by_device);
}

const struct calibration *calibrations_find(const struct calibrations *calibrations,
                                            int64_t device_id) {
    return map_find(&calibrations->by_device, (uint64_t)device_id);
}

static double best_of(const struct calibration *calibration, struct transfer_curve wanted,
                      double (*read)(const struct measured_curve *, int64_t), int64_t size_bytes) {
    double best = NAN;
    for (int i = 0; calibration && i < TRANSFER_CURVE_COUNT; i++)
        if (transfer_curves[i].direction == wanted.direction &&
            (wanted.host_memory == HOST_MEMORY_NONE ||
             wanted.host_memory == transfer_curves[i].host_memory))
            best = fmax(best, read(&calibration->curves[i], size_bytes));
    return best;
}

double calibration_gb_per_s(const struct calibration *calibration, enum direction direction,
                            enum host_memory host_memory, int64_t size_bytes) {
    return best_of(calibration, (struct transfer_curve){direction, host_memory}, reading_gb_per_s,
                   size_bytes);
}

double calibration_peak_gb_per_s(const struct calibration *calibration, enum direction direction,
                                 int64_t size_bytes) {
    return best_of(calibration, (struct transfer_curve){direction, HOST_MEMORY_NONE},
                   reading_peak_gb_per_s, size_bytes);
}
