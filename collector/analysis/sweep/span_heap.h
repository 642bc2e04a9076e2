/* Stretches of time, and a heap that gives back the earliest first. A zeroed heap is empty. */
#pragma once

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

/* Spans are ordered by `start_ns`, then `id`. What the other fields mean is up to their user. */
struct sweep_span {
    int64_t start_ns, id, end_ns;
    union {
        int64_t name_id;
        double value;
    };
    uint32_t track;
    uint16_t activity, direction;
};

struct span_heap {
    ARRAY(struct sweep_span) spans; /* the earliest is at index 0 */
};

static inline bool span_is_before(const struct sweep_span *a, const struct sweep_span *b) {
    return a->start_ns < b->start_ns || (a->start_ns == b->start_ns && a->id < b->id);
}

void span_heap_push(struct span_heap *heap, const struct sweep_span *span);
struct sweep_span span_heap_pop(struct span_heap *heap); /* the heap must not be empty */

void span_heap_free(struct span_heap *heap);
