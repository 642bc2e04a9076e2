#include "record/ingest/timing.h"

#include "record/ingest/backlog.h"
#include "record/ingest/batching.h"
#include "record/ingest/command_buffers.h"
#include "record/ingest/compiles.h"
#include "record/ingest/costs.h"

#include <stdlib.h>

/* A process's commands on one device. */
struct device_batch {
    int64_t device_id, first_seen_ns;
    struct device_clock *clock;
    ARRAY(struct command_times) all_times;
    ARRAY(struct pending) commands;
};

struct timing_state {
    struct map waiting; /* key -> struct pending */
    ARRAY(struct device_batch) batches;
    struct map queue_ends; /* for command_buffers_mend_times */
};

struct timing_state *timing_create(void) {
    struct timing_state *state = alloc_zeroed(1, sizeof *state);
    state->waiting = MAP_OF(struct pending);
    state->queue_ends = MAP_OF(int64_t);
    return state;
}

void timing_free(struct timing_state *state) {
    for (size_t i = 0; i < state->batches.count; i++) {
        device_clock_free(state->batches.items[i].clock);
        free(state->batches.items[i].all_times.items);
        free(state->batches.items[i].commands.items);
    }
    free(state->batches.items);
    map_free(&state->waiting);
    map_free(&state->queue_ends);
    free(state);
}

static void write_command(struct run *run, struct pending *pending, enum timing timing) {
    struct command_row *row = &pending->row;
    row->timing = timing;
    if (timing != TIMING_OK)
        row->queued_ns = row->submit_ns = row->start_ns = row->end_ns = row->duration_ns = UNKNOWN;
    else if (row->end_ns > run->latest_ns)
        run->latest_ns = row->end_ns;
    if (row->end_ns > run->costs.last_end_ns)
        run->costs.last_end_ns = row->end_ns;
    /* Sound drivers give no times for a command that had nothing to do. */
    run->unavailable_commands += timing == TIMING_UNAVAILABLE && row->kind <= KIND_FILL;
    transfers_judge(row, pending->copy_test);
    writer_add_command(run->writer, row, pending->enqueue_start_ns);
    run->held_commands--;
}

void timing_hold(struct process *process, uint64_t key, struct pending *pending) {
    struct run *run = process->run;
    run->held_commands++;
    run->costs.has_captures |= key == COMMAND_CAPTURED;
    if (key < COMMAND_FIRST_KEY) {
        write_command(run, pending,
                      key == COMMAND_SKIPPED    ? TIMING_SKIPPED
                      : key == COMMAND_CAPTURED ? TIMING_CAPTURED
                                                : TIMING_UNAVAILABLE);
        return;
    }
    bool is_new;
    struct pending *entry = map_insert(&process->timing->waiting, key, &is_new);
    if (!is_new)
        write_command(run, entry, TIMING_UNFINISHED);
    *entry = *pending;
}

void timing_note_ready(struct process *process, uint64_t key, int64_t ready_ns) {
    struct pending *pending = map_find(&process->timing->waiting, key);
    if (pending && ready_ns > pending->ready_ns)
        pending->ready_ns = ready_ns;
}

/* Adds the work that the driver's times leave out. */
static void infer_from_times(struct process *process, struct pending *command) {
    backlog_take_times(process, command);
    if (command->is_held_up)
        costs_count_gap(&process->run->costs, &command->row, command->enqueue_end_ns);
    windows_take_command(process->run, command->row.queue_id, command->enqueue_start_ns,
                         command->row.end_ns);
    if (process->handles.created[OBJECT_COMMAND_BUFFER])
        command_buffers_mend_times(&process->timing->queue_ends, command);
    compiles_take_times(process, command);
}

static size_t held_back(const struct device_batch *batch) {
    return batching_held_back(batch->all_times.items, batch->all_times.count);
}

/* Writes all but the last `kept` commands. */
static void write_batch(struct process *process, struct device_batch *batch, size_t kept) {
    struct run *run = process->run;
    size_t count = batch->all_times.count - kept;
    device_clock_map(batch->clock, batch->all_times.items, count);
    for (size_t i = 0; i < count; i++) {
        const struct command_times *times = &batch->all_times.items[i];
        struct command_row *row = &batch->commands.items[i].row;
        if (!row->id)
            continue; /* a marker of our own */
        if (times->is_real) {
            row->queued_ns = row->timed_by == TIMED_BY_KERNEL_CLOCK ? times->enqueue_start_ns
                                                                    : times->host.queued_ns;
            row->submit_ns = times->host.submit_ns;
            row->start_ns = times->host.start_ns;
            row->end_ns = times->host.end_ns;
            row->duration_ns = times->device.end_ns - times->device.start_ns;
            infer_from_times(process, &batch->commands.items[i]);
        }
        write_command(run, &batch->commands.items[i],
                      times->is_real ? TIMING_OK : TIMING_UNAVAILABLE);
    }
    memmove(batch->all_times.items, batch->all_times.items + count,
            kept * sizeof *batch->all_times.items);
    memmove(batch->commands.items, batch->commands.items + count,
            kept * sizeof *batch->commands.items);
    batch->all_times.count = batch->commands.count = kept;
    if (kept > 0)
        batch->first_seen_ns = batch->all_times.items[0].seen_ns;
}

static struct device_batch *batch_of(struct timing_state *state, int64_t device_id) {
    for (size_t i = 0; i < state->batches.count; i++)
        if (state->batches.items[i].device_id == device_id)
            return &state->batches.items[i];
    struct device_batch *batch = ARRAY_PUSH(state->batches);
    *batch = (struct device_batch){.device_id = device_id, .clock = device_clock_create()};
    return batch;
}

