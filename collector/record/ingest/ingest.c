#include "record/ingest/ingest.h"

#include "base/monotonic.h"
#include "record/ingest/cpu_samples.h"
#include "record/ingest/process.h"
#include "record/ingest/samples.h"
#include "record/ingest/symbols.h"
#include "store/trace_files.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    RECORDS_PER_STEP = 512,
    WORDS_BETWEEN_SIZE_CHECKS = 2048,
    /* Commits let a viewer follow, and keep the write-ahead log short. */
    COMMIT_PERIOD_NS = 500000000,
    RECORDS_PER_COMMIT = 65536,
};

struct ingest {
    struct spool_reader reader;
    struct spool_heading heading;
    char *trace_path;
    const char *output_path;
    struct run run;
    struct merge merge;
    struct map processes; /* number -> struct process * */

    bool has_begun, is_merging, has_end, is_damaged, has_failed;
    struct spool_end end;
    struct spool_mark mark;
    struct error error;

    uint64_t committed_records;
    int64_t committed_ns;
    bool is_dirty;
    uint64_t record_count;
    uint64_t marked_count;        /* the drain's count at `mark` */
    _Atomic uint64_t taken_count; /* and at the last mark whose records are all stored */
};

struct ingest *ingest_create(int spool, const char *trace_path) {
    api_prepare();
    symbols_stay_offline();
    struct ingest *ingest = alloc_zeroed(1, sizeof *ingest);
    ingest->reader.file = spool;
    ingest->output_path = ingest->trace_path = alloc_string(trace_path);
    ingest->merge = MERGE_EMPTY;
    ingest->merge.heading = &ingest->heading;
    ingest->processes = MAP_OF(struct process *);
    return ingest;
}

void ingest_divert(struct ingest *ingest, const char *path) {
    ingest->output_path = path;
}

static bool fail_to_read(struct ingest *ingest, struct error *error) {
    ingest->has_begun = true; /* nothing speaks against the spool */
    errno = ingest->reader.read_errno;
    return error_set_errno(error, "cannot read %s" SPOOL_SUFFIX, ingest->trace_path);
}

static bool begin(struct ingest *ingest, struct error *error) {
    enum spool_start_status status =
        spool_start_read(&ingest->reader, &ingest->run.start, &ingest->heading);
    if (ingest->reader.read_errno)
        return fail_to_read(ingest, error);
    if (status == SPOOL_START_MISSING)
        return error_set(error, "%s" SPOOL_SUFFIX " is not a clprof spool, or holds nothing",
                         ingest->trace_path);
    if (status == SPOOL_START_UNSUPPORTED)
        return error_set(error,
                         "%s" SPOOL_SUFFIX " was written by another version of clprof; "
                         "recover it with that one",
                         ingest->trace_path);
    ingest->has_begun = true;
    if (!trace_files_remove(ingest->output_path, error) ||
        !(ingest->run.writer = writer_create(ingest->output_path, error)))
        return false;
    run_begin(&ingest->run, ingest->heading.command);
    return writer_commit(ingest->run.writer, error);
}

static struct process *find_process(const struct ingest *ingest, uint64_t number) {
    struct process **entry = map_find(&ingest->processes, number);
    return entry ? *entry : NULL;
}

/* Copies the fixed part of a block, if the block is long enough to have it. */
static bool read_head(void *head, size_t head_size, const char **data, size_t *size) {
    if (*size < head_size)
        return false;
    memcpy(head, *data, head_size);
    *data += head_size;
    *size -= head_size;
    return true;
}

static bool take_process(struct ingest *ingest, const char *data, size_t size) {
    struct spool_process head;
    if (!read_head(&head, sizeof head, &data, &size) || find_process(ingest, head.process))
        return false;
    *(struct process **)map_insert(&ingest->processes, head.process, NULL) =
        process_create(&ingest->run, &head, data, size);
    return true;
}

static bool take_records(struct ingest *ingest, const char *data, size_t size) {
    struct spool_records head;
    struct process *process =
        read_head(&head, sizeof head, &data, &size) ? find_process(ingest, head.process) : NULL;
    return process && merge_add(&ingest->merge, process, head.ring, (const uint8_t *)data, size);
}

static bool take_mark(struct ingest *ingest, const char *data, size_t size) {
    struct spool_mark mark;
    if (!read_head(&mark, sizeof mark, &data, &size) || mark.time_ns < ingest->mark.time_ns)
        return false;
    ingest->mark = mark;
    read_head(&ingest->marked_count, sizeof ingest->marked_count, &data, &size);
    host_clock_mark(&ingest->run.clock, mark.ticks, mark.time_ns);
    merge_begin(&ingest->merge, mark.ticks);
    ingest->is_merging = true;
    return true;
}

