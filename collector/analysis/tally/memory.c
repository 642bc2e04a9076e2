#include "analysis/tally/memory.h"

#include "analysis/amount.h"
#include "analysis/memory_levels.h"
#include "analysis/records.h"
#include "base/map.h"

static struct memory_statistics *find_device(struct map *devices, int64_t device_id) {
    bool added;
    struct memory_statistics *device = map_insert(devices, (uint64_t)device_id, &added);
    if (added)
        *device = (struct memory_statistics){.device_id = device_id, .peak_ns = UNKNOWN};
    return device;
}

static bool count_objects(struct trace *trace, struct time_range window, struct map *devices,
                          struct statistics *statistics, struct error *error) {
    sqlite3_stmt *objects = trace_prepare(
        trace, "SELECT size_bytes, id, device_id, released_ns IS NULL " MEMORY_IN_RANGE_SQL, error);
    if (!objects)
        return false;
    sqlite3_bind_int64(objects, 1, window.from_ns);
    sqlite3_bind_int64(objects, 2, window.to_ns);
    while (sqlite3_step(objects) == SQLITE_ROW) {
        struct unreleased_memory object = {amount_max(trace_column_integer(objects, 0), 0),
                                           sqlite3_column_int64(objects, 1)};
        struct memory_statistics *device = find_device(devices, sqlite3_column_int64(objects, 2));
        device->count++;
        amount_add(&device->bytes, object.bytes);
        if (sqlite3_column_int(objects, 3)) {
            device->unreleased_count++;
            amount_add(&device->unreleased_bytes, object.bytes);
            RECORDS_OFFER(statistics->unreleased, object, LONGEST_KEPT);
        }
    }
    return trace_finalize(trace, objects, error);
}

static bool keep_peak(void *devices, const struct series_point *point, struct error *error) {
    (void)error;
    struct memory_statistics *device = find_device(devices, point->device_id);
    if (amount_round(point->value) > device->peak_bytes) {
        device->peak_bytes = amount_round(point->value);
        device->peak_ns = point->time_ns;
    }
    return true;
}

bool memory_tally_run(struct trace *trace, struct time_range window, struct statistics *statistics,
                      struct error *error) {
    struct map devices = MAP_OF(struct memory_statistics);
    bool ok = count_objects(trace, window, &devices, statistics, error) &&
              memory_levels_scan(trace, window, keep_peak, &devices, error);
    size_t cursor = 0;
    for (struct memory_statistics *device; (device = map_next(&devices, &cursor, NULL));)
        *ARRAY_PUSH(statistics->memory) = *device;
    RECORDS_RISING(statistics->memory, device_id);
    map_free(&devices);
    return ok;
}
