/* Many launches run for less time than it takes to make them. */
#include "analysis/advice/rule.h"

enum {
    LEAST_LAUNCHES = 200,
    LEAST_SHORT_PERCENT = 30,
    LEAST_PATH_PERCENT = 15,
    USUAL_LAUNCH_NS = 20000,
    MOST_LAUNCH_NS = 50000
};

void rule_tiny_launches(struct advisor *advisor) {
    const struct statistics *statistics = advisor->statistics;
    const int64_t *part_ns = statistics->path.part_ns;
    int64_t cost_ns = part_ns[PATH_ENQUEUEING] + part_ns[PATH_LATENCY];
    int64_t each_ns = amount_mean(cost_ns, verdict_short_launches(statistics, 0).all_count);
    /* A launch that takes longer to make does more than launch. Drivers allocate in it, for one. */
    int64_t most_ns =
        advisor_has_found(advisor, "repeated-alloc") ? USUAL_LAUNCH_NS : MOST_LAUNCH_NS;
    if (each_ns > most_ns)
        cost_ns = amount_round((double)cost_ns * (double)most_ns / (double)each_ns);
    struct short_launches launches =
        verdict_short_launches(statistics, amount_min(each_ns, most_ns));
    double share = (double)launches.count / (double)amount_max(launches.all_count, 1);
    int64_t stake_ns = amount_round((double)cost_ns * share) + part_ns[PATH_TINY_KERNELS];
    if (launches.count < LEAST_LAUNCHES || share * 100 < LEAST_SHORT_PERCENT ||
        stake_ns < advisor->own_working_ns / 100 * LEAST_PATH_PERCENT)
        return;
    struct finding *finding = advisor_add(advisor, stake_ns, "Join small kernels");
    if (!finding)
        return;
    finding->device_id = launches.commonest->device_id;
    finding->command_id = launches.commonest->longest_command_id;
    buffer_format(&finding->evidence,
                  "Enqueueing and starting a launch held the program up for %s on average. %s of "
                  "the %s launches typically ran for less than %s.",
                  units_duration(each_ns).text,
                  advice_percent(launches.count, launches.all_count).text,
                  units_count(launches.all_count).text,
                  launches.limit_ns == each_ns ? "that" : units_duration(launches.limit_ns).text);
    buffer_append_text(
        &finding->change,
        "Fuse kernels that follow each other, move the loop into the kernel, or give "
        "each launch more data. Set only the arguments that change.");
}