static void take_all_records(struct ingest *ingest) {
    struct stream *stream;
    merge_begin(&ingest->merge, UINT64_MAX);
    for (const struct record *record; (record = merge_next(&ingest->merge, &stream));)
        process_take(stream, record);
}

static bool take_process_end(struct ingest *ingest, const char *data, size_t size) {
    struct spool_process_end end = {0};
    memcpy(&end, data, size < sizeof end ? size : sizeof end);
    struct process *process = size >= offsetof(struct spool_process_end, startup_ticks)
                                  ? find_process(ingest, end.process)
                                  : NULL;
    if (!process)
        return false;
    /* One that was let go, or has just called exec, can have records from after the mark. */
    if (merge_has_records(&ingest->merge, process))
        take_all_records(ingest);
    struct run *run = &ingest->run;
    if (run->costs.guest_ns < INT64_MAX / 4 && end.startup_ticks <= end.own_ticks) {
        run->costs.guest_ns += host_clock_duration_ns(&run->clock, end.own_ticks);
        run->costs.startup_ns += host_clock_duration_ns(&run->clock, end.startup_ticks);
    }
    process_end(process, ingest->mark.time_ns);
    merge_forget(&ingest->merge, process);
    map_remove(&ingest->processes, end.process);
    process_free(process);
    return true;
}

static bool take_notice(struct ingest *ingest, const char *data, size_t size) {
    size_t topic_size = strnlen(data, size) + 1;
    if (topic_size >= size || data[size - 1] != '\0')
        return false;
    objects_add_notice(ingest->run.writer, data, data + topic_size);
    return true;
}

static bool take_end(struct ingest *ingest, const char *data, size_t size) {
    return ingest->has_end = read_head(&ingest->end, sizeof ingest->end, &data, &size);
}

static bool take_switch(struct ingest *ingest, const char *data, size_t size) {
    struct spool_switch change;
    return read_head(&change, sizeof change, &data, &size) &&
           windows_take_switch(&ingest->run, &change);
}

static void check_size(struct ingest *ingest, uint64_t ticks) {
    if (!ingest->run.is_full)
        run_has_room(&ingest->run, 0, ticks);
}

static bool take_samples(struct ingest *ingest, const char *data, size_t size) {
    return samples_take(&ingest->run, data, size, ingest->mark.ticks);
}

static bool take_cpu_samples(struct ingest *ingest, const char *data, size_t size) {
    return cpu_samples_take(&ingest->run, &ingest->processes, data, size, ingest->mark.ticks);
}

/* Returns false when there is no more for now. */
static bool take_block(struct ingest *ingest) {
    static bool (*const takers[])(struct ingest *, const char *, size_t) = {
        [SPOOL_PROCESS] = take_process,
        [SPOOL_RECORDS] = take_records,
        [SPOOL_MARK] = take_mark,
        [SPOOL_NOTICE] = take_notice,
        [SPOOL_PROCESS_END] = take_process_end,
        [SPOOL_END] = take_end,
        [SPOOL_SAMPLES] = take_samples,
        [SPOOL_CPU_SAMPLES] = take_cpu_samples,
        [SPOOL_SWITCH] = take_switch,
    };
    struct spool_block block;
    const char *data;
    enum spool_status status = spool_read(&ingest->reader, &block, &data);
    ingest->is_damaged = status == SPOOL_DAMAGED;
    if (status != SPOOL_BLOCK)
        return false;
    ingest->run.malformed_records +=
        !takers[block.type] || !takers[block.type](ingest, data, block.size);
    ingest->is_dirty = true;
    return true;
}

/* A kill or a full disk can cut the last block short. Its whole records are still good. */
static void take_remnant(struct ingest *ingest) {
    struct spool_block block;
    const char *data;
    if (!ingest->is_damaged && spool_read_remnant(&ingest->reader, &block, &data) &&
        block.type == SPOOL_RECORDS)
        take_records(ingest, data, block.size);
}

/* Returns how many records it took. */
static unsigned take_some_records(struct ingest *ingest, unsigned most) {
    struct stream *stream;
    const struct record *record = NULL;
    unsigned count = 0;
    for (unsigned words = 0; count < most && words < WORDS_BETWEEN_SIZE_CHECKS &&
                             (record = merge_next(&ingest->merge, &stream));
         count++) {
        process_take(stream, record);
        words += record_words(record->header);
    }
    if (record) {
        check_size(ingest, record->ticks);
        return count;
    }
    ingest->is_merging = false;
    ingest->taken_count = ingest->marked_count;
    size_t cursor = 0;
    for (struct process **process; (process = map_next(&ingest->processes, &cursor, NULL));)
        process_catch_up(*process, ingest->mark.time_ns);
    if (count > 0)
        check_size(ingest, ingest->mark.ticks);
    return count;
}

