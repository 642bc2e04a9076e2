#include "record/recording.h"

#include "base/monotonic.h"
#include "base/text.h"
#include "intercept/api/api.h"
#include "record/drain.h"
#include "record/follower.h"
#include "record/host.h"
#include "record/launcher.h"
#include "record/spool_start.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/statvfs.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    SHORTEST_PAUSE_NS = 50000,
    /* No thread fills a large ring in this time. From a longer pause, it wakes the collector. */
    SHORT_PAUSE_NS = 1000000,
    LONGEST_PAUSE_NS = 50000000,
    CHECK_PERIOD_NS = 20000000,
    LINGER_NS = 2000000000,
    /* Processes are told of --delay's end this early; the ingest then cuts at the exact time. */
    HEAD_START_NS = 50000000,
    /* How long an early finish waits for the calls and commands that are under way. */
    SETTLE_S = 5,
    /* With --range, the sources go on for this long after a range, in case another follows. */
    RANGE_AFTERMATH_NS = 1000000000,
    MOST_ROW_BYTES = 64, /* that a record usually adds to the trace */
};

struct recording {
    const struct recording_options *options;
    const struct destination *destination;
    struct program *program;
    struct spool_start start;
    struct spool_end end;
    struct listener listener;
    struct record_source *const *sources;
    size_t source_count; /* 0 once they are closed */
    struct drain *drain;
    struct ingest *ingest;
    struct buffer blocks;
    int64_t checked_ns;
    uint64_t checked_records;
    uint64_t stop_ticks, range_count;
    int64_t in_range_ns, to_ns; /* when a matching range was last seen, and the end of --duration */
    bool is_delayed, is_paused, must_finish;
    bool is_spool_broken, has_named_lingerers;
};

static int64_t elapsed_ns(const struct recording *recording) {
    return monotonic_ns() - recording->start.monotonic_ns;
}

static void stop(struct recording *recording, enum stop_reason reason) {
    if (recording->end.stop_reason != STOP_NONE)
        return;
    recording->end.stop_reason = reason;
    drain_read_clocks(recording->start.ticks_from_counter, &recording->stop_ticks,
                      &recording->end.stop_ns);
    recording->end.stop_ns -= recording->start.monotonic_ns;
    drain_set_state(recording->drain, WIRE_STOPPED);
    for (size_t i = 0; i < recording->source_count; i++)
        recording->sources[i]->type->stop(recording->sources[i]);
}

/* Appends the blocks to the spool. On failure errno is the cause. */
static bool write_blocks(struct recording *recording) {
    struct buffer *blocks = &recording->blocks;
    size_t size = blocks->size, done = 0;
    blocks->size = 0;
    for (ssize_t written = 0; done < size; done += (size_t)written) {
        written = write(recording->destination->spool, blocks->data + done, size - done);
        if (written < 0) {
            /* The ingest may have read the part that was written, so nothing can follow it. */
            recording->is_spool_broken = true;
            return false;
        }
    }
    return true;
}

static void flush_blocks(struct recording *recording) {
    if (recording->is_spool_broken) {
        recording->blocks.size = 0;
    } else if (!write_blocks(recording)) {
        struct error error;
        error_set_errno(&error, "the recording has ended, and the program goes on: cannot write %s",
                        recording->destination->spool_path);
        recording->options->say(error.message);
        stop(recording, STOP_DISK);
    }
}

static void add_notice(struct recording *recording, const char *topic, const char *text) {
    spool_add(&recording->blocks, SPOOL_NOTICE, topic, strlen(topic) + 1, text, strlen(text) + 1);
}

static void add_start(struct recording *recording) {
    enum { MAX_COMMAND_BYTES = 1 << 20 };
    const struct recording_options *options = recording->options;
    struct spool_start *start = &recording->start;
    bool from_counter = host_has_safe_counter();
    struct launcher_place place = launcher_place();
    *start = (struct spool_start){
        .ticks_from_counter = from_counter,
        .sample = options->sample,
        .may_stamp = options->may_stamp,
        .from_ns = options->delay_ns,
        .begins_paused = options->begins_paused,
        .picks_ranges = options->range_glob != NULL,
        .to_ns = options->duration_ns && !options->begins_paused
                     ? options->delay_ns + options->duration_ns
                     : INT64_MAX,
        .max_size_bytes = options->max_size_bytes,
        .rank = place.rank,
        .rank_count = place.rank_count,
        .realtime_error_ns = host_realtime_error_ns(),
        .call_cost_ps = host_call_cost_ps(from_counter),
    };
    recording->to_ns = start->to_ns;
    memcpy(start->socket, recording->listener.name, sizeof start->socket);
    struct utsname system = {0};
    uname(&system);
    snprintf(start->host, sizeof start->host, "%s", system.nodename);
    host_name_monotonic_clock(start->monotonic_id, sizeof start->monotonic_id);
    struct buffer command = {0};
    for (char *const *word = options->argv; *word && command.size < MAX_COMMAND_BYTES; word++) {
        buffer_append_text(&command, command.size ? " " : "");
        text_append_shell_word(&command, *word);
    }

    struct timespec wall;
    drain_read_clocks(from_counter, &start->ticks, &start->monotonic_ns);
    clock_gettime(CLOCK_REALTIME, &wall);
    start->realtime_ns = (int64_t)wall.tv_sec * 1000000000 + wall.tv_nsec;
    spool_start_add(&recording->blocks, start, buffer_text(&command));
    buffer_free(&command);
}

