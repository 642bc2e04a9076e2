/* The parts of a buffer or an image that a launch changes. Restoring only these leaves the rest of
 * the launch's data in the caches. A part is a run of bytes, of whole rows, or of whole slices. */
#pragma once

#include "intercept/capture/piece.h"

#include <stdbool.h>

enum { CHANGED_MOST_PARTS = 1024 };

struct changed_parts {
    struct piece all;
    int axis;          /* the last one that is longer than a pixel */
    size_t step_bytes; /* from one position on that axis to the next */
    size_t part_bytes;
    bool is_changed[CHANGED_MOST_PARTS];
};

/* Takes any piece of the memory. No part is changed at first. */
void changed_parts_init(struct changed_parts *parts, const struct piece *piece);

/* Adds the parts in which the two versions of a piece differ. */
void changed_parts_add(struct changed_parts *parts, const struct piece *piece, const char *before,
                       const char *after);

/* If `parts` has more than an earlier run found, no run tells where the next will write. All parts
 * then count as changed, and this returns true. */
bool changed_parts_widen(struct changed_parts *parts, const struct changed_parts *earlier);

/* Gives the next box of adjacent changed parts. `*cursor` starts at 0. */
bool changed_parts_next(const struct changed_parts *parts, size_t *cursor, struct piece *box);