static bool commit_if_due(struct ingest *ingest, struct error *error) {
    int64_t now_ns = monotonic_ns();
    if (!ingest->is_dirty ||
        (now_ns - ingest->committed_ns < COMMIT_PERIOD_NS &&
         ingest->record_count - ingest->committed_records < RECORDS_PER_COMMIT))
        return true;
    ingest->committed_ns = now_ns;
    ingest->committed_records = ingest->record_count;
    ingest->is_dirty = ingest->is_merging;
    return writer_commit_soon(ingest->run.writer, error);
}

enum ingest_status ingest_step(struct ingest *ingest, struct error *error) {
    enum ingest_status status = INGEST_WORKING;
    if (!ingest->has_failed && !ingest->run.writer) {
        ingest->has_failed = !begin(ingest, &ingest->error);
        ingest->committed_ns = monotonic_ns();
    } else if (!ingest->has_failed) {
        for (unsigned work = 0; work < RECORDS_PER_STEP && status == INGEST_WORKING; work++) {
            if (ingest->is_merging) {
                unsigned count = take_some_records(ingest, RECORDS_PER_STEP - work);
                ingest->record_count += count;
                work += count;
            } else if (!take_block(ingest)) {
                status = INGEST_CAUGHT_UP;
            }
        }
        ingest->has_failed = !commit_if_due(ingest, &ingest->error);
    }
    if (!ingest->has_failed)
        return status;
    *error = ingest->error;
    return INGEST_FAILED;
}

int64_t ingest_reached_ns(const struct ingest *ingest) {
    return ingest->run.start.monotonic_ns + ingest->mark.time_ns;
}

void ingest_hurry(struct ingest *ingest, bool is_hurried) {
    if (ingest->run.writer)
        (is_hurried ? writer_start_thread : writer_stop_thread)(ingest->run.writer);
}

void ingest_set_end(struct ingest *ingest, const struct spool_end *end) {
    ingest->end = *end;
    ingest->has_end = true;
}

struct writer *ingest_finish(struct ingest *ingest, const struct progress *progress,
                             struct error *error) {
    struct stat spool = {0};
    fstat(ingest->reader.file, &spool);
    int64_t first = ingest->reader.offset;
    for (enum ingest_status status; (status = ingest_step(ingest, error)) != INGEST_CAUGHT_UP;) {
        if (status == INGEST_FAILED)
            return NULL;
        ingest_hurry(ingest, true);
        if (!progress_report(progress, (double)(ingest->reader.offset - first) /
                                           (double)(spool.st_size - first + 1))) {
            error_set(error, "interrupted");
            return NULL;
        }
    }
    if (ingest->reader.read_errno) {
        fail_to_read(ingest, error);
        return NULL;
    }
    struct run *run = &ingest->run;
    take_remnant(ingest);
    take_all_records(ingest);
    size_t cursor = 0;
    for (struct process **process; (process = map_next(&ingest->processes, &cursor, NULL));)
        process_end(*process, UNKNOWN);
    if (ingest->is_damaged)
        run_notice(run, "lost",
                   "The spool is damaged from byte %lld on; all after that is missing.",
                   (long long)ingest->reader.offset);
    samples_end(run);
    run_end(run, ingest->has_end ? &ingest->end : NULL, ingest->mark.time_ns,
            (int64_t)(ingest->mark.lost_records & (INT64_MAX >> 1)));
    return writer_commit(run->writer, error) ? run->writer : NULL;
}

bool ingest_has_begun(const struct ingest *ingest) {
    return ingest->has_begun;
}

bool ingest_has_end(const struct ingest *ingest) {
    return ingest->has_end;
}

bool ingest_has_lost_trace(const struct ingest *ingest) {
    return ingest->run.writer && trace_has_moved(writer_trace(ingest->run.writer));
}

uint64_t ingest_record_count(const struct ingest *ingest) {
    return ingest->taken_count;
}

bool ingest_is_full(const struct ingest *ingest) {
    return ingest->run.is_full;
}

void ingest_free(struct ingest *ingest) {
    if (!ingest)
        return;
    size_t cursor = 0;
    for (struct process **process; (process = map_next(&ingest->processes, &cursor, NULL));)
        process_free(*process);
    map_free(&ingest->processes);
    merge_free(&ingest->merge);
    samples_free(&ingest->run);
    cpu_samples_free(&ingest->run);
    run_free(&ingest->run);
    spool_heading_free(&ingest->heading);
    buffer_free(&ingest->reader.window);
    free(ingest->trace_path);
    free(ingest);
}
