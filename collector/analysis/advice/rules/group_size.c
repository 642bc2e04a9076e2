/* Work-groups that do not fill their last warp or wave. */
#include "analysis/advice/rule.h"

static const double LEAST_IDLE_SHARE = 0.1;

enum { USUAL_SIZE = 128 };

static int64_t lane_count(const struct shape *shape) {
    return (shape_group_size(shape) + shape->simd_width - 1) / shape->simd_width *
           shape->simd_width;
}

static double judge(struct advisor *advisor, const struct kernel_statistics *launches,
                    const struct shape *shape) {
    /* With fewer groups than units, larger groups would only leave more units without one. */
    if (!advisor_device_is(advisor, launches->device_id, "gpu") || shape->simd_width <= 0 ||
        shape_group_size(shape) == 0 || shape->group_count < shape->units)
        return 0;
    double idle_share = 1 - (double)shape_group_size(shape) / (double)lane_count(shape);
    return idle_share >= LEAST_IDLE_SHARE ? idle_share : 0;
}

static void describe(const struct shape *shape, struct finding *finding) {
    int64_t size = shape_group_size(shape), lanes = lane_count(shape);
    buffer_format(&finding->evidence,
                  "The device runs work-items %s at a time, so a group of %s leaves %s of %s lanes "
                  "idle (%s).",
                  units_count(shape->simd_width).text, shape_local_text(shape).text,
                  units_count(lanes - size).text, units_count(lanes).text,
                  advice_percent(lanes - size, lanes).text);
    buffer_format(
        &finding->change,
        "Make the group's size a multiple of %s, such as %s. Round the global size up to "
        "fit, and let the extra work-items do nothing.",
        units_count(shape->simd_width).text,
        units_count(amount_max(lanes, USUAL_SIZE / shape->simd_width * shape->simd_width)).text);
}

void rule_group_size(struct advisor *advisor) {
    advisor_judge_shapes(advisor, &(struct shape_rule){"Change the group size", judge, describe});
}
