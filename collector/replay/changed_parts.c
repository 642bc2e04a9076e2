#include "replay/changed_parts.h"

#include <string.h>
#include <sys/param.h>

/* Starting a copy takes longer than copying this much. */
enum { LEAST_PART_BYTES = 64 << 10 };

void changed_parts_init(struct changed_parts *parts, const struct piece *piece) {
    const size_t *whole = piece->whole;
    *parts = (struct changed_parts){
        .all = {.region = {whole[0], whole[1], whole[2]},
                .size_bytes = whole[0] * whole[1] * whole[2] * piece->pixel_bytes,
                .whole = {whole[0], whole[1], whole[2]},
                .pixel_bytes = piece->pixel_bytes},
        .axis = whole[2] > 1 ? 2 : whole[1] > 1};
    parts->step_bytes = parts->all.size_bytes / whole[parts->axis];
    size_t least_bytes = MAX(howmany(parts->all.size_bytes, CHANGED_MOST_PARTS), LEAST_PART_BYTES);
    parts->part_bytes = roundup(least_bytes, parts->step_bytes);
}

void changed_parts_add(struct changed_parts *parts, const struct piece *piece, const char *before,
                       const char *after) {
    for (size_t at = 0, size; at < piece->size_bytes; at += size) {
        size_t offset = piece->offset_bytes + at;
        size = MIN(piece->size_bytes - at, parts->part_bytes - offset % parts->part_bytes);
        if (memcmp(before + at, after + at, size) != 0)
            parts->is_changed[offset / parts->part_bytes] = true;
    }
}

bool changed_parts_widen(struct changed_parts *parts, const struct changed_parts *earlier) {
    if (memcmp(parts->is_changed, earlier->is_changed, sizeof parts->is_changed) == 0)
        return false;
    for (size_t i = 0; i < howmany(parts->all.size_bytes, parts->part_bytes); i++)
        parts->is_changed[i] = true;
    return true;
}

bool changed_parts_next(const struct changed_parts *parts, size_t *cursor, struct piece *box) {
    while (*cursor < CHANGED_MOST_PARTS && !parts->is_changed[*cursor])
        ++*cursor;
    if (*cursor == CHANGED_MOST_PARTS)
        return false;
    *box = parts->all;
    box->offset_bytes = *cursor * parts->part_bytes;
    while (*cursor < CHANGED_MOST_PARTS && parts->is_changed[*cursor])
        ++*cursor;
    box->size_bytes = MIN(*cursor * parts->part_bytes, box->size_bytes) - box->offset_bytes;
    box->origin[parts->axis] = box->offset_bytes / parts->step_bytes;
    box->region[parts->axis] = box->size_bytes / parts->step_bytes;
    return true;
}
