#include "store/timeline/writer.h"

#include "store/timeline/lane.h"

#include <stdlib.h>

enum {
    /* Commands are sorted within a window, since they arrive only roughly in order of time. */
    WINDOW_COMMANDS = 4096,
    WINDOW_KEPT = 512,
    /* Past this many, all lanes are saved and dropped, and read back if they are needed again. */
    MAX_OPEN_LANES = 8192,
};

struct open_track {
    struct track_key key;
    ARRAY(struct open_lane) lanes;
};

struct waiting_command {
    struct span span; /* with the shape as its detail */
    int64_t queue_id, area_bytes;
};

struct timeline_writer {
    struct trace *rows;
    struct lane_store store;
    sqlite3_stmt *find_lanes, *find_queue;
    struct map tracks;      /* hash of the key -> struct open_track * */
    struct map stand_ins;   /* queue id -> the queue that owns its TRACK_NAME tracks */
    struct map first_queue; /* hash of a process and a device -> likewise */
    struct open_track *last_track[TRACK_KIND_COUNT];
    size_t open_lanes;
    bool has_left_out, is_window_sorted;
    size_t window_count;
    struct waiting_command window[WINDOW_COMMANDS];
};

static sqlite3_stmt *prepare(struct lane_store *store, struct trace *trace, const char *sql) {
    sqlite3_stmt *statement = store->failed ? NULL : trace_prepare(trace, sql, &store->error);
    store->failed = !statement;
    return statement;
}

struct timeline_writer *timeline_writer_new(struct trace *rows, struct trace *index) {
    struct timeline_writer *writer = alloc_zeroed(1, sizeof *writer);
    writer->rows = rows;
    writer->tracks = MAP_OF(struct open_track *);
    writer->stand_ins = MAP_OF(int64_t);
    writer->first_queue = MAP_OF(int64_t);
    writer->is_window_sorted = true;
    lane_store_init(&writer->store, index);
    writer->find_lanes =
        prepare(&writer->store, index,
                "SELECT " OPEN_LANE_COLUMNS " FROM lane "
                "WHERE kind = ? AND owner_id = ? AND name_id = ? AND direction = ?");
    writer->find_queue =
        prepare(&writer->store, rows, "SELECT process_id, device_id FROM queue WHERE id = ?");
    return writer;
}

void timeline_writer_share(struct timeline_writer *writer, struct timeline_sharing sharing) {
    writer->store.sharing = sharing;
}

static void save_tracks(struct timeline_writer *writer) {
    size_t cursor = 0;
    for (struct open_track **track; (track = map_next(&writer->tracks, &cursor, NULL));)
        for (size_t i = 0; i < (*track)->lanes.count; i++)
            open_lane_save(&(*track)->lanes.items[i], &writer->store);
}

static void drop_tracks(struct timeline_writer *writer) {
    size_t cursor = 0;
    for (struct open_track **track; (track = map_next(&writer->tracks, &cursor, NULL));) {
        for (size_t i = 0; i < (*track)->lanes.count; i++)
            open_lane_free(&(*track)->lanes.items[i]);
        free((*track)->lanes.items);
        free(*track);
    }
    map_free(&writer->tracks);
    map_free(&writer->stand_ins);
    memset(writer->last_track, 0, sizeof writer->last_track);
    writer->open_lanes = 0;
}

void timeline_writer_free(struct timeline_writer *writer) {
    if (!writer)
        return;
    drop_tracks(writer);
    map_free(&writer->first_queue);
    sqlite3_finalize(writer->find_lanes);
    sqlite3_finalize(writer->find_queue);
    lane_store_free(&writer->store);
    free(writer);
}

static struct open_lane *lane_at(struct timeline_writer *writer, struct open_track *track,
                                 size_t position) {
    while (track->lanes.count <= position) {
        size_t count = track->lanes.count++;
        /* Most tracks have one lane, and a lane is large, so leave no spare room. */
        track->lanes.items = alloc_resize(track->lanes.items, count + 1, sizeof(struct open_lane));
        track->lanes.items[count] = (struct open_lane){.track = track->key, .position = (int)count};
        writer->open_lanes++;
    }
    return &track->lanes.items[position];
}

static struct open_track *open_track(struct timeline_writer *writer, const struct track_key *key) {
    struct open_track *track = alloc_zeroed(1, sizeof *track);
    track->key = *key;
    lane_store_claim(&writer->store);
    sqlite3_stmt *rows = writer->find_lanes;
    sqlite3_bind_int(rows, 1, key->kind);
    sqlite3_bind_int64(rows, 2, key->owner_id);
    sqlite3_bind_int64(rows, 3, key->name_id);
    sqlite3_bind_int(rows, 4, key->direction);
    while (sqlite3_step(rows) == SQLITE_ROW) {
        size_t position = (size_t)sqlite3_column_int(rows, 1) % TRACK_MAX_LANES;
        open_lane_resume(lane_at(writer, track, position), &writer->store, rows);
    }
    if (sqlite3_reset(rows) != SQLITE_OK)
        writer->store.failed = !trace_fail(writer->store.index, &writer->store.error);
    return track;
}

