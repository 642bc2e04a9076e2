/* Memory is released and allocated again, where it could have been kept. */
#include "analysis/advice/rule.h"

enum { LEAST_REPEATS = 10 };

/* The mean leaves out the longest release, which is often that of one large object at the end. */
static int64_t releasing_ns(const struct advisor *advisor, int64_t repeats) {
    static const char *const functions[] = {"clReleaseMemObject", "clSVMFree", "clMemFreeINTEL",
                                            "clMemBlockingFreeINTEL"};
    double total_ns = 0, count = 0;
    for (size_t i = 0; i < advisor->statistics->calls.count; i++) {
        const struct call_statistics *calls = &advisor->statistics->calls.items[i];
        const char *name = catalog_name(advisor->analysis->catalog, calls->name_id);
        for (size_t function = 0; function < COUNT_OF(functions); function++) {
            if (calls->returned.count > 1 && strcmp(name, functions[function]) == 0) {
                total_ns += (double)calls->returned.total_ns - (double)calls->returned.max_ns;
                count += (double)calls->returned.count - 1;
            }
        }
    }
    return total_ns > 0 ? amount_round(total_ns / count * (double)repeats) : 0;
}

void rule_repeated_alloc(struct advisor *advisor) {
    const struct pattern_statistics *objects =
        advisor_longest_pattern(advisor, PATTERN_REALLOCATION);
    if (!objects || objects->count < LEAST_REPEATS)
        return;
    int64_t stake_ns = objects->time_ns + releasing_ns(advisor, objects->count);
    struct finding *finding = advisor_add_pattern(advisor, objects, stake_ns, "Reuse buffers");
    if (!finding)
        return;
    buffer_format(&finding->evidence,
                  "%s objects of %s on average were allocated after one of about their size "
                  "had been released. Creating and releasing them took %s.",
                  units_count(objects->count).text,
                  units_bytes(amount_mean(objects->bytes, objects->count)).text,
                  units_duration(stake_ns).text);
    buffer_append_text(&finding->change,
                       "Allocate before the loop and reuse the objects, or keep a pool. This "
                       "may save more, since drivers put off some of the work until first use.");
}
