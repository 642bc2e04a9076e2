/* The ranges that the program named, with the device time of the commands enqueued inside. */
#include "analysis/section.h"

#include "analysis/amount.h"

static const struct column columns[] = {
    COLUMN("name", "Range", TEXT),
    COLUMN("count", "Count", COUNT),
    COLUMN("total_ns", "Total", DURATION),
    COLUMN("mean_ns", "Mean", DURATION, .optional = 2),
    COLUMN("max_ns", "Max", DURATION, .optional = 5),
    COLUMN("commands", "Commands", COUNT, .optional = 4),
    COLUMN("device_ns", "On device", DURATION),
    COLUMN("kernel_ns", "Kernels", DURATION, .optional = 3),
    COLUMN("transfer_ns", "Transfers", DURATION, .optional = 3),
    COLUMN("unfinished", NULL, COUNT),
    COLUMN("estimated", NULL, FLAG),
};

static struct datum device_time(const struct enqueued *enqueued, int64_t time_ns,
                                bool has_kernels) {
    bool is_known = !enqueued->count || enqueued->timed_count || enqueued->estimated_count;
    return datum_estimate(datum_integer(is_known ? time_ns : UNKNOWN),
                          has_kernels && enqueued->estimated_count > 0);
}

static bool fill(struct analysis *analysis, struct table *table, struct error *error) {
    (void)error;
    bool has_unfinished = false;
    for (size_t i = 0; i < analysis->statistics.ranges.count; i++) {
        const struct range_statistics *range = &analysis->statistics.ranges.items[i];
        const struct enqueued *enqueued = &range->enqueued;
        has_unfinished |= range->unfinished_count > 0;
        TABLE_ADD(table, section_name(analysis, range->name_id), datum_integer(range->count),
                  datum_integer(range->total_ns),
                  datum_integer(amount_mean(range->total_ns, range->outer_count)),
                  datum_integer(range->longest_ns), datum_integer(enqueued->count),
                  device_time(enqueued, enqueued->device_ns, true),
                  device_time(enqueued, enqueued->kernel_ns, true),
                  device_time(enqueued, enqueued->transfer_ns, false),
                  datum_integer(range->unfinished_count),
                  datum_integer(enqueued->estimated_count > 0))
            ->place = section_place(range->longest_start_ns, range->longest_ns);
    }
    if (table->rows.count)
        table_add_note(table, "On device: the commands enqueued inside, whenever they ran. A range "
                              "includes those nested in it.");
    else
        table_add_note(table, "No range was named. Programs do that with clprof_range_push.");
    if (has_unfinished)
        table_add_note(
            table, "A range that was never popped lasts until its process or the recording ends.");
    return true;
}

const struct section ranges_section = {
    .name = "ranges",
    .title = "Ranges",
    .brief_rows = 12,
    SECTION_COLUMNS(columns),
    .fill = fill,
};
