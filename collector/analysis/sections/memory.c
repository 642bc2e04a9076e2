/* Allocated memory by device, and the largest objects that were never released. */
#include "analysis/section.h"

static const struct column device_columns[] = {
    COLUMN("device_id", NULL, NUMBER),
    COLUMN("device", NULL, TEXT),
    COLUMN(NULL, "Device", TEXT, .is_context = true),
    COLUMN("peak_bytes", "Peak", BYTES),
    COLUMN("peak_ns", "Peak at", TIME, .optional = 3),
    COLUMN("count", "Objects", COUNT, .optional = 1),
    COLUMN("bytes", "Allocated", BYTES, .optional = 2),
    COLUMN("unreleased_count", "Never released", COUNT),
    COLUMN("unreleased_bytes", "Their size", BYTES),
};

static bool fill_devices(struct analysis *analysis, struct table *table, struct error *error) {
    (void)error;
    for (size_t i = 0; i < analysis->statistics.memory.count; i++) {
        const struct memory_statistics *memory = &analysis->statistics.memory.items[i];
        TABLE_ADD(table, DEVICE_DATA(analysis, memory->device_id),
                  memory->device_id ? section_device(analysis, memory->device_id)
                                    : datum_text("no one device"),
                  datum_integer(memory->peak_bytes), datum_integer(memory->peak_ns),
                  datum_integer(memory->count), datum_integer(memory->bytes),
                  datum_integer(memory->unreleased_count), datum_integer(memory->unreleased_bytes))
            ->place = section_place(memory->peak_ns, 0);
    }
    if (analysis->statistics.unreleased.count > 0 && !catalog_has_whole_run(analysis->catalog))
        table_add_note(table, "The trace does not hold the whole run, so the program may have been "
                              "about to release these objects.");
    return true;
}

const struct section memory_section = {
    .name = "memory",
    .title = "Memory",
    .empty = "No memory was allocated.",
    .brief_rows = 16,
    SECTION_COLUMNS(device_columns),
    .fill = fill_devices,
};

static const struct column object_columns[] = {
    COLUMN("memory_id", "Object", NUMBER),
    COLUMN("type", "Type", TEXT),
    DEVICE_COLUMNS,
    COLUMN("bytes", "Size", BYTES),
    COLUMN("created_ns", "Created", TIME),
    COLUMN("call_id", NULL, NUMBER),
};

static bool fill_objects(struct analysis *analysis, struct table *table, struct error *error) {
    sqlite3_stmt *row = trace_prepare(
        analysis->trace, "SELECT type, device_id, created_ns, call_id FROM memory WHERE id = ?",
        error);
    if (!row)
        return false;
    for (size_t i = 0; i < analysis->statistics.unreleased.count; i++) {
        const struct unreleased_memory *object = &analysis->statistics.unreleased.items[i];
        sqlite3_reset(row);
        sqlite3_bind_int64(row, 1, object->memory_id);
        if (sqlite3_step(row) != SQLITE_ROW)
            break;
        int64_t call_id = sqlite3_column_int64(row, 3);
        TABLE_ADD(table, datum_id(object->memory_id),
                  datum_text((const char *)sqlite3_column_text(row, 0)),
                  DEVICE_DATA(analysis, sqlite3_column_int64(row, 1)), datum_integer(object->bytes),
                  datum_integer(trace_column_integer(row, 2)), datum_id(call_id))
            ->place.call_id = call_id;
    }
    return trace_finalize(analysis->trace, row, error);
}

const struct section unreleased_section = {
    .name = "unreleased",
    .title = "Largest objects never released",
    .parent = "memory",
    .brief_rows = 5,
    SECTION_COLUMNS(object_columns),
    .fill = fill_objects,
};
