#include "analysis/patterns/patterns.h"

#include "analysis/records.h"

struct found_pattern *patterns_entry(struct patterns *patterns, enum pattern pattern,
                                     int64_t device_id, int64_t variant) {
    const int64_t key[] = {pattern, device_id, variant};
    bool added;
    struct found_pattern *found =
        map_insert(&patterns->found, map_hash(key, sizeof key, 0), &added);
    if (added)
        found->record = (struct pattern_statistics){.pattern = pattern,
                                                    .device_id = device_id,
                                                    .variant = variant,
                                                    .from_ns = UNKNOWN,
                                                    .to_ns = UNKNOWN};
    return found;
}

bool patterns_store(const struct patterns *patterns, struct trace *trace,
                    struct statistics *statistics, struct error *error) {
    bool ok = true;
    size_t cursor = 0;
    for (struct found_pattern *found; (found = map_next(&patterns->found, &cursor, NULL));) {
        if (found->examples.count)
            ok = ok && examples_choose(&found->examples, trace, &found->record, error);
        *ARRAY_PUSH(statistics->patterns) = found->record;
    }
    RECORDS_RISING(statistics->patterns, pattern);
    return ok;
}
