#include "store/merge/align.h"

#include "base/map.h"
#include "base/units.h"

/* Keeps times below 2^53 ns, which JSON's numbers hold exactly. */
enum { MOST_DAYS_APART = 100 };
static const int64_t day_ns = INT64_C(86400000000000);

static uint64_t hash_text(const char *text, uint64_t seed) {
    return text ? map_hash(text, strlen(text), seed) : seed;
}

static uint64_t host_key(const struct merge_recording *recording) {
    return hash_text(recording->host, 0);
}

static bool has_monotonic_clock(const struct merge_recording *recording) {
    return recording->monotonic_id && recording->start_monotonic_ns != UNKNOWN;
}

/* The wall-clock time of the input's time 0. `boots` holds that of each monotonic clock's 0, as the
 * first input that read the clock has it. */
static int64_t place(const struct merge_plan *plan, const struct merge_input *input,
                     struct map *boots) {
    const struct merge_recording *first = &plan->recordings.items[input->first_recording];
    const struct merge_recording *end = first + input->recording_count;
    int64_t realtime_ns = input->start_realtime_ns;
    for (const struct merge_recording *recording = first; recording < end; recording++) {
        uint64_t key = hash_text(recording->monotonic_id, host_key(recording));
        const int64_t *boot_ns = has_monotonic_clock(recording) ? map_find(boots, key) : NULL;
        if (boot_ns) {
            realtime_ns = *boot_ns + recording->start_monotonic_ns - recording->origin_ns;
            break;
        }
    }
    /* Only a forged trace is moved by days, and a chain of those could overflow. */
    if (realtime_ns < input->start_realtime_ns - MOST_DAYS_APART * day_ns ||
        realtime_ns > input->start_realtime_ns + MOST_DAYS_APART * day_ns)
        realtime_ns = input->start_realtime_ns;
    for (const struct merge_recording *recording = first; recording < end; recording++) {
        if (!has_monotonic_clock(recording))
            continue;
        bool is_new;
        int64_t *boot_ns =
            map_insert(boots, hash_text(recording->monotonic_id, host_key(recording)), &is_new);
        if (is_new)
            *boot_ns = realtime_ns + recording->origin_ns - recording->start_monotonic_ns;
    }
    return realtime_ns;
}

/* Two hosts can err in opposite directions, so the two largest bounds add up. */
static void bound_error(struct merge_plan *plan) {
    struct map hosts = MAP_OF(int64_t);
    for (size_t i = 0; i < plan->recordings.count; i++) {
        const struct merge_recording *recording = &plan->recordings.items[i];
        int64_t *error_ns = map_insert(&hosts, host_key(recording), NULL);
        if (recording->realtime_error_ns > *error_ns)
            *error_ns = recording->realtime_error_ns;
        if (recording->realtime_error_ns == UNKNOWN && !plan->loose_host)
            plan->loose_host = recording->host ? recording->host : "a host";
    }
    int64_t largest_ns = 0, second_ns = 0;
    size_t cursor = 0;
    for (const int64_t *error_ns; (error_ns = map_next(&hosts, &cursor, NULL));) {
        int64_t lesser_ns = *error_ns < largest_ns ? *error_ns : largest_ns;
        second_ns = lesser_ns > second_ns ? lesser_ns : second_ns;
        largest_ns = *error_ns > largest_ns ? *error_ns : largest_ns;
    }
    plan->host_count = hosts.count;
    plan->uncertainty_ns = hosts.count == 1   ? 0
                           : plan->loose_host ? UNKNOWN
                                              : largest_ns + second_ns;
    map_free(&hosts);
}

bool merge_align(struct merge_plan *plan, struct error *error) {
    struct map boots = MAP_OF(int64_t);
    const struct merge_input *earliest = plan->inputs.items;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        struct merge_input *input = &plan->inputs.items[i];
        input->origin_ns = place(plan, input, &boots);
        earliest = input->origin_ns < earliest->origin_ns ? input : earliest;
    }
    map_free(&boots);
    plan->start_realtime_ns = earliest->origin_ns;
    for (size_t i = 0; i < plan->inputs.count; i++) {
        struct merge_input *input = &plan->inputs.items[i];
        input->origin_ns -= plan->start_realtime_ns;
        if (input->origin_ns > MOST_DAYS_APART * day_ns)
            return error_set(error,
                             "%s began %lld days after %s, and the limit is %d: they are of "
                             "different jobs, or a host's clock is wrong",
                             input->path, (long long)(input->origin_ns / day_ns), earliest->path,
                             MOST_DAYS_APART);
        for (size_t j = 0; j < input->recording_count; j++) {
            struct merge_recording *recording = &plan->recordings.items[input->first_recording + j];
            recording->origin_ns += input->origin_ns;
            recording->start_ns += input->origin_ns;
            recording->end_ns += input->origin_ns;
        }
    }
    bound_error(plan);
    return true;
}

void merge_describe_alignment(const struct merge_plan *plan, struct buffer *out) {
    if (plan->host_count == 1) {
        buffer_append_text(out, "All of it was recorded on one host, so times share one clock.");
        return;
    }
    buffer_format(out, "The %s hosts are aligned by their wall clocks, ",
                  units_count((int64_t)plan->host_count).text);
    if (plan->uncertainty_ns == UNKNOWN)
        buffer_format(out,
                      "which may be any distance apart: no time service vouched for that of %s.",
                      plan->loose_host);
    else
        buffer_format(out, "which their time services put within %s of each other.",
                      units_duration(plan->uncertainty_ns).text);
    buffer_append_text(out,
                       " Durations, and the order of events on one host, do not depend on it.");
}
