/* Gives back the earliest span first, as a heap does. It is faster where most come in order, since
 * those skip the heap. A zeroed queue is empty. */
#pragma once

#include "analysis/sweep/span_heap.h"

struct span_queue {
    ARRAY(struct sweep_span) in_order;
    size_t taken_count; /* from its front */
    struct span_heap others;
};

static inline size_t span_queue_count(const struct span_queue *queue) {
    return queue->in_order.count - queue->taken_count + queue->others.spans.count;
}

void span_queue_push(struct span_queue *queue, const struct sweep_span *span);

/* Takes the earliest span, if there is one that starts before this time. */
bool span_queue_pop_before(struct span_queue *queue, int64_t time_ns, struct sweep_span *span);

/* Drops the later half, and returns the earliest span of that. */
struct sweep_span span_queue_halve(struct span_queue *queue);

void span_queue_free(struct span_queue *queue);
