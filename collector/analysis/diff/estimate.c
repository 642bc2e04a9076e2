#include "analysis/diff/estimate.h"

#include "base/map.h"

#include <math.h>
#include <stdlib.h>

/* So few durations do not show their spread, and one alone is taken to be off by a share: the
 * first for a launch, the second for a call or a transfer. */
enum { ENOUGH_DURATIONS = 5 };
static const double LONE_LAUNCH_NOISE = 0.25, LONE_NOISE = 0.5;

static double noise_of_few(double time_ns, int64_t count, double share) {
    return count < ENOUGH_DURATIONS ? time_ns * share / sqrt((double)count) : 0;
}

struct estimate estimate_total(const struct durations *durations) {
    if (durations->count <= 0 || durations->total_ns < 0)
        return (struct estimate){NAN, 0};
    double total_ns = (double)durations->total_ns;
    double spread_ns = fmax((double)durations->deviation_ns, 0) * sqrt((double)durations->count);
    return (struct estimate){
        total_ns, fmax(2 * spread_ns, noise_of_few(total_ns, durations->count, LONE_NOISE))};
}

struct estimate estimate_sum(int64_t count, int64_t total_ns, int64_t longest_ns) {
    if (count <= 0 || total_ns < 0)
        return (struct estimate){NAN, 0};
    double excess_ns = (double)longest_ns - (double)total_ns / (double)count;
    return (struct estimate){(double)total_ns,
                             fmax(excess_ns, noise_of_few((double)total_ns, count, LONE_NOISE))};
}

/* More launches pin down this run's median, but not the next run's: what spreads launches within a
 * run also shifts whole runs. So half of the quartiles' range stays, whatever the count. */
static struct estimate estimate_median(const struct durations *durations) {
    double median_ns = (double)durations->median_ns;
    double range_ns = (double)durations->upper_quartile_ns - (double)durations->lower_quartile_ns;
    return (struct estimate){median_ns,
                             fmax(range_ns * (0.5 + 1.5 / sqrt((double)durations->count)),
                                  noise_of_few(median_ns, durations->count, LONE_LAUNCH_NOISE))};
}

static void add(struct estimate *sum, struct estimate part, double weight) {
    sum->time_ns += part.time_ns * weight;
    sum->noise_ns = hypot(sum->noise_ns, part.noise_ns * weight);
}

struct sized {
    uint64_t global_key, local_key;
    struct estimate launch;
    double count;
    bool is_matched;
};

typedef ARRAY(struct sized) sized_array;

static bool load(const struct launches *launches, sized_array *sizes, struct estimate *total,
                 struct error *error) {
    for (size_t i = 0; i < launches->shape_count; i++) {
        const struct kernel_statistics *kernel = launches->shapes[i];
        if (kernel->timed.count <= 0 || kernel->timed.median_ns < 0)
            continue;
        const struct shape *shape =
            shapes_find(launches->analysis->shapes, kernel->shape_id, error);
        if (!shape)
            return false;
        struct sized *sized = ARRAY_PUSH(*sizes);
        *sized = (struct sized){
            map_hash(shape->global, sizeof shape->global, 0),
            map_hash(shape->local, sizeof shape->local, 0), estimate_median(&kernel->timed),
            (double)kernel->timed.count + fmax((double)kernel->skipped_count, 0), false};
        add(total, sized->launch, sized->count);
    }
    return true;
}

/* The same local size if there is one, since that is often what was tuned; else the most time. */
static struct sized *find_match(const sized_array *candidates, const struct sized *wanted) {
    struct sized *match = NULL;
    for (size_t i = 0; i < candidates->count; i++) {
        struct sized *candidate = &candidates->items[i];
        if (candidate->global_key == wanted->global_key &&
            candidate->local_key == wanted->local_key)
            return candidate;
        if (candidate->global_key == wanted->global_key && !match)
            match = candidate;
    }
    return match;
}

static bool match_sizes(const sized_array sizes[2], struct estimate estimates[2]) {
    struct estimate sums[2] = {{0, 0}, {0, 0}};
    double count = 0, old_matched_ns = 0;
    for (size_t i = 0; i < sizes[1].count; i++) {
        const struct sized *new = &sizes[1].items[i];
        struct sized *old = find_match(&sizes[0], new);
        if (!old)
            continue;
        old_matched_ns += old->is_matched ? 0 : old->launch.time_ns * old->count;
        old->is_matched = true;
        add(&sums[0], old->launch, new->count);
        add(&sums[1], new->launch, new->count);
        count += new->count;
    }
    if (count == 0 || old_matched_ns < estimates[0].time_ns / 2 ||
        sums[1].time_ns < estimates[1].time_ns / 2)
        return false;
    for (int run = 0; run < 2; run++)
        estimates[run] = (struct estimate){sums[run].time_ns / count, sums[run].noise_ns / count};
    return true;
}

bool estimate_launches(const struct launches launches[2], struct estimate estimates[2],
                       bool *has_same_sizes, struct error *error) {
    sized_array sizes[2] = {{0}, {0}};
    bool ok = true;
    for (int run = 0; run < 2; run++) {
        estimates[run] = (struct estimate){0, 0};
        ok = ok && load(&launches[run], &sizes[run], &estimates[run], error);
    }
    *has_same_sizes = ok && match_sizes(sizes, estimates);
    for (int run = 0; run < 2; run++) {
        estimates[run].time_ns = sizes[run].count ? estimates[run].time_ns : NAN;
        free(sizes[run].items);
    }
    return ok;
}