static bool has_key(const struct open_track *track, const struct track_key *key) {
    return track->key.owner_id == key->owner_id && track->key.name_id == key->name_id &&
           track->key.kind == key->kind && track->key.direction == key->direction;
}

static struct open_track *find_track(struct timeline_writer *writer, const struct track_key *key) {
    struct open_track **last = &writer->last_track[key->kind];
    if (*last && has_key(*last, key))
        return *last;
    if (writer->open_lanes >= MAX_OPEN_LANES) {
        lane_store_claim(&writer->store);
        save_tracks(writer);
        drop_tracks(writer);
    }
    uint64_t hash = (uint64_t)key->owner_id << 36 ^ (uint64_t)key->name_id << 8 ^
                    key->direction << 4 ^ key->kind;
    for (;; hash++) {
        struct open_track **track = map_insert(&writer->tracks, hash, NULL);
        if (!*track)
            *track = open_track(writer, key);
        if (has_key(*track, key))
            return *last = *track;
    }
}

static void place(struct timeline_writer *writer, struct track_key key, int first_position,
                  const struct span *span) {
    if (writer->store.failed || span->start_ns < 0 || span->end_ns < span->start_ns ||
        span->end_ns > TIMELINE_MAX_NS)
        return;
    struct open_track *track = find_track(writer, &key);
    size_t position = (size_t)first_position;
    while (position < track->lanes.count &&
           track->lanes.items[position].free_from_ns > span->start_ns)
        position++;
    if (position < TRACK_MAX_LANES)
        open_lane_append(lane_at(writer, track, position), &writer->store, span);
    else
        writer->has_left_out = true;
}

void timeline_writer_add_call(struct timeline_writer *writer, const struct call_row *call) {
    struct span span = span_of_call(call);
    place(writer, (struct track_key){.kind = TRACK_THREAD, .owner_id = call->thread_id},
          call->depth, &span);
}

void timeline_writer_add_range(struct timeline_writer *writer, const struct range_row *range) {
    struct span span = span_of_range(range);
    place(writer, (struct track_key){.kind = TRACK_RANGE, .owner_id = range->thread_id},
          (int)((uint64_t)range->depth % TRACK_MAX_LANES), &span);
}

static int64_t stand_in_for(struct timeline_writer *writer, int64_t queue_id) {
    const int64_t *known = map_find(&writer->stand_ins, (uint64_t)queue_id);
    if (known)
        return *known;
    int64_t stand_in = queue_id;
    lane_store_claim(&writer->store);
    sqlite3_bind_int64(writer->find_queue, 1, queue_id);
    if (sqlite3_step(writer->find_queue) == SQLITE_ROW) {
        const int64_t ids[] = {sqlite3_column_int64(writer->find_queue, 0),
                               sqlite3_column_int64(writer->find_queue, 1)};
        bool is_first;
        int64_t *first = map_insert(&writer->first_queue, map_hash(ids, sizeof ids, 0), &is_first);
        stand_in = *first = is_first ? queue_id : *first;
    }
    sqlite3_reset(writer->find_queue);
    return *(int64_t *)map_insert(&writer->stand_ins, (uint64_t)queue_id, NULL) = stand_in;
}

