/* Many copies that are too small to be worth what each costs. */
#include "analysis/advice/rule.h"

enum {
    LEAST_SMALL_COPIES = 100,
    SLOW_LINK_RATE = 5, /* bytes a nanosecond */
};

void rule_small_transfers(struct advisor *advisor) {
    FOR_EACH_PATTERN(copies, advisor, PATTERN_SMALL_COPY) {
        if (copies->count < LEAST_SMALL_COPIES)
            continue;
        int64_t joined_ns = copies->bytes / SLOW_LINK_RATE;
        struct finding *finding = advisor_add_pattern(advisor, copies, copies->time_ns - joined_ns,
                                                      "Join small transfers");
        if (!finding)
            continue;
        advice_append_copies(copies, &finding->evidence);
        buffer_format(&finding->evidence,
                      " cost %s each and %s in all, with their calls, to move only %s.",
                      units_duration(amount_mean(copies->time_ns, copies->count)).text,
                      units_duration(copies->time_ns).text, units_bytes(copies->bytes).text);
        buffer_append_text(&finding->change,
                           copies->variant == DIRECTION_HOST_TO_DEVICE
                               ? "Gather the data and write it at once, or with "
                                 "clEnqueueWriteBufferRect if it is strided. A few values can be "
                                 "kernel arguments instead."
                               : "Collect the results in one buffer and read it at once. If the "
                                 "host only checks for the end of a loop, check every few rounds.");
    }
}