/* Leaves room to store what is already in the spool. */
static bool is_disk_nearly_full(const struct recording *recording, int64_t backlog_records) {
    const int64_t most_reserve_bytes = 64 << 20;
    struct statvfs disk;
    if (fstatvfs(recording->destination->spool, &disk) != 0 || disk.f_blocks == 0)
        return false;
    int64_t reserve_bytes = (int64_t)(disk.f_blocks * disk.f_frsize / 2);
    return (int64_t)(disk.f_bavail * disk.f_frsize) - backlog_records * MOST_ROW_BYTES <
           (reserve_bytes < most_reserve_bytes ? reserve_bytes : most_reserve_bytes);
}

static void check_limits(struct recording *recording, int64_t now_ns) {
    /* Waiting in vain for descendants is no part of the run, so no limit ends it. */
    bool is_over =
        recording->program->has_exited && drain_list_processes(recording->drain, NULL) == 0;
    if (recording->end.stop_reason != STOP_NONE || (is_over && now_ns >= recording->start.from_ns))
        return;
    int64_t backlog =
        (int64_t)(drain_record_count(recording->drain) - ingest_record_count(recording->ingest));
    int64_t max_bytes = recording->start.max_size_bytes;
    /* The ingest knows when the trace is full, but must not fall so far behind that the spool
     * outgrows the limit many times over. */
    if (now_ns >= recording->to_ns)
        stop(recording, STOP_DURATION);
    else if (ingest_is_full(recording->ingest) ||
             (max_bytes && now_ns > recording->start.from_ns && backlog > max_bytes / 2))
        stop(recording, STOP_MAX_SIZE);
    else if (backlog > 0 && is_disk_nearly_full(recording, backlog))
        stop(recording, STOP_DISK);
}

static void end_delay_if_due(struct recording *recording) {
    if (!recording->is_delayed || recording->end.stop_reason != STOP_NONE ||
        elapsed_ns(recording) < recording->start.from_ns - HEAD_START_NS)
        return;
    recording->is_delayed = false;
    drain_set_state(recording->drain, WIRE_RECORDING);
}

static void add_switch(struct recording *recording, int64_t time_ns) {
    struct spool_switch block = {time_ns, recording->to_ns, recording->is_paused};
    spool_add(&recording->blocks, SPOOL_SWITCH, &block, sizeof block, NULL, 0);
}

/* A window's ends lie outside all that the processes record in it. */
static void switch_to(struct recording *recording, bool is_paused) {
    if (is_paused == recording->is_paused)
        return;
    int64_t before_ns = elapsed_ns(recording);
    recording->is_paused = is_paused;
    drain_set_state(recording->drain, is_paused ? WIRE_PAUSED : WIRE_RECORDING);
    if (!is_paused && recording->options->duration_ns && recording->to_ns == INT64_MAX)
        recording->to_ns = before_ns + recording->options->duration_ns;
    add_switch(recording, is_paused ? elapsed_ns(recording) : before_ns);
}

static enum wire_answer obey(struct recording *recording, enum wire_purpose request) {
    if (request == WIRE_FINISH) {
        stop(recording, STOP_FINISH);
        recording->to_ns = MIN(recording->to_ns, recording->end.stop_ns);
        if (recording->end.stop_reason == STOP_FINISH)
            add_switch(recording, MAX(recording->end.stop_ns, recording->start.from_ns));
        recording->must_finish = true;
        return WIRE_DONE;
    }
    if (recording->end.stop_reason != STOP_NONE)
        return WIRE_HAS_ENDED;
    if (elapsed_ns(recording) < recording->start.from_ns)
        return WIRE_IS_DELAYED;
    end_delay_if_due(recording);
    switch_to(recording, request == WIRE_STOP);
    return WIRE_DONE;
}

