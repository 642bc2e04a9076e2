#include "analysis/sweep/span_heap.h"

#include <stdlib.h>

void span_heap_push(struct span_heap *heap, const struct sweep_span *span) {
    size_t at = heap->spans.count;
    (void)ARRAY_PUSH(heap->spans);
    struct sweep_span *spans = heap->spans.items;
    for (; at > 0 && span_is_before(span, &spans[(at - 1) / 2]); at = (at - 1) / 2)
        spans[at] = spans[(at - 1) / 2];
    spans[at] = *span;
}

struct sweep_span span_heap_pop(struct span_heap *heap) {
    struct sweep_span *spans = heap->spans.items;
    size_t count = --heap->spans.count, at = 0;
    struct sweep_span earliest = spans[0], last = spans[count];
    for (size_t child; (child = at * 2 + 1) < count; at = child) {
        child += child + 1 < count && span_is_before(&spans[child + 1], &spans[child]);
        if (!span_is_before(&spans[child], &last))
            break;
        spans[at] = spans[child];
    }
    spans[at] = last;
    return earliest;
}

void span_heap_free(struct span_heap *heap) {
    free(heap->spans.items);
    *heap = (struct span_heap){0};
}
