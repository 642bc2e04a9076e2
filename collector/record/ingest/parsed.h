/* Calls and info records, taken apart and checked against the API table. */
#pragma once

#include "intercept/api/api.h"
#include "intercept/transport/wire.h"

#include <stddef.h>

/* Bytes within a record, aligned to 8. `data` is NULL where there are none. */
struct item {
    const void *data;
    uint32_t size, whole_size;
};

struct parsed_call {
    enum api_id id;
    const struct api_function *function;
    int32_t status;
    int depth;
    bool is_paused; /* it was recorded only for what it tells of objects */
    const uint64_t *arguments;
    uint64_t returned;
    struct record_command command;
    struct item items[API_MAX_PARAMETERS]; /* set only for the parameters that are followed */
    struct item frames;

    /* The caller's to fill. `row_id` is 0 for a call that is not stored. */
    int64_t start_ns, end_ns, row_id;
    uint64_t end_ticks;
};

/* False if the record is malformed. The call points into the record. */
bool parsed_call_read(const struct record *record, struct parsed_call *call);

/* The argument with a role, or 0 if the function has none. */
static inline uint64_t parsed_argument(const struct parsed_call *call, enum api_role role) {
    int at = (int)call->function->at[role];
    return at == API_ABSENT ? 0 : call->arguments[at];
}

static inline struct item parsed_item_at(const struct parsed_call *call, int parameter) {
    return call->function->followed >> parameter & 1 ? call->items[parameter] : (struct item){0};
}

static inline struct item parsed_item(const struct parsed_call *call, enum api_role role) {
    int at = (int)call->function->at[role];
    return at == API_ABSENT ? (struct item){0} : parsed_item_at(call, at);
}

static inline size_t item_word_count(struct item item) {
    return item.size / 8;
}

/* `otherwise` if the item has no such word. */
static inline uint64_t item_word(struct item item, size_t index, uint64_t otherwise) {
    return index < item_word_count(item) ? ((const uint64_t *)item.data)[index] : otherwise;
}

/* An answer of up to 8 bytes; 0 if it is missing or longer. */
uint64_t item_number(struct item item);

/* A copy up to the first NUL, for the caller to free; NULL if the item is missing. */
char *item_text(struct item item);

struct parsed_info {
    enum info_kind kind;
    uint64_t handle, device;
    const char *answers;
    size_t size;
    int64_t time_ns;
    uint64_t ticks;
};

/* Walks the answers: start with `*at` at 0. */
bool parsed_info_next(const struct parsed_info *info, size_t *at, uint32_t *query,
                      struct item *answer);

struct item parsed_info_find(const struct parsed_info *info, uint32_t query);

/* A size or count as the trace can hold it: UNKNOWN if it is absurd. */
int64_t parsed_size(uint64_t size);
