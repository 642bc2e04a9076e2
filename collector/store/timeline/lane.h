/* A lane of the timeline's index while it is written. */
#pragma once

#include "store/timeline/page.h"
#include "store/timeline/reader.h"
#include "store/timeline/writer.h"

/* Where lanes go. The first failure sticks, and later writes do nothing. */
struct lane_store {
    struct trace *index;
    struct timeline_sharing sharing; /* zeroed if the connection is not shared */
    sqlite3_stmt *put_page, *put_lane;
    struct graph_occupancies rates;
    struct buffer scratch;
    bool failed;
    struct error error;
};

/* Starts zeroed, but for `track` and `position`. */
struct open_lane {
    int64_t id; /* 0 until it is first saved */
    struct track_key track;
    int position;
    int64_t free_from_ns; /* the earliest start that the next span may have */
    uint32_t styles;
    bool is_dirty;
    /* The tops of the finished subtrees, earliest and so highest first. */
    ARRAY(struct span_summary) root;
    struct buffer tail;
    struct page_state tail_state;
    struct span_summary tail_summary;
};

void lane_store_init(struct lane_store *store, struct trace *index);
void lane_store_free(struct lane_store *store);

/* Call it before any use of the connection. Appending to a lane is none. */
void lane_store_claim(struct lane_store *store);

void open_lane_append(struct open_lane *lane, struct lane_store *store, const struct span *span);

/* Appends a whole page that is already in the store. The tail must be empty. */
void open_lane_append_page(struct open_lane *lane, struct lane_store *store,
                           const struct span_summary *page);

/* Writes the lane's row, if it has changed. */
void open_lane_save(struct open_lane *lane, struct lane_store *store);

/* Takes a saved lane up again, from a row that has these columns. */
#define OPEN_LANE_COLUMNS "id, position, styles, root, tail"
void open_lane_resume(struct open_lane *lane, struct lane_store *store, sqlite3_stmt *row);

void open_lane_free(struct open_lane *lane);
