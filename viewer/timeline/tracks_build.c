/* Which rows a trace has: for each process its host threads, then its devices. */
#include "timeline/tracks_layout.h"

#include "analysis/track_names.h"
#include "model/format.h"
#include "store/metrics.h"

#include <inttypes.h>
#include <stdlib.h>

/* More than these would push the rest off the screen. */
enum { OPEN_THREADS = 12, OPEN_THREADS_IN_LITTLE_ROOM = 2, OPEN_LANES = 8, OPEN_PROCESSES = 8 };

/* The lanes of one track. */
struct track_entry {
    /* What entries are ordered by. The host is device -1. */
    int64_t rank, process_id, device_id, major, minor, index;
    const struct lane *lanes;
    size_t lane_count;
};

enum { ENTRY_KEYS = 6 };

struct builder {
    struct tracks *tracks;
    const struct outline *outline;
    const struct catalog *catalog;
    struct track_names names;
    const struct memory_graphs *memory;
    bool by_name;
    size_t process_count;
    const metric_array *metrics;
    struct map metric_lanes; /* metric id -> const struct lane * */
    struct map devices;      /* of struct device_graphs, by id */
};

/* What a device's graphs add up: its lanes of every process. */
struct device_graphs {
    struct strip bandwidths[DIRECTION_COUNT], occupancy, busy; /* the rows take them */
    int64_t process_id;                                        /* the last that has a queue on it */
    size_t process_count;
    bool is_placed;
};

