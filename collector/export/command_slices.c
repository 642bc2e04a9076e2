/* What the devices did, and the arrows that lead to it. */
#include "export/job.h"
#include "store/call_finder.h"

#include <stdlib.h>

/* How many commands back an arrow can start. That is more than the web UI can load. */
enum { REMEMBERED = 1 << 20 };

struct written {
    int64_t id;
    struct placed_slice slice;
};

struct commands {
    struct export_job *job;
    struct call_finder calls;
    struct written *written; /* a ring of the latest, in order of id */
    size_t written_count;
};

static const struct placed_slice *find_written(const struct commands *commands, int64_t id) {
    size_t high = commands->written_count, low = high > REMEMBERED ? high - REMEMBERED : 0;
    if (high == 0)
        return NULL;
    /* Ids differ by at least 1, so the usual wait, for a recent command, takes a short search. */
    uint64_t distance = (uint64_t)commands->written[(high - 1) % REMEMBERED].id - (uint64_t)id;
    if (distance < high - low)
        low = high - 1 - distance;
    for (size_t at = low; low < high; at = (low + high) / 2) {
        const struct written *written = &commands->written[at % REMEMBERED];
        if (written->id == id)
            return &written->slice;
        if (written->id < id)
            low = at + 1;
        else
            high = at;
    }
    return NULL;
}

/* Perfetto drops an arrow that points back in time. Where the error between two clocks puts the
 * command first, the arrow ends later inside it, if it lasts that long. */
static void write_arrow(struct export_job *job, struct placed_slice from, struct placed_slice to,
                        int64_t end_ns) {
    if (to.start_ns < from.start_ns) {
        if (end_ns <= from.start_ns)
            return;
        to.start_ns = from.start_ns;
    }
    events_add_arrow(&job->text, ++job->result->flows, from, to);
}

static bool write_enqueue_arrow(struct commands *commands, const struct command_row *command,
                                struct placed_slice slice, struct error *error) {
    struct export_job *job = commands->job;
    struct time_range range = job->options->range;
    struct call_row call;
    if (job->options->without_calls)
        return true;
    if (!call_finder_find(&commands->calls, command->call_id, &call, error))
        return false;
    if (call.id && call.start_ns <= range.to_ns && job_end_of_call(job, &call) >= range.from_ns)
        write_arrow(job,
                    (struct placed_slice){tracks_calls(job->tracks, call.thread_id), call.start_ns},
                    slice, command->end_ns);
    return true;
}

static bool write_wait_arrows(struct commands *commands, const struct command_row *command,
                              struct placed_slice slice, struct error *error) {
    struct export_job *job = commands->job;
    struct wait_list list;
    if (!details_wait_list(job->details, command->id, &list, error))
        return false;
    for (size_t i = 0; i < list.count; i++) {
        const struct placed_slice *awaited = find_written(commands, list.ids[i]);
        if (awaited)
            write_arrow(job, *awaited, slice, command->end_ns);
        if (!job_drain(job, error))
            return false;
    }
    return true;
}

static bool write_command(void *context, const struct command_row *command, struct error *error) {
    struct commands *commands = context;
    struct export_job *job = commands->job;
    if (command->timing != TIMING_OK) {
        job->result->untimed_commands++;
        return true;
    }
    struct placed_slice slice = {
        tracks_place_command(job->tracks, command->queue_id, command->start_ns, command->end_ns),
        command->start_ns};
    events_begin_slice(&job->text, slice.track, command_kind_name(command->kind),
                       catalog_name(job->catalog, command->name_id), command->start_ns,
                       command->end_ns);
    if (!details_of_command(job->details, command, events_add_detail, &job->text, error))
        return false;
    events_end_slice(&job->text);
    job->result->slices++;
    if (!write_enqueue_arrow(commands, command, slice, error) ||
        !write_wait_arrows(commands, command, slice, error))
        return false;
    commands->written[commands->written_count++ % REMEMBERED] =
        (struct written){command->id, slice};
    return job_drain(job, error);
}

bool job_write_commands(struct export_job *job, struct error *error) {
    struct commands commands = {job, .written = alloc_zeroed(REMEMBERED, sizeof(struct written))};
    bool ok = call_finder_open(&commands.calls, job->trace, error) &&
              scan_commands(job->trace, job->options->range, write_command, &commands,
                            &job->part_progress, error);
    call_finder_close(&commands.calls);
    free(commands.written);
    return ok;
}
