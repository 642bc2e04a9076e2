/* Large copies to or from a device that works in the host's memory. */
#include "analysis/advice/rule.h"

void rule_needless_copy(struct advisor *advisor) {
    FOR_EACH_PATTERN(copies, advisor, PATTERN_BUFFER_COPY) {
        struct finding *finding =
            advisor_memory_kind(advisor, copies->device_id) != MEMORY_KIND_HOST
                ? NULL
                : advisor_add_pattern(advisor, copies, copies->device_ns, "Map instead of copying");
        if (!finding)
            continue;
        advice_append_copies(copies, &finding->evidence);
        buffer_format(&finding->evidence,
                      " took %s, though this device works in the host's memory.",
                      units_duration(copies->device_ns).text);
        buffer_format(&finding->change,
                      "Create the buffer with CL_MEM_ALLOC_HOST_PTR, or with CL_MEM_USE_HOST_PTR "
                      "over page-aligned memory, and %s the data in place between "
                      "clEnqueueMapBuffer and clEnqueueUnmapMemObject.",
                      copies->variant == DIRECTION_HOST_TO_DEVICE ? "produce" : "use");
    }
}
