/* The length of the union of spans that come in order of their start. An overlap of two kinds of
 * span is then the sum of their covers, less the cover of both together. */
#pragma once

#include "analysis/amount.h"
#include "analysis/sweep/span_heap.h"

struct cover {
    int64_t total_ns, until_ns;
};

static inline void cover(struct cover *cover, const struct sweep_span *span) {
    if (span->end_ns > cover->until_ns) {
        cover->total_ns += span->end_ns - amount_max(span->start_ns, cover->until_ns);
        cover->until_ns = span->end_ns;
    }
}
