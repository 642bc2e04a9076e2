/* Allocated memory over time. Views, such as sub-buffers, take none. */
#pragma once

#include "analysis/series.h"

/* Visits the points of SERIES_MEMORY, as series_scan describes them. */
bool memory_levels_scan(struct trace *trace, struct time_range range, series_visitor *visit,
                        void *context, struct error *error);

/* The objects that take memory during the range ?1 to ?2. */
#define MEMORY_IN_RANGE_SQL                                                                        \
    "FROM memory WHERE parent_id IS NULL AND size_bytes >= 0 AND "                                 \
    "coalesce(created_ns, 0) <= ?2 AND (released_ns IS NULL OR "                                   \
    "released_ns >= max(coalesce(created_ns, 0), ?1))"
