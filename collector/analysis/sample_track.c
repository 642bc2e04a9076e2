#include "analysis/sample_track.h"

#include "analysis/amount.h"

#include <stdlib.h>

static bool load_threads(struct sample_index *index, struct trace *trace, struct error *error) {
    sqlite3_stmt *rows = trace_prepare(
        trace,
        "WITH RECURSIVE pick(id) AS (SELECT max(id) FROM cpu_sample UNION ALL "
        "SELECT id - 1 - (SELECT max(id) FROM cpu_sample) / 50000 FROM pick WHERE id > 1) "
        "SELECT thread_id, max(id) FROM pick CROSS JOIN cpu_sample USING (id) GROUP BY 1",
        error);
    while (rows && sqlite3_step(rows) == SQLITE_ROW) {
        map_insert(&index->threads, (uint64_t)sqlite3_column_int64(rows, 0), NULL);
        index->version = amount_max(index->version, sqlite3_column_int64(rows, 1));
    }
    return rows && trace_finalize(trace, rows, error);
}

static bool load_routines(struct sample_index *index, struct trace *trace, struct error *error) {
    struct stack_reader *reader = stack_reader_open(trace, error);
    sqlite3_stmt *rows = reader ? trace_prepare(trace, "SELECT id FROM routine", error) : NULL;
    struct buffer title = {0};
    while (rows && sqlite3_step(rows) == SQLITE_ROW) {
        int64_t id = sqlite3_column_int64(rows, 0);
        struct routine_row routine = stack_reader_routine(reader, id);
        const char *path = routine.file ? routine.file : routine.module;
        title.size = 0;
        routine_append_title(&routine, &title);
        struct routine_label *label = map_insert(&index->routines, (uint64_t)id, NULL);
        if (!label->title)
            *label = (struct routine_label){alloc_string(buffer_text(&title)),
                                            path ? alloc_string(path) : NULL, routine.origin};
    }
    buffer_free(&title);
    bool ok = rows && trace_finalize(trace, rows, error);
    return stack_reader_close(reader, error) && ok;
}

bool sample_index_load(struct sample_index *index, struct trace *trace, struct error *error) {
    *index = (struct sample_index){0, MAP_OF(bool), MAP_OF(struct routine_label)};
    return load_threads(index, trace, error) &&
           (index->version == 0 || load_routines(index, trace, error));
}

void sample_index_free(struct sample_index *index) {
    size_t cursor = 0;
    for (struct routine_label *label; (label = map_next(&index->routines, &cursor, NULL));) {
        free(label->title);
        free(label->path);
    }
    map_free(&index->routines);
    map_free(&index->threads);
}

const struct routine_label *sample_index_routine(const struct sample_index *index, int64_t id) {
    static const struct routine_label unknown = {.title = (char *)"(unknown)"};
    const struct routine_label *label = map_find(&index->routines, (uint64_t)id);
    return label ? label : &unknown;
}

/* A running sample is drawn over the processor time before it, up to this much. Any wider, it would
 * seem to tell of each call that lies beside it. */
enum {
    LONGEST_RUN_NS = 20000000,
    LONGEST_RUN_CELLS = 160,
    LONGEST_WHOLE_CELL_NS = 1 << 28,
    MIDDLE_NS = 30000000
};

struct tile_reading {
    struct trace *trace;
    struct stack_reader *stacks;
    int64_t thread_id;
    struct tile_place place;
    struct tile_cell *cells;
};

/* Boyer and Moore's vote, which finds a majority with one counter. */
static void vote(struct tile_cell *cell, const struct span *span, int64_t time_ns) {
    bool is_same = cell->longest.id == span->id && cell->longest.style == span->style;
    cell->is_used = true;
    cell->weight += (double)(is_same ? time_ns : -time_ns);
    if (cell->weight < 0) {
        cell->weight = -cell->weight;
        cell->longest = *span;
    }
}

static void take_sample(const struct tile_reading *tile, const struct cpu_sample_row *sample,
                        struct time_range range) {
    bool is_running = sample->state == THREAD_RUNNING;
    int64_t most_ns =
        amount_min(INT64_C(1) << tile->place.shift, LONGEST_RUN_NS / LONGEST_RUN_CELLS) *
        LONGEST_RUN_CELLS;
    int64_t start_ns = sample->time_ns - (is_running ? amount_min(sample->weight_ns, most_ns) : 0);
    int64_t from_ns = amount_max(start_ns, range.from_ns);
    int64_t to_ns = amount_min(sample->time_ns + (is_running ? 0 : sample->weight_ns), range.to_ns);
    const struct stack_frame *frames;
    size_t count = stack_reader_frames(tile->stacks, sample->stack_id, &frames);
    if (count == 0)
        return;
    const struct stack_frame *owner = stack_owner(frames, count);
    struct span span = {.id = owner->routine_id, .detail = owner->line, .style = sample->state};
    for (int64_t end_ns; from_ns < to_ns; from_ns = end_ns) {
        int64_t cell = from_ns >> tile->place.shift;
        end_ns = amount_min((cell + 1) << tile->place.shift, to_ns);
        vote(&tile->cells[cell - tile->place.number * TILE_CELLS], &span, end_ns - from_ns);
    }
}

static bool read_stretch(const struct tile_reading *tile, int64_t from_ns, int64_t length_ns,
                         struct error *error) {
    struct time_range range = {from_ns, from_ns + length_ns};
    struct sample_reader reader;
    bool ok = sample_reader_open(&reader, tile->trace,
                                 (struct time_range){from_ns, range.to_ns + LONGEST_RUN_NS}, error);
    for (struct cpu_sample_row sample; ok && sample_reader_next(&reader, &sample);)
        if (sample.thread_id == tile->thread_id)
            take_sample(tile, &sample, range);
    return sample_reader_close(&reader, error) && ok;
}

bool sample_track_read_tile(struct trace *trace, int64_t thread_id, struct tile_place place,
                            struct tile_cell cells[TILE_CELLS], struct error *error) {
    struct tile_reading tile = {trace, stack_reader_open(trace, error), thread_id, place, cells};
    int64_t cell_ns = INT64_C(1) << place.shift, from_ns = place.number * TILE_CELLS * cell_ns;
    bool ok = tile.stacks != NULL;
    if (cell_ns <= LONGEST_WHOLE_CELL_NS)
        ok = ok && read_stretch(&tile, from_ns, TILE_CELLS * cell_ns, error);
    else
        for (int i = 0; ok && i < TILE_CELLS; i++)
            ok = read_stretch(&tile, from_ns + i * cell_ns + cell_ns / 2, MIDDLE_NS, error);
    return stack_reader_close(tile.stacks, error) && ok;
}