static void steer_sources(struct recording *recording) {
    bool is_paused = recording->is_paused;
    if (recording->start.picks_ranges) {
        uint64_t count;
        int64_t now_ns = monotonic_ns();
        if (drain_is_in_range(recording->drain, &count) || count != recording->range_count)
            recording->in_range_ns = now_ns;
        recording->range_count = count;
        is_paused |= now_ns - recording->in_range_ns > RANGE_AFTERMATH_NS;
    }
    for (size_t i = 0; i < recording->source_count; i++)
        if (recording->sources[i]->type->set_paused)
            recording->sources[i]->type->set_paused(recording->sources[i], is_paused);
}

static void take_requests(struct recording *recording) {
    for (struct arrival request; drain_next_request(recording->drain, &request);) {
        /* The last round may have read its clock before the request was made. A pause's records
         * after that moment have not yet had the chance to cancel out. */
        if (recording->is_paused)
            drain_round(recording->drain, &recording->blocks);
        enum wire_answer answer = obey(recording, request.hello.purpose);
        flush_blocks(recording);
        steer_sources(recording);
        listener_answer(request.link, answer);
    }
}

/* Whether the trace should be finished now, though the program may go on. */
static bool is_done(const struct recording *recording) {
    const struct spool_end *end = &recording->end;
    if (!recording->must_finish && end->stop_reason != STOP_DURATION)
        return false;
    return elapsed_ns(recording) - end->stop_ns > SETTLE_S * INT64_C(1000000000) ||
           drain_has_all_before(recording->drain, recording->start.monotonic_ns + end->stop_ns,
                                recording->stop_ticks);
}

/* After the program has exited: whether its descendants are still worth waiting for. */
static bool should_linger(struct recording *recording) {
    const struct program *program = recording->program;
    if (program->interruption)
        return false;
    if (program->has_descendants && monotonic_ns() - program->exited_ns < LINGER_NS)
        return true;
    if (recording->end.stop_reason != STOP_NONE || !program->has_descendants ||
        drain_list_processes(recording->drain, NULL) == 0)
        return false;
    if (!recording->has_named_lingerers) {
        struct buffer text = {0};
        buffer_append_text(&text, "the program has exited; waiting for ");
        drain_list_processes(recording->drain, &text);
        buffer_append_text(&text, ", still using OpenCL (Ctrl-C stops recording)");
        recording->options->say(buffer_text(&text));
        buffer_free(&text);
        recording->has_named_lingerers = true;
    }
    return true;
}

static void offer_threads(struct recording *recording) {
    for (struct source_thread thread; drain_next_thread(recording->drain, &thread);)
        for (size_t i = 0; i < recording->source_count; i++)
            if (recording->sources[i]->type->add_thread)
                recording->sources[i]->type->add_thread(recording->sources[i], &thread);
}

/* Returns whether a process wants a round at once: a thread of it has begun, or has got busy. */
static bool pause_for(struct recording *recording, int64_t pause_ns) {
    int64_t until_start_ns = recording->start.from_ns - HEAD_START_NS - elapsed_ns(recording);
    if (until_start_ns > 0 && until_start_ns < pause_ns)
        pause_ns = until_start_ns;
    drain_set_asleep(recording->drain, pause_ns > SHORT_PAUSE_NS);
    return program_watch(recording->program, recording->listener.socket, pause_ns);
}

/* Aims to find a small part of the fullest ring in use. */
static double next_pause_ns(const struct recording *recording, double pause_ns, double fullest) {
    double aim = pause_ns > SHORT_PAUSE_NS ? 1.0 / 8 : 1.0 / 16;
    double longest_ns = recording->program->has_exited ? SHORT_PAUSE_NS : LONGEST_PAUSE_NS;
    pause_ns *= fullest > aim ? aim / fullest : 1.125;
    return pause_ns < SHORTEST_PAUSE_NS ? SHORTEST_PAUSE_NS
           : pause_ns > longest_ns      ? longest_ns
                                        : pause_ns;
}

static void collect(struct recording *recording) {
    enum { RECORDS_BETWEEN_CHECKS = 4096 };
    struct program *program = recording->program;
    double pause_ns = SHORT_PAUSE_NS / 4.0;
    do {
        if (pause_for(recording, (int64_t)pause_ns))
            pause_ns = SHORTEST_PAUSE_NS;
        int64_t now_ns = elapsed_ns(recording);
        bool is_due = now_ns - recording->checked_ns >= CHECK_PERIOD_NS;
        if (is_due) {
            recording->checked_ns = now_ns;
            drain_check_processes(recording->drain, program->has_exited);
            for (size_t i = 0; i < recording->source_count; i++)
                recording->sources[i]->type->take(recording->sources[i], &recording->blocks);
        }
        double fullest = drain_round(recording->drain, &recording->blocks);
        flush_blocks(recording);
        end_delay_if_due(recording);
        take_requests(recording);
        steer_sources(recording);
        offer_threads(recording);
        uint64_t records = drain_record_count(recording->drain);
        if (is_due || records - recording->checked_records >= RECORDS_BETWEEN_CHECKS) {
            recording->checked_records = records;
            check_limits(recording, now_ns);
        }
        pause_ns = next_pause_ns(recording, pause_ns, fullest);
    } while (program->has_exited ? should_linger(recording) : !is_done(recording));
}

