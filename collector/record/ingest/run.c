#include "record/ingest/run.h"

#include "base/units.h"
#include "record/ingest/stacks.h"
#include "record/ingest/stamp_refusals.h"
#include "store/stacks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void run_notice(struct run *run, const char *topic, const char *format, ...) {
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    objects_add_notice(run->writer, topic, text);
}

void run_begin(struct run *run, const char *command) {
    struct spool_start *start = &run->start;
    start->host[sizeof start->host - 1] = '\0';
    start->monotonic_id[sizeof start->monotonic_id - 1] = '\0';
    run->resumed_ns = start->from_ns;
    run->to_ns = start->to_ns;
    run->clock.origin_ticks = start->ticks;
    run->clock.from_counter = start->ticks_from_counter;
    run->platforms = run->sites = MAP_OF(int64_t);
    run->devices = MAP_OF(void *);
    run->frames = frames_create();
    run->stacks = stacks_create();

    struct writer *writer = run->writer;
    windows_begin(run);
    writer_set_text(writer, "clprof_version", CLPROF_VERSION);
    writer_set_text(writer, "command", command);
    writer_set_text(writer, "host", start->host);
    writer_set_integer(writer, "start_ns", start->from_ns);
    writer_set_integer(writer, "start_realtime_ns", start->realtime_ns);
    writer_set_integer(writer, "start_monotonic_ns", start->monotonic_ns);
    writer_set_integer(writer, "sample", start->sample ? start->sample : 1);
    writer_set_integer(writer, "calls_only", start->sample == 0);
    writer_set_text(writer, "timing", start->may_stamp ? "auto" : "events");
    writer_set_integer(writer, "lost_records", 0);
    if (*start->monotonic_id)
        writer_set_text(writer, "monotonic_id", start->monotonic_id);
    if (start->realtime_error_ns >= 0)
        writer_set_integer(writer, "realtime_error_ns", start->realtime_error_ns);
    if (start->rank >= 0)
        writer_set_integer(writer, "rank", start->rank);
    if (start->rank_count > 0)
        writer_set_integer(writer, "rank_count", start->rank_count);
}

/* Keeps back room for the commands in hand, and for what is derived from the rows at the end. */
bool run_has_room(struct run *run, size_t bytes, uint64_t ticks) {
    enum {
        COMMAND_BYTES = 80,
        SHAPE_BYTES = 256,
        SAMPLE_BYTES = 64,
        STATISTICS_BYTES = 64, /* of a queue, a site or a range's name */
        SPARE_BYTES = 96 << 10,
        SPARE_DIVISOR = 16
    };
    int64_t limit = run->start.max_size_bytes;
    int64_t coming =
        (int64_t)bytes + run->held_commands * COMMAND_BYTES + run->shape_count * SHAPE_BYTES +
        run->sample_count * SAMPLE_BYTES +
        (run->queue_count + (int64_t)run->sites.count + run->range_name_count) * STATISTICS_BYTES +
        SPARE_BYTES;
    if (limit <= 0 || writer_fits(run->writer, limit - limit / SPARE_DIVISOR - coming))
        return true;
    int64_t now_ns = host_clock_ns(&run->clock, ticks);
    run->to_ns = now_ns < run->to_ns ? now_ns : run->to_ns;
    run->is_full = true;
    return false;
}

static void explain_stop(struct run *run, enum stop_reason reason, int64_t end_ns) {
    static const char *const keys[STOP_REASON_COUNT] = {NULL,   "duration", "max-size",
                                                        "disk", "finish",   "windows"};
    if (reason != STOP_NONE)
        writer_set_text(run->writer, "stop_reason", keys[reason]);
    if (reason == STOP_DURATION)
        run_notice(run, "stopped",
                   "The recording stopped at %s, the end of --duration; the program went on.",
                   units_duration(run->start.to_ns).text);
    if (reason == STOP_FINISH)
        run_notice(run, "stopped", "The recording was finished at %s; the program went on.",
                   units_duration(run->start.to_ns).text);
    if (reason == STOP_WINDOWS)
        run_notice(run, "stopped",
                   "The recording stopped at %s, after about a million windows; the program went "
                   "on. Record a few long stretches instead.",
                   units_duration(end_ns).text);
    if (reason == STOP_MAX_SIZE)
        run_notice(run, "stopped",
                   "The recording stopped at %s to stay within --max-size %s; the program went on.",
                   units_duration(end_ns).text, units_bytes(run->start.max_size_bytes).text);
    if (reason == STOP_DISK)
        run_notice(
            run, "stopped",
            "The recording stopped at %s because the disk was nearly full; the program went on.",
            units_duration(end_ns).text);
}