static void put_last_in_order(struct device_batch *batch) {
    size_t last = batch->all_times.count - 1;
    size_t later = batching_overtakers(batch->all_times.items, last + 1);
    if (later == 0)
        return;
    struct command_times times = batch->all_times.items[last];
    struct pending command = batch->commands.items[last];
    for (size_t i = last; i > last - later; i--) {
        batch->all_times.items[i] = batch->all_times.items[i - 1];
        batch->commands.items[i] = batch->commands.items[i - 1];
    }
    batch->all_times.items[last - later] = times;
    batch->commands.items[last - later] = command;
}

/* Stamps alone tie the clocks only loosely, so a batch waits for a command that an event timed. */
static void add_to_batch(struct process *process, const struct pending *pending,
                         const struct record *record, struct timestamps device) {
    struct device_batch *batch = batch_of(process->timing, pending->device_id);
    int64_t seen_ns = host_clock_ns(&process->run->clock, record->start_ticks);
    if (batch->all_times.count == 0)
        batch->first_seen_ns = seen_ns;
    bool is_stamped = pending->row.timed_by == TIMED_BY_KERNEL_CLOCK;
    *ARRAY_PUSH(batch->commands) = *pending;
    *ARRAY_PUSH(batch->all_times) = (struct command_times){
        .device = device,
        .enqueue_start_ns = pending->enqueue_start_ns,
        .enqueue_end_ns = pending->enqueue_end_ns,
        .seen_ns = seen_ns,
        .ready_ns = pending->ready_ns,
        .is_sync = pending->row.kind == KIND_SYNC,
        .is_timed_by_event = pending->row.id && !is_stamped,
        .may_be_stamped_late = process->run->last_number[OBJECT_USER_EVENT] > 0,
        .in_order_queue_id = pending->is_in_order ? pending->row.queue_id : 0};
    put_last_in_order(batch);
    if (batch->all_times.count >= (is_stamped ? LARGEST_BATCH : BATCH_COMMANDS))
        write_batch(process, batch, held_back(batch));
}

bool timing_take(struct process *process, const struct record *record) {
    struct record_times times;
    memcpy(&times, record->body, sizeof times);
    struct pending *pending = map_find(&process->timing->waiting, times.key);
    if (!pending)
        return true; /* enqueued outside the recording's window */
    bool is_stamped = record_type(record->header) == RECORD_STAMPS;
    if (is_stamped) {
        pending->row.timed_by = TIMED_BY_KERNEL_CLOCK;
        costs_count_stamps(&process->run->costs,
                           pending->enqueue_end_ns - pending->enqueue_start_ns);
    } else {
        process->run->costs.events_ns += pending->event_cost_ns;
    }
    if (record_result(record->header) < 0)
        write_command(process->run, pending, TIMING_FAILED);
    else
        add_to_batch(process, pending, record,
                     (struct timestamps){(int64_t)times.queued_ns, (int64_t)times.submit_ns,
                                         (int64_t)times.start_ns, (int64_t)times.end_ns});
    map_remove(&process->timing->waiting, times.key);
    return true;
}

bool timing_take_clock(struct process *process, const struct record *record) {
    struct record_clock marker;
    memcpy(&marker, record->body, sizeof marker);
    const struct device *device = handles_detail(&process->handles, marker.device, OBJECT_DEVICE);
    struct host_clock *clock = &process->run->clock;
    const uint64_t *times_ns = marker.times_ns;
    if (device)
        add_to_batch(process,
                     &(struct pending){.row.kind = KIND_SYNC,
                                       .enqueue_start_ns = host_clock_ns(clock, marker.start_ticks),
                                       .enqueue_end_ns = host_clock_ns(clock, marker.end_ticks),
                                       .device_id = device->id},
                     record,
                     (struct timestamps){(int64_t)times_ns[0], (int64_t)times_ns[1],
                                         (int64_t)times_ns[2], (int64_t)times_ns[3]});
    return true;
}

void timing_catch_up(struct process *process, int64_t now_ns) {
    for (size_t i = 0; i < process->timing->batches.count; i++) {
        struct device_batch *batch = &process->timing->batches.items[i];
        if (batch->all_times.count == 0 || batch->first_seen_ns + LONGEST_HOLD_NS > now_ns)
            continue;
        int64_t last_seen_ns = batch->all_times.items[batch->all_times.count - 1].seen_ns;
        write_batch(process, batch, last_seen_ns + LONGEST_HOLD_NS > now_ns ? held_back(batch) : 0);
    }
}

static int compare_ids(const void *one, const void *other) {
    int64_t first = (*(struct pending *const *)one)->row.id;
    int64_t second = (*(struct pending *const *)other)->row.id;
    return (first > second) - (first < second);
}

void timing_end(struct process *process) {
    struct map *waiting = &process->timing->waiting;
    struct pending **ordered = alloc_zeroed(waiting->count, sizeof *ordered);
    size_t count = 0, cursor = 0;
    for (struct pending *pending; (pending = map_next(waiting, &cursor, NULL));)
        ordered[count++] = pending;
    qsort(ordered, count, sizeof *ordered, compare_ids);
    for (size_t i = 0; i < count; i++)
        write_command(process->run, ordered[i], TIMING_UNFINISHED);
    free(ordered);
    map_free(waiting);
}
