/* The patterns that the tallies in this folder have found so far. They become
 * `statistics.patterns`, from which the rules in advice/ judge. */
#pragma once

#include "analysis/patterns/examples.h"
#include "base/map.h"

struct found_pattern {
    struct pattern_statistics record;
    struct examples examples;
};

struct patterns {
    struct map found; /* the owner frees it */
};

#define PATTERNS_EMPTY ((struct patterns){MAP_OF(struct found_pattern)})

/* Finds or adds the entry, which is valid until the next look-up. */
struct found_pattern *patterns_entry(struct patterns *patterns, enum pattern pattern,
                                     int64_t device_id, int64_t variant);

/* Fills in `patterns` of the statistics. */
bool patterns_store(const struct patterns *patterns, struct trace *trace,
                    struct statistics *statistics, struct error *error);
