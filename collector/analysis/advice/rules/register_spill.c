/* A kernel keeps values in memory for want of registers. */
#include "analysis/advice/rule.h"

enum { REGISTER_BYTES = 4, USUAL_MOST_REGISTERS = 256 };

/* The time that spills cost is not measured. The share of the values that spill stands for it. */
static double judge(struct advisor *advisor, const struct kernel_statistics *launches,
                    const struct shape *shape) {
    if (shape->spill_bytes < LEAST_SPILL_BYTES ||
        !advisor_device_is(advisor, launches->device_id, "gpu"))
        return 0;
    double registers = shape->registers > 0 ? (double)shape->registers : USUAL_MOST_REGISTERS;
    return (double)shape->spill_bytes / ((double)shape->spill_bytes + registers * REGISTER_BYTES);
}

static void describe(const struct shape *shape, struct finding *finding) {
    buffer_format(&finding->evidence, "Each work-item spills %s to memory",
                  units_bytes(shape->spill_bytes).text);
    if (shape->registers > 0)
        buffer_format(&finding->evidence, ", beyond its %s registers",
                      units_count(shape->registers).text);
    buffer_append_byte(&finding->evidence, '.');
    buffer_append_text(
        &finding->change,
        "Keep fewer values live at once: unroll less, shrink private arrays or split "
        "the kernel. If a build option limits the registers, raise the limit.");
}

void rule_register_spill(struct advisor *advisor) {
    advisor_judge_shapes(advisor, &(struct shape_rule){"Keep fewer values live", judge, describe});
}
