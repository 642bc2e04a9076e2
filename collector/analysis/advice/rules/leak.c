/* Memory is allocated again and again while the program works, and never released. */
#include "analysis/advice/rule.h"

enum { LEAST_OBJECTS = 16, LEAST_BYTES = 1 << 20, MANY_OBJECTS = 1000 };

void rule_leak(struct advisor *advisor) {
    /* A program that was cut short may have been about to release them. */
    if (!catalog_has_whole_run(advisor->analysis->catalog))
        return;
    const struct pattern_statistics *largest = NULL;
    int64_t all_bytes = 0;
    FOR_EACH_PATTERN(objects, advisor, PATTERN_LEAK) {
        if (objects->count < LEAST_OBJECTS ||
            (objects->bytes < LEAST_BYTES && objects->count < MANY_OBJECTS))
            continue;
        amount_add(&all_bytes, objects->bytes);
        if (!largest || objects->bytes > largest->bytes)
            largest = objects;
    }
    if (!largest)
        return;
    struct finding *finding = advisor_add_pattern(advisor, largest, UNKNOWN, "Release memory");
    buffer_format(&finding->evidence, "%s objects %s, %s in all, were never released.",
                  units_count(largest->count).text,
                  largest->variant > 0 ? "from this call" : "of one size",
                  units_bytes(largest->bytes).text);
    if (all_bytes > largest->bytes)
        buffer_format(&finding->evidence, " Nor were %s more that piled up elsewhere.",
                      units_bytes(all_bytes - largest->bytes).text);
    buffer_append_text(&finding->change,
                       "Release each object once the program is done with it, "
                       "or reuse one. Otherwise a longer run may exhaust the device's memory.");
}
