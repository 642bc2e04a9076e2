/* What each calibrated device can do: a row for each figure, measured or read from a curve. */
#include "analysis/sections/calibration.h"

#include "analysis/section.h"
#include "base/units.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

static const struct column columns[] = {
    DEVICE_COLUMNS,
    COLUMN("figure", NULL, TEXT),
    COLUMN(NULL, "Figure", TEXT),
    COLUMN("value", NULL, REAL),
    COLUMN(NULL, "Result", TEXT),
};

static const char not_determined[] = "not determined", not_measured[] = "not measured";

struct rows {
    struct table *table;
    struct datum device_id, device;
};

static void add_text(const struct rows *rows, const char *key, const char *title, double value,
                     const char *text) {
    TABLE_ADD(rows->table, rows->device_id, rows->device, datum_text(key), datum_text(title),
              datum_real(value), datum_text(text));
}

static void add_number(const struct rows *rows, struct calibration_label label, double value,
                       const char *if_missing) {
    static const struct column real = COLUMN(NULL, NULL, REAL);
    struct buffer text = {0};
    if (isnan(value)) {
        buffer_append_text(&text, if_missing);
    } else if (strcmp(label.unit, "B") == 0) {
        buffer_append_text(&text, units_bytes((int64_t)value).text);
    } else if (strcmp(label.unit, "ns") == 0 && value >= 100) {
        buffer_append_text(&text, units_duration(llround(value)).text);
    } else {
        struct datum datum = datum_real(value);
        datum_format(&real, &datum, &text);
        buffer_format(&text, " %s", label.unit);
    }
    add_text(rows, label.key, label.title, value, buffer_text(&text));
    buffer_free(&text);
}

static void add_caches(const struct rows *rows, const struct measured_curve *latency) {
    struct cache_levels caches = reading_cache_levels(latency);
    const char *if_missing = latency->count ? not_determined : not_measured;
    char key[48], title[48];
    if (caches.count == 0)
        add_text(rows, "cache_1_bytes", "Caches", NAN, if_missing);
    for (size_t i = 0; i < caches.count; i++) {
        snprintf(key, sizeof key, "cache_%zu_bytes", i + 1);
        snprintf(title, sizeof title, "Level %zu cache", i + 1);
        add_number(rows, (struct calibration_label){key, title, "B"},
                   (double)caches.levels[i].size_bytes, if_missing);
        snprintf(key, sizeof key, "cache_%zu_latency_ns", i + 1);
        snprintf(title, sizeof title, "Level %zu latency", i + 1);
        add_number(rows, (struct calibration_label){key, title, "ns"}, caches.levels[i].latency_ns,
                   if_missing);
    }
    add_number(rows, (struct calibration_label){"memory_latency_ns", "Memory latency", "ns"},
               caches.memory_latency_ns, if_missing);
}

static void add_banks(const struct rows *rows, const struct measured_curve *curves) {
    struct banks banks = reading_banks(&curves[CURVE_LOCAL_STRIDE], &curves[CURVE_LOCAL_OFFSET]);
    struct unit_text count = units_count(banks.count);
    add_text(rows, "local_banks", "Local-memory banks",
             banks.verdict == BANKS_NOT_DETERMINED ? NAN : (double)banks.count,
             banks.verdict == BANKS_FOUND       ? count.text
             : banks.verdict == BANKS_NONE      ? "none"
             : curves[CURVE_LOCAL_STRIDE].count ? not_determined
                                                : not_measured);
    if (banks.verdict == BANKS_FOUND)
        add_number(rows, (struct calibration_label){"local_bank_bytes", "Bank width", "B"},
                   banks.width_bytes, not_determined);
}

static void add_transfers(const struct rows *rows, const struct calibration *calibration) {
    struct calibration_label label = figure_labels[FIGURE_SHARES_HOST_MEMORY];
    double shares = calibration->figures[FIGURE_SHARES_HOST_MEMORY];
    bool was_measured = calibration->curves[CURVE_TO_HOST_PINNED].count > 0;
    add_text(rows, label.key, label.title, shares,
             shares == 1    ? "yes: a map copies nothing"
             : shares == 0  ? "no"
             : was_measured ? not_determined
                            : not_measured);
    for (int i = 0; i < TRANSFER_CURVE_COUNT; i++) {
        const struct measured_curve *curve = &calibration->curves[i];
        char key[64];
        snprintf(key, sizeof key, "%s_gb_per_s", curve_labels[i].key);
        label = (struct calibration_label){key, curve_labels[i].title, curve_labels[i].unit};
        /* At the largest size, where no cache flatters it. */
        if (curve->count > 0)
            add_number(rows, label, curve->points[curve->count - 1].y, not_measured);
    }
}

static void add_device(const struct rows *rows, const struct calibration *calibration) {
    for (int i = 0; i < FIGURE_COUNT; i++)
        if (i != FIGURE_SHARES_HOST_MEMORY)
            add_number(rows, figure_labels[i], calibration->figures[i], not_measured);
    add_caches(rows, &calibration->curves[CURVE_LATENCY]);
    add_banks(rows, calibration->curves);
    add_transfers(rows, calibration);
}

static void add_date(const struct rows *rows, int64_t measured_s) {
    time_t seconds = measured_s;
    struct tm parts;
    char date[64];
    if (measured_s >= 0 && gmtime_r(&seconds, &parts) &&
        strftime(date, sizeof date, "%F %R UTC", &parts))
        add_text(rows, "measured_s", "Measured", (double)measured_s, date);
}

static bool fill(struct analysis *analysis, struct table *table, struct error *error) {
    (void)error;
    for (size_t i = 0; i < analysis->catalog->devices.count; i++) {
        int64_t id = analysis->catalog->devices.items[i].id;
        const struct calibration *calibration = calibrations_find(&analysis->calibrations, id);
        struct rows rows = {table, DEVICE_DATA(analysis, id)};
        if (calibration) {
            add_device(&rows, calibration);
            add_date(&rows, calibration->measured_s);
        }
    }
    return true;
}

const struct section calibration_section = {
    .name = "calibration",
    .title = "Calibration",
    .empty = "No device was calibrated. After 'clprof calibrate', new traces have this section.",
    SECTION_COLUMNS(columns),
    .fill = fill,
};

struct table *calibration_table(const struct calibration *calibration) {
    struct table *table =
        table_new(calibration_section.name, "Results", columns, COUNT_OF(columns));
    struct rows rows = {table, datum_id(0), datum_text(NULL)};
    add_device(&rows, calibration);
    return table;
}