static void explain_gaps(struct run *run, int64_t lost_records) {
    if (lost_records > 0)
        run_notice(run, "lost",
                   "%s records were lost: the collector did not take them in time, or the program "
                   "could get no memory for them.",
                   units_count(lost_records).text);
    if (run->malformed_records > 0)
        run_notice(run, "lost", "%s records were damaged and are left out.",
                   units_count(run->malformed_records).text);
    if (run->unavailable_commands > 0)
        run_notice(
            run, "timing",
            "Device times are unavailable for %s command%s: the driver gave no timestamps, or "
            "impossible ones.",
            units_count(run->unavailable_commands).text, run->unavailable_commands == 1 ? "" : "s");
}

static void explain_emptiness(struct run *run, enum stop_reason reason) {
    if (run->call_count == 0 && (run->start.begins_paused || run->start.picks_ranges))
        run_notice(run, "empty", "The program made no OpenCL calls while the recording was on.");
    else if (run->call_count == 0 && reason == STOP_DURATION)
        run_notice(
            run, "empty",
            "No OpenCL calls were recorded in the %s of --duration; --delay moves that window.",
            units_duration(run->start.to_ns - run->start.from_ns).text);
    else if (run->call_count == 0 && reason != STOP_NONE)
        run_notice(run, "empty", "No OpenCL calls were recorded before the recording stopped.");
    else if (run->call_count == 0 && run->start.from_ns > 0)
        run_notice(run, "empty", "No OpenCL calls were recorded after --delay %s.",
                   units_duration(run->start.from_ns).text);
    else if (run->call_count == 0)
        run_notice(run, "empty",
                   "No OpenCL calls were recorded. If the program makes some, 'clprof doctor' says "
                   "what can be recorded here.");
}

void run_end(struct run *run, const struct spool_end *end, int64_t marked_ns,
             int64_t lost_records) {
    struct writer *writer = run->writer;
    enum stop_reason reason =
        end && end->stop_reason < STOP_REASON_COUNT ? end->stop_reason : STOP_NONE;
    int64_t end_ns = !end ? marked_ns : reason != STOP_NONE ? end->stop_ns : end->end_ns;
    if (end_ns < run->latest_ns)
        end_ns = run->latest_ns;
    if (run->to_ns < end_ns || run->has_later_calls) {
        reason = run->windows.are_too_many       ? STOP_WINDOWS
                 : run->to_ns < run->start.to_ns ? STOP_MAX_SIZE
                 : reason == STOP_FINISH         ? STOP_FINISH
                                                 : STOP_DURATION;
        end_ns = run->to_ns > run->latest_ns ? run->to_ns : run->latest_ns;
    }
    stacks_cut_samples(writer, end_ns);
    writer_set_integer(writer, "end_ns", end_ns > run->start.from_ns ? end_ns : run->start.from_ns);
    writer_set_integer(writer, "lost_records", lost_records + run->malformed_records);
    bool was_on = windows_end(run, end_ns);
    costs_end(run);
    if (end) {
        if (end->exit_status >= 0)
            writer_set_integer(writer, "exit_status", end->exit_status);
        if (end->signal)
            writer_set_integer(writer, "signal", end->signal);
    } else {
        run_notice(run, "recovered",
                   "The collector was cut off %s into the run. What the program did after that is "
                   "missing, and so is its exit status.",
                   units_duration(marked_ns).text);
    }
    explain_stop(run, reason, end_ns);
    explain_gaps(run, lost_records);
    if (was_on)
        explain_emptiness(run, reason);
    stamp_refusals_end(run);
}

void run_free(struct run *run) {
    size_t cursor = 0;
    for (void **device; (device = map_next(&run->devices, &cursor, NULL));)
        free(*device);
    map_free(&run->devices);
    map_free(&run->platforms);
    windows_free(&run->windows);
    stamp_refusals_free(run);
    map_free(&run->sites);
    stacks_free(run->stacks);
    frames_free(run->frames);
    free(run->clock.pieces.items);
    free(run->costs.calls_by_thread.items);
    map_free(&run->costs.queue_ends);
    buffer_free(&run->scratch);
    writer_free(run->writer);
}
