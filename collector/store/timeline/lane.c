#include "store/timeline/lane.h"

#include <stdlib.h>

void lane_store_init(struct lane_store *store, struct trace *index) {
    *store = (struct lane_store){.index = index};
    store->put_page = trace_prepare(index, "INSERT INTO lane_page VALUES (NULL, ?)", &store->error);
    if (store->put_page)
        store->put_lane =
            trace_prepare(index, "INSERT OR REPLACE INTO lane VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?)",
                          &store->error);
    store->failed = !store->put_lane;
}

void lane_store_free(struct lane_store *store) {
    sqlite3_finalize(store->put_page);
    sqlite3_finalize(store->put_lane);
    graph_occupancies_close(&store->rates);
    buffer_free(&store->scratch);
}

void lane_store_claim(struct lane_store *store) {
    if (store->sharing.claim && !store->sharing.claim(store->sharing.context, &store->error))
        store->failed = true;
}

static void bind_bytes(sqlite3_stmt *statement, int parameter, const struct buffer *bytes) {
    sqlite3_bind_blob64(statement, parameter, bytes->data, bytes->size, SQLITE_STATIC);
}

/* Returns the new row's id. */
static int64_t insert(struct lane_store *store, sqlite3_stmt *statement) {
    sqlite3_step(statement);
    if (sqlite3_reset(statement) != SQLITE_OK)
        store->failed = !trace_fail(store->index, &store->error);
    return sqlite3_last_insert_rowid(trace_database(store->index));
}

static int64_t put_page(struct lane_store *store, const struct buffer *bytes) {
    if (store->failed)
        return 0;
    if (store->sharing.add_page)
        return store->sharing.add_page(store->sharing.context, bytes->data, bytes->size);
    bind_bytes(store->put_page, 1, bytes);
    return insert(store, store->put_page);
}

void open_lane_append_page(struct open_lane *lane, struct lane_store *store,
                           const struct span_summary *page) {
    *ARRAY_PUSH(lane->root) = *page;
    /* As a counter carries: a full run of one level becomes one summary of the next. */
    for (int level = 0; lane->root.count >= PAGE_SUMMARIES; level++) {
        struct span_summary *run = lane->root.items + lane->root.count - PAGE_SUMMARIES;
        if (run->level != level)
            break;
        struct span_summary parent = {.level = level + 1};
        for (int i = 0; i < PAGE_SUMMARIES; i++)
            span_summary_merge(&parent, &run[i]);
        store->scratch.size = 0;
        page_put_summaries(&store->scratch, run, PAGE_SUMMARIES);
        parent.page_id = put_page(store, &store->scratch);
        *run = parent;
        lane->root.count -= PAGE_SUMMARIES - 1;
    }
    lane->is_dirty = true;
}

void open_lane_append(struct open_lane *lane, struct lane_store *store, const struct span *span) {
    page_put_span(&lane->tail, &lane->tail_state, span);
    span_summary_add(&lane->tail_summary, span, span_rate(&store->rates, lane->track.kind, span));
    lane->free_from_ns = span->style & SPAN_ENDLESS ? INT64_MAX : span->end_ns;
    lane->styles |= 1U << span_class(span) | (span->style & SPAN_FLAGS) << LANE_FLAGS_SHIFT;
    lane->is_dirty = true;
    if (lane->tail_summary.count < PAGE_SPANS)
        return;
    lane->tail_summary.page_id = put_page(store, &lane->tail);
    open_lane_append_page(lane, store, &lane->tail_summary);
    lane->tail.size = 0;
    lane->tail_state = (struct page_state){0};
    lane->tail_summary = (struct span_summary){0};
}

void open_lane_save(struct open_lane *lane, struct lane_store *store) {
    if (!lane->is_dirty || store->failed)
        return;
    struct span_summary all = {0};
    for (size_t i = 0; i < lane->root.count; i++)
        span_summary_merge(&all, &lane->root.items[i]);
    span_summary_merge(&all, &lane->tail_summary);
    const int64_t columns[] = {lane->id,
                               lane->track.kind,
                               lane->track.owner_id,
                               lane->track.name_id,
                               lane->track.direction,
                               lane->position,
                               all.count,
                               all.start_ns,
                               all.end_ns,
                               all.busy_ns,
                               lane->styles};
    int parameter = 1;
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        sqlite3_bind_int64(store->put_lane, parameter++, columns[i]);
    if (lane->id == 0)
        sqlite3_bind_null(store->put_lane, 1);
    sqlite3_bind_double(store->put_lane, parameter++, all.peak);
    store->scratch.size = 0;
    page_put_summaries(&store->scratch, lane->root.items, lane->root.count);
    bind_bytes(store->put_lane, parameter++, &store->scratch);
    bind_bytes(store->put_lane, parameter, &lane->tail);
    lane->id = insert(store, store->put_lane);
    lane->is_dirty = false;
}

void open_lane_resume(struct open_lane *lane, struct lane_store *store, sqlite3_stmt *row) {
    struct span_summary root[ROOT_MAX_SUMMARIES];
    struct span tail[PAGE_SPANS];
    const void *data = sqlite3_column_blob(row, 3);
    int root_count =
        page_get_summaries(data, (size_t)sqlite3_column_bytes(row, 3), root, ROOT_MAX_SUMMARIES);
    data = sqlite3_column_blob(row, 4);
    int tail_count = page_get_spans(data, (size_t)sqlite3_column_bytes(row, 4), tail);
    if (root_count < 0 || tail_count < 0)
        store->failed = !error_set(&store->error, "%s: cannot read back its timeline index",
                                   trace_path(store->index));
    lane->id = sqlite3_column_int64(row, 0);
    lane->styles = (uint32_t)sqlite3_column_int64(row, 2);
    for (int i = 0; i < root_count; i++) {
        *ARRAY_PUSH(lane->root) = root[i];
        lane->free_from_ns = root[i].flags & SPAN_ENDLESS ? INT64_MAX : root[i].end_ns;
    }
    for (int i = 0; i < tail_count; i++)
        open_lane_append(lane, store, &tail[i]);
    lane->is_dirty = false;
}

void open_lane_free(struct open_lane *lane) {
    free(lane->root.items);
    buffer_free(&lane->tail);
}