static void close_sources(struct recording *recording) {
    for (size_t i = 0; i < recording->source_count; i++)
        recording->sources[i]->type->close(recording->sources[i], &recording->blocks);
    recording->source_count = 0;
}

static void add_end(struct recording *recording) {
    struct program *program = recording->program;
    struct buffer text = {0};
    /* The ingest takes a process's samples only before its end. */
    for (size_t i = 0; i < recording->source_count; i++) {
        recording->sources[i]->type->stop(recording->sources[i]);
        recording->sources[i]->type->take(recording->sources[i], &recording->blocks);
    }
    drain_check_processes(recording->drain, true);
    drain_round(recording->drain, &recording->blocks);
    buffer_append_text(&text, "The recording ended while these were still running: ");
    if (drain_list_processes(recording->drain, &text) > 0 && program->has_exited) {
        buffer_append_byte(&text, '.');
        add_notice(recording, "processes", buffer_text(&text));
    }
    buffer_free(&text);
    drain_finish(recording->drain, &recording->blocks);
    close_sources(recording);

    const char *obstacle = program_obstacle(recording->options->argv[0]);
    if (obstacle)
        add_notice(recording, "unseen", obstacle);
    if (recording->listener.met_other_user)
        add_notice(recording, "unseen",
                   "A process of another user was not recorded: only the user who runs clprof can "
                   "write to its trace.");
    if (recording->listener.met_bad_memory)
        add_notice(recording, "lost",
                   "The records of a process could not be taken in: it loaded another version of "
                   "clprof's library, or memory ran out.");
    /* Waiting in vain for descendants is no part of the run. */
    recording->end.end_ns = program->has_exited ? program->exited_ns - recording->start.monotonic_ns
                                                : recording->end.stop_ns;
    recording->end.exit_status = program->has_exited ? program->exit_status : -1;
    recording->end.signal = program->fatal_signal;
    spool_add(&recording->blocks, SPOOL_END, &recording->end, sizeof recording->end, NULL, 0);
    flush_blocks(recording);
    if (recording->is_spool_broken)
        ingest_set_end(recording->ingest, &recording->end);
    program->interruption = 0;
}

struct ingest *recording_run(const struct recording_options *options,
                             const struct destination *destination, struct program *program,
                             struct error *error) {
    struct recording recording = {.options = options,
                                  .destination = destination,
                                  .program = program,
                                  .sources = options->sources.items,
                                  .source_count = options->sources.count};
    *program = PROGRAM_NONE;
    api_prepare();
    if (!listener_open(&recording.listener, error))
        goto done;
    add_start(&recording);
    if (!write_blocks(&recording)) {
        error_set_errno(error, "cannot write %s", destination->trace_path);
        goto done;
    }
    int64_t resume_ns = recording.start.monotonic_ns + options->delay_ns - HEAD_START_NS;
    for (size_t i = 0; i < recording.source_count; i++)
        recording.sources[i]->type->begin(recording.sources[i], resume_ns);
    char session[96];
    snprintf(session, sizeof session, "%s,%u,%u", recording.listener.name,
             (recording.start.ticks_from_counter ? WIRE_READ_COUNTER : 0U) |
                 (options->unwinds ? WIRE_UNWIND : 0U) | (options->may_stamp ? WIRE_STAMP : 0U),
             options->sample);
    if (options->range_glob)
        setenv(WIRE_RANGE_VARIABLE, options->range_glob, true);
    else
        unsetenv(WIRE_RANGE_VARIABLE);
    if (!program_start(program, options->argv, options->parts, session, error))
        goto done;

    recording.drain = drain_create(&recording.listener, &recording.start);
    recording.is_delayed = options->delay_ns > HEAD_START_NS;
    recording.is_paused = options->begins_paused;
    if (recording.is_delayed || recording.is_paused)
        drain_begin_paused(recording.drain, recording.is_delayed ? resume_ns : 0);
    recording.ingest = ingest_create(destination->spool, destination->trace_path);
    struct follower follower;
    follower_start(&follower, recording.ingest);
    collect(&recording);
    follower_stop(&follower);
    add_end(&recording);
    drain_free(recording.drain);
done:
    close_sources(&recording);
    listener_close(&recording.listener);
    buffer_free(&recording.blocks);
    return recording.ingest;
}