static int compare_commands(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    if (a->end_ns != b->end_ns)
        return a->end_ns < b->end_ns ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static void place_commands(struct timeline_writer *writer, size_t kept) {
    if (!writer->is_window_sorted)
        qsort(writer->window, writer->window_count, sizeof *writer->window, compare_commands);
    size_t count = writer->window_count - kept;
    for (size_t i = 0; i < count && !writer->store.failed; i++) {
        struct waiting_command *command = &writer->window[i];
        struct span *span = &command->span;
        place(writer, (struct track_key){.kind = TRACK_QUEUE, .owner_id = command->queue_id}, 0,
              span);
        span->detail = command->area_bytes;
        place(writer,
              (struct track_key){TRACK_NAME, span_direction(span),
                                 stand_in_for(writer, command->queue_id), span->name_id},
              0, span);
    }
    memmove(writer->window, writer->window + count, kept * sizeof *writer->window);
    writer->window_count = kept;
    writer->is_window_sorted = true;
}

void timeline_writer_add_command(struct timeline_writer *writer,
                                 const struct command_row *command) {
    if (command->timing != TIMING_OK)
        return;
    struct waiting_command *added = &writer->window[writer->window_count++];
    *added = (struct waiting_command){span_of_command(command), command->queue_id,
                                      graph_area_bytes(command)};
    added->span.detail = command->shape_id > 0 ? command->shape_id : 0;
    if (writer->window_count > 1 && compare_commands(added - 1, added) > 0)
        writer->is_window_sorted = false;
    if (writer->window_count == WINDOW_COMMANDS)
        place_commands(writer, WINDOW_KEPT);
}

static void place_samples(struct timeline_writer *writer, int64_t metric_id) {
    struct track_key key = {.kind = TRACK_METRIC, .owner_id = metric_id};
    sqlite3_stmt *rows = prepare(&writer->store, writer->rows,
                                 "SELECT time_ns, duration_ns, round(value * 1000) FROM sample "
                                 "WHERE metric_id = ? AND time_ns >= ? ORDER BY time_ns");
    if (!rows)
        return;
    struct open_lane *lane = lane_at(writer, find_track(writer, &key), 0);
    sqlite3_bind_int64(rows, 1, metric_id);
    sqlite3_bind_int64(rows, 2, lane->free_from_ns);
    while (sqlite3_step(rows) == SQLITE_ROW) {
        int64_t start_ns = trace_column_integer(rows, 0), length_ns = trace_column_integer(rows, 1);
        int64_t thousandths = trace_column_integer(rows, 2);
        if (start_ns >= lane->free_from_ns && length_ns > 0 && thousandths >= 0)
            open_lane_append(lane, &writer->store,
                             &(struct span){lane->tail_state.id + 1, start_ns, start_ns + length_ns,
                                            thousandths, 0, KIND_OTHER});
    }
    writer->store.failed |= !trace_finalize(writer->rows, rows, &writer->store.error);
}

static void place_metrics(struct timeline_writer *writer) {
    sqlite3_stmt *rows = prepare(&writer->store, writer->rows, "SELECT id FROM metric");
    if (!rows)
        return;
    while (sqlite3_step(rows) == SQLITE_ROW)
        place_samples(writer, sqlite3_column_int64(rows, 0));
    writer->store.failed |= !trace_finalize(writer->rows, rows, &writer->store.error);
}

static bool report(const struct timeline_writer *writer, struct error *error) {
    if (writer->store.failed)
        *error = writer->store.error;
    return !writer->store.failed;
}

bool timeline_writer_flush(struct timeline_writer *writer, struct error *error) {
    lane_store_claim(&writer->store);
    place_commands(writer, 0);
    place_metrics(writer);
    lane_store_claim(&writer->store); /* a lane must not be saved if one of its pages was not */
    save_tracks(writer);
    if (writer->has_left_out && !writer->store.failed)
        writer->store.failed = !trace_execute(
            writer->store.index,
            "INSERT OR IGNORE INTO notice VALUES (NULL, 'timeline', 'More than 256 calls or "
            "commands overlap on one track. The timeline leaves the rest out; all figures count "
            "them.')",
            &writer->store.error);
    writer->has_left_out = false;
    return report(writer, error);
}

/* Makes a lane's summaries again, over the pages of spans that it has. */
struct reweighing {
    struct lane_store *store;
    struct open_lane lane;
    int64_t page_id; /* of the spans to come; 0 for the tail */
};

static enum walk_verdict reweigh_summary(void *context, const struct span_summary *summary) {
    ((struct reweighing *)context)->page_id = summary->page_id;
    return WALK_DESCEND;
}

static bool reweigh_spans(void *context, const struct span *spans, int count) {
    struct reweighing *work = context;
    struct span_summary page = {.page_id = work->page_id};
    for (int i = 0; i < count; i++) {
        if (page.page_id)
            span_summary_add(&page, &spans[i],
                             span_rate(&work->store->rates, TRACK_QUEUE, &spans[i]));
        else
            open_lane_append(&work->lane, work->store, &spans[i]);
    }
    if (page.page_id)
        open_lane_append_page(&work->lane, work->store, &page);
    work->page_id = 0;
    return true;
}

static bool reweigh_queues(struct timeline_writer *writer, struct error *error) {
    struct timeline_reader *reader = timeline_reader_new(writer->rows, writer->store.index, error);
    lane_array lanes = {0};
    bool ok = reader && timeline_read_lanes(reader, &lanes, error);
    for (size_t i = 0; ok && i < lanes.count; i++) {
        const struct lane *lane = &lanes.items[i];
        if (lane->track.kind != TRACK_QUEUE || !(lane->styles & 1U << KIND_KERNEL))
            continue;
        struct reweighing work = {&writer->store,
                                  {.id = lane->id,
                                   .track = lane->track,
                                   .position = lane->position,
                                   .styles = lane->styles},
                                  0};
        struct timeline_walk walk = {false, reweigh_summary, reweigh_spans, &work};
        ok = timeline_walk(reader, lane->id, &walk, error);
        lane_store_claim(&writer->store);
        if (ok)
            open_lane_save(&work.lane, &writer->store);
        open_lane_free(&work.lane);
    }
    free(lanes.items);
    timeline_reader_free(reader);
    return ok && report(writer, error);
}

bool timeline_writer_finish(struct timeline_writer *writer, struct error *error) {
    if (!timeline_writer_flush(writer, error))
        return false;
    drop_tracks(writer);
    graph_occupancies_close(&writer->store.rates);
    return graph_occupancies_open(&writer->store.rates, writer->rows, error) &&
           (!writer->store.rates.find || reweigh_queues(writer, error));
}
