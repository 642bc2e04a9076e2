#include "analysis/sweep/span_queue.h"

#include <stdlib.h>
#include <string.h>

void span_queue_push(struct span_queue *queue, const struct sweep_span *span) {
    struct sweep_span *in_order = queue->in_order.items;
    if (queue->taken_count > queue->in_order.count / 2) {
        queue->in_order.count -= queue->taken_count;
        memmove(in_order, in_order + queue->taken_count, queue->in_order.count * sizeof *in_order);
        queue->taken_count = 0;
    }
    if (queue->in_order.count > 0 && span_is_before(span, &in_order[queue->in_order.count - 1]))
        span_heap_push(&queue->others, span);
    else
        *ARRAY_PUSH(queue->in_order) = *span;
}

bool span_queue_pop_before(struct span_queue *queue, int64_t time_ns, struct sweep_span *span) {
    const struct sweep_span *other = queue->others.spans.count ? queue->others.spans.items : NULL;
    const struct sweep_span *first = queue->taken_count < queue->in_order.count
                                         ? &queue->in_order.items[queue->taken_count]
                                         : other;
    if (other && span_is_before(other, first))
        first = other;
    if (!first || first->start_ns >= time_ns)
        return false;
    *span = first == other ? span_heap_pop(&queue->others)
                           : queue->in_order.items[queue->taken_count++];
    return true;
}

static int compare_spans(const void *a, const void *b) {
    return span_is_before(b, a) - span_is_before(a, b);
}

struct sweep_span span_queue_halve(struct span_queue *queue) {
    while (queue->others.spans.count)
        *ARRAY_PUSH(queue->in_order) = queue->others.spans.items[--queue->others.spans.count];
    size_t count = span_queue_count(queue);
    qsort(queue->in_order.items + queue->taken_count, count, sizeof(struct sweep_span),
          compare_spans);
    queue->in_order.count = queue->taken_count + count / 2;
    return queue->in_order.items[queue->in_order.count];
}

void span_queue_free(struct span_queue *queue) {
    free(queue->in_order.items);
    span_heap_free(&queue->others);
    *queue = (struct span_queue){0};
}
