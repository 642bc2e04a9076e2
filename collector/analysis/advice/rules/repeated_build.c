/* A process builds what it has built before. */
#include "analysis/advice/rule.h"

void rule_repeated_build(struct advisor *advisor) {
    const struct pattern_statistics *builds = advisor_longest_pattern(advisor, PATTERN_REBUILD);
    if (!builds)
        return;
    struct finding *finding = advisor_add_pattern(advisor, builds, builds->time_ns, "Build once");
    if (!finding)
        return;
    buffer_format(&finding->evidence,
                  "%s build%s repeated an earlier one, with the same source, options and "
                  "device, and took %s.",
                  units_count(builds->count).text, builds->count == 1 ? "" : "s",
                  units_duration(builds->time_ns).text);
    buffer_append_text(&finding->change,
                       "Build each program once and keep it, with its context and its kernels.");
}