static int compare_entries(const void *left, const void *right) {
    int64_t a[ENTRY_KEYS], b[ENTRY_KEYS];
    memcpy(a, left, sizeof a);
    memcpy(b, right, sizeof b);
    for (int i = 0; i < ENTRY_KEYS; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static bool is_same_track(const struct track_key *a, const struct track_key *b) {
    return a->kind == b->kind && a->owner_id == b->owner_id && a->name_id == b->name_id &&
           a->direction == b->direction;
}

static struct track_entry entry_at(const struct outline *outline, size_t index) {
    const struct catalog *catalog = outline->catalog;
    const struct lane *first = &outline->lanes.items[index];
    struct track_entry entry = {.device_id = -1, .index = (int64_t)index, .lanes = first};
    while (index + entry.lane_count < outline->lanes.count &&
           is_same_track(&first->track, &first[entry.lane_count].track))
        entry.lane_count++;
    if (first->track.kind == TRACK_THREAD || first->track.kind == TRACK_RANGE) {
        entry.process_id = catalog_thread(catalog, first->track.owner_id)->process_id;
        entry.major = first->track.owner_id;
        entry.minor = first->track.kind == TRACK_THREAD;
    } else {
        const struct catalog_queue *queue = catalog_queue(catalog, first->track.owner_id);
        entry.process_id = queue->process_id;
        entry.device_id = MAX(queue->device_id, 0);
    }
    if (first->track.kind == TRACK_NAME) {
        entry.major = !(first->styles & 1U << KIND_KERNEL);
        /* The busiest first, once that is settled. */
        entry.minor = outline->is_live ? 0 : -first->busy_ns;
    }
    entry.rank = catalog_process(catalog, entry.process_id)->rank;
    return entry;
}

/* Takes `title` and `note`. The row is valid until the next is added. */
static struct row *add_row(struct builder *builder, enum row_type type, int depth,
                           const int64_t identity[4], char *title, char *note) {
    struct row *row = ARRAY_PUSH(builder->tracks->rows);
    *row = (struct row){.type = type,
                        .key = map_hash(identity, 4 * sizeof *identity, type),
                        .depth = depth - (builder->process_count < 2),
                        .title = format_line(title),
                        .note = note ? format_line(note) : NULL};
    g_free(title);
    g_free(note);
    return row;
}

static bool is_listed(const struct builder *builder, const struct track_entry *entry) {
    return entry->lanes->track.kind != (builder->by_name ? TRACK_QUEUE : TRACK_NAME);
}

static void add_lanes(struct strip *strip, const struct track_entry *entry) {
    for (size_t i = 0; i < entry->lane_count; i++)
        strip_add(strip, &entry->lanes[i]);
}

static void fill_group(const struct builder *builder, struct row *group,
                       const struct track_entry *from, const struct track_entry *to) {
    for (const struct track_entry *entry = from; entry < to; entry++)
        if (is_listed(builder, entry) && entry->lanes->track.kind != TRACK_RANGE)
            add_lanes(&group->all, entry);
}

static char *copy_name(struct buffer *name) {
    return g_strdup(buffer_text(name));
}

static void name_track(struct track_names *names, const struct track_key *key, char **title,
                       char **note) {
    const struct catalog *catalog = names->catalog;
    if (key->kind == TRACK_THREAD) {
        const struct catalog_thread *thread = catalog_thread(catalog, key->owner_id);
        *title = copy_name(track_name_thread(names, key->owner_id));
        *note = thread->id ? g_strdup_printf("tid %" PRId64, thread->tid) : NULL;
    } else if (key->kind == TRACK_RANGE) {
        *title = copy_name(track_name_ranges(names, key->owner_id));
        *note = NULL;
    } else if (key->kind == TRACK_QUEUE) {
        *title = copy_name(track_name_queue(names, key->owner_id));
        *note = g_strdup(track_note_queue(catalog_queue(catalog, key->owner_id)));
    } else {
        *title = g_strdup(format_without_prefix(catalog_name(catalog, key->name_id)));
        *note = g_strdup(format_direction(key->direction));
    }
}

static void add_track(struct builder *builder, const struct track_entry *entry) {
    const struct track_key *key = &entry->lanes->track;
    char *title, *note;
    name_track(&builder->names, key, &title, &note);
    struct row *row =
        add_row(builder, ROW_SPANS, 2,
                (int64_t[]){key->kind, key->owner_id, key->name_id, key->direction}, title, note);
    add_lanes(&row->all, entry);
    for (size_t i = 0; i < entry->lane_count; i++) {
        if (i == 0 || !map_find(&builder->outline->late_lanes, (uint64_t)entry->lanes[i].id))
            *ARRAY_PUSH(row->lanes) = (struct strip){0};
        size_t last = row->lanes.count - 1;
        strip_add(&row->lanes.items[last], &entry->lanes[i]);
        *(struct lane_place *)map_insert(&builder->tracks->lane_rows, (uint64_t)entry->lanes[i].id,
                                         NULL) =
            (struct lane_place){builder->tracks->rows.count - 1, (int)last};
    }
    row->starts_collapsed = row->lanes.count > OPEN_LANES;
}

static void add_samples(struct builder *builder, int64_t thread_id) {
    if (map_find(&builder->outline->samples.threads, (uint64_t)thread_id))
        add_row(builder, ROW_SAMPLES, 2, (int64_t[]){thread_id, 0, 0, 0},
                copy_name(track_name_of_thread(&builder->names, "Samples", thread_id)), NULL)
            ->all = strip_of_samples(builder->outline, thread_id);
}

static struct device_graphs *find_device(struct builder *builder, int64_t device_id) {
    return map_insert(&builder->devices, (uint64_t)device_id, NULL);
}

/* The entries must come in order. */
static void add_to_graphs(struct builder *builder, const struct track_entry *entry) {
    struct device_graphs *device = find_device(builder, entry->device_id);
    device->process_count += !device->process_count || device->process_id != entry->process_id;
    device->process_id = entry->process_id;
    const struct track_key *key = &entry->lanes->track;
    if (key->kind == TRACK_QUEUE)
        add_lanes(&device->busy, entry);
    if (key->kind == TRACK_NAME && key->direction == DIRECTION_NONE)
        return;
    for (size_t i = 0; i < entry->lane_count; i++)
        if (entry->lanes[i].peak > 0)
            strip_add(key->kind == TRACK_QUEUE ? &device->occupancy
                                               : &device->bandwidths[key->direction],
                      &entry->lanes[i]);
}

static void add_graph(struct builder *builder, int64_t device_id, int depth, enum series_kind kind,
                      enum direction direction) {
    const struct device_graphs *device = find_device(builder, device_id);
    struct strip strip =
        kind == SERIES_OCCUPANCY ? device->occupancy : device->bandwidths[direction];
    if (!strip.lanes)
        return;
    struct row *row = add_row(builder, ROW_RATE, depth, (int64_t[]){device_id, kind, direction, 0},
                              g_strdup(track_name_series(kind, direction)), NULL);
    row->all = strip;
    row->graph =
        kind == SERIES_OCCUPANCY
            ? (struct graph_scale){.color = PALETTE_COLOR(occupancy), .whole = GRAPH_FULL_OCCUPANCY}
            : (struct graph_scale){.color = PALETTE_COLOR(directions[direction])};
}

/* Where launches are skipped, the time between the others says nothing. */
static void add_busy(struct builder *builder, int64_t device_id, int depth) {
    struct device_graphs *device = find_device(builder, device_id);
    if (builder->catalog->run.sample > 1)
        strip_clear(&device->busy);
    if (!device->busy.lanes)
        return;
    struct row *row = add_row(builder, ROW_RATE, depth, (int64_t[]){device_id, 0, 0, 2},
                              g_strdup("Device busy"), NULL);
    row->all = device->busy;
    strip_count_overlap_once(&row->all);
    row->graph =
        (struct graph_scale){.color = PALETTE_COLOR(device), .whole = 1, .plots_busy = true};
}

static void add_counter(struct builder *builder, const struct metric_row *metric, int depth) {
    const struct lane *const *lane = map_find(&builder->metric_lanes, (uint64_t)metric->id);
    if (!lane)
        return;
    struct row *row = add_row(builder, ROW_RATE, depth, (int64_t[]){metric->id, 0, 0, 1},
                              g_strdup(track_name_metric(metric->name)), NULL);
    strip_add(&row->all, *lane);
    row->graph = (struct graph_scale){.color = PALETTE_COLOR(counter),
                                      .whole = g_str_equal(metric->unit, "%") ? 100 : 0,
                                      .skips_gaps = true};
}

/* Graphs are of a device as a whole. They stand under its queues if one process uses it, and
 * otherwise in a group of their own at the end. */
static void add_device_wide(struct builder *builder, int64_t device_id, bool needs_group) {
    struct device_graphs *device = find_device(builder, device_id);
    if (device->is_placed)
        return;
    device->is_placed = true;
    int depth = needs_group && builder->process_count > 1 ? 1 : 2;
    if (needs_group)
        add_row(builder, ROW_GROUP, depth - 1, (int64_t[]){device_id, 0, 0, 2},
                copy_name(track_name_device(&builder->names, device_id)),
                depth == 1 ? g_strdup("all processes") : NULL);
    add_busy(builder, device_id, depth);
    for (int direction = DIRECTION_NONE + 1; direction < DIRECTION_COUNT; direction++)
        add_graph(builder, device_id, depth, SERIES_BANDWIDTH, (enum direction)direction);
    add_graph(builder, device_id, depth, SERIES_OCCUPANCY, DIRECTION_NONE);
    for (enum metric order = 0; order <= METRIC_COUNT; order++)
        for (size_t i = 0; i < builder->metrics->count; i++)
            if (builder->metrics->items[i].device_id == device_id &&
                metric_find(builder->metrics->items[i].name) == order)
                add_counter(builder, &builder->metrics->items[i], depth);
    for (size_t i = 0; builder->memory && i < builder->memory->devices.count; i++) {
        const struct memory_graph *graph = &builder->memory->devices.items[i];
        if (graph->device_id == device_id && graph->peak_bytes > 0)
            add_row(builder, ROW_MEMORY, depth, (int64_t[]){device_id, 0, 0, 0},
                    g_strdup(track_name_series(SERIES_MEMORY, DIRECTION_NONE)), NULL)
                ->memory = graph;
    }
}

static void add_other_devices(struct builder *builder, const struct track_entry *from,
                              const struct track_entry *to) {
    for (const struct track_entry *entry = from; entry < to; entry++)
        if (entry->device_id >= 0)
            add_device_wide(builder, entry->device_id, true);
    for (size_t i = 0; i < builder->metrics->count; i++)
        if (map_find(&builder->metric_lanes, (uint64_t)builder->metrics->items[i].id))
            add_device_wide(builder, builder->metrics->items[i].device_id, true);
    for (size_t i = 0; builder->memory && i < builder->memory->devices.count; i++)
        if (builder->memory->devices.items[i].peak_bytes > 0)
            add_device_wide(builder, builder->memory->devices.items[i].device_id, true);
}

static void add_device(struct builder *builder, const struct track_entry *from,
                       const struct track_entry *to) {
    bool is_host = from->device_id < 0;
    int64_t threads = 0;
    for (const struct track_entry *entry = from; entry < to; entry++)
        threads += entry->lanes->track.kind == TRACK_THREAD;
    const struct catalog_device *device = catalog_device(builder->catalog, from->device_id);
    char *title =
        is_host ? g_strdup("Host") : copy_name(track_name_device(&builder->names, device->id));
    char *note = !is_host      ? g_ascii_strup(device->type, -1)
                 : threads > 1 ? g_strdup_printf("%s threads", units_count(threads).text)
                               : NULL;
    struct row *group = add_row(builder, ROW_GROUP, 1,
                                (int64_t[]){from->process_id, from->device_id, 0, 0}, title, note);
    group->starts_collapsed =
        threads > (builder->tracks->has_little_room ? OPEN_THREADS_IN_LITTLE_ROOM : OPEN_THREADS);
    fill_group(builder, group, from, to);
    for (const struct track_entry *entry = from; entry < to; entry++) {
        if (is_listed(builder, entry))
            add_track(builder, entry);
        if (entry->lanes->track.kind == TRACK_THREAD)
            add_samples(builder, entry->lanes->track.owner_id);
        if (entry->lanes->track.kind == (is_host ? TRACK_THREAD : TRACK_QUEUE))
            add_lanes(is_host ? &builder->tracks->all_calls : &builder->tracks->all_commands,
                      entry);
    }
    if (!is_host && find_device(builder, from->device_id)->process_count < 2)
        add_device_wide(builder, from->device_id, false);
}

static void add_process(struct builder *builder, const struct track_entry *from,
                        const struct track_entry *to) {
    if (builder->process_count > 1) {
        const struct catalog_process *process = catalog_process(builder->catalog, from->process_id);
        char *title = copy_name(track_name_process(&builder->names, process->id));
        char *note = g_strdup_printf("pid %" PRId64, process->pid);
        struct row *group =
            add_row(builder, ROW_GROUP, 0, (int64_t[]){from->process_id, 0, 0, 1}, title, note);
        group->starts_collapsed = builder->process_count > OPEN_PROCESSES;
        fill_group(builder, group, from, to);
    }
    for (const struct track_entry *end = from; from < to; from = end) {
        while (end < to && end->device_id == from->device_id)
            end++;
        add_device(builder, from, end);
    }
}

/* A band has only the colour of its longest span, so a short match would be lost in its queue. */
static void add_matches(struct builder *builder, GBytes *matches) {
    size_t name_count;
    const uint8_t *names = g_bytes_get_data(matches, &name_count);
    const lane_array *lanes = &builder->outline->lanes;
    struct strip strip = {0};
    for (const struct lane *lane = lanes->items; lane < lanes->items + lanes->count; lane++)
        if (lane->track.kind == TRACK_NAME && (uint64_t)lane->track.name_id < name_count &&
            names[lane->track.name_id])
            strip_add(&strip, lane);
    if (!strip.lanes)
        return;
    struct row *row = add_row(builder, ROW_SPANS, 2, (int64_t[]){-1, 0, 0, 0},
                              g_strdup("Matching commands"), NULL);
    row->all = *ARRAY_PUSH(row->lanes) = strip;
    row->starts_pinned = true;
    g_array_ref(strip.lanes);
}

void tracks_build(struct tracks *tracks, const Document *document, bool by_name, GBytes *matches) {
    const struct outline *outline = document->outline;
    struct builder builder = {.tracks = tracks,
                              .outline = outline,
                              .catalog = outline->catalog,
                              .names = track_names_open(outline->catalog),
                              .memory = document->memory,
                              .by_name = by_name,
                              .metrics = &outline->metrics,
                              .metric_lanes = MAP_OF(const struct lane *),
                              .devices = MAP_OF(struct device_graphs)};
    struct track_entry *entries = g_new(struct track_entry, outline->lanes.count + 1),
                       *last = entries;
    for (size_t i = 0; i < outline->lanes.count;) {
        const struct lane *lane = &outline->lanes.items[i];
        *last = entry_at(outline, i);
        i += last->lane_count;
        if (lane->track.kind == TRACK_METRIC)
            *(const struct lane **)map_insert(&builder.metric_lanes, (uint64_t)lane->track.owner_id,
                                              NULL) = lane;
        else
            last++;
    }
    qsort(entries, (size_t)(last - entries), sizeof *entries, compare_entries);
    for (const struct track_entry *entry = entries; entry < last; entry++) {
        builder.process_count += entry == entries || entry->process_id != entry[-1].process_id;
        if (entry->device_id >= 0)
            add_to_graphs(&builder, entry);
    }
    tracks_drop_rows(tracks);
    if (matches)
        add_matches(&builder, matches);
    for (const struct track_entry *from = entries, *end = entries; from < last; from = end) {
        while (end < last && end->process_id == from->process_id)
            end++;
        add_process(&builder, from, end);
    }
    add_other_devices(&builder, entries, last);
    tracks_lay_out(tracks);
    track_names_close(&builder.names);
    map_free(&builder.devices);
    map_free(&builder.metric_lanes);
    g_free(entries);
}
