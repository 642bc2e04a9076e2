#include "analysis/tally/distribution.h"

#include "analysis/amount.h"

#include <math.h>
#include <stdlib.h>

/* Pages 0 and 1 have a bucket for each value; each later page covers a power of two. */
enum { PAGE_BITS = 7, PAGE_BUCKETS = 1 << PAGE_BITS, PAGE_COUNT = 64 - PAGE_BITS };

/* So few values take less room than one page would. */
enum { ALWAYS_KEPT = 64 };

static int shift_of(int page) {
    return page ? page - 1 : 0;
}

static void count_in_bucket(struct distribution *distribution, int64_t value, int64_t count) {
    int page = value < PAGE_BUCKETS ? 0 : 64 - PAGE_BITS - __builtin_clzll((uint64_t)value);
    if (!distribution->pages[page])
        distribution->pages[page] = alloc_zeroed(PAGE_BUCKETS, sizeof(uint32_t));
    uint32_t *bucket = &distribution->pages[page][value >> shift_of(page) & (PAGE_BUCKETS - 1)];
    *bucket = (uint32_t)amount_min(*bucket + count, UINT32_MAX);
}

static void switch_to_buckets(struct distribution *distribution, int64_t *shared_room) {
    distribution->pages = alloc_zeroed(PAGE_COUNT, sizeof *distribution->pages);
    for (size_t i = 0; i < distribution->values.count; i++)
        count_in_bucket(distribution, distribution->values.items[i], 1);
    *shared_room += (int64_t)distribution->values.count;
    free(distribution->values.items);
    distribution->values = (__typeof__(distribution->values)){0};
}

static void offer_longest(struct distribution *distribution, int64_t value, int64_t id) {
    if (value > distribution->max_ns ||
        (value == distribution->max_ns && id < distribution->longest_id)) {
        distribution->max_ns = value;
        distribution->longest_id = id;
    }
}

void distribution_add(struct distribution *distribution, int64_t total_ns, int64_t count,
                      int64_t id, int64_t *shared_room) {
    int64_t value = count > 1 ? total_ns / count : total_ns;
    if (distribution->count == 0) {
        distribution->min_ns = value;
        distribution->max_ns = -1;
        distribution->origin_ns = (double)value;
    }
    offer_longest(distribution, value, id);
    distribution->min_ns = amount_min(distribution->min_ns, value);
    amount_add(&distribution->count, count);
    amount_add(&distribution->total_ns, total_ns);
    double offset = (double)value - distribution->origin_ns;
    distribution->offset_sum += offset * (double)count;
    distribution->offset_squares += offset * offset * (double)count;

    if (!distribution->pages && distribution->count > ALWAYS_KEPT &&
        (distribution->count > DISTRIBUTION_EXACT_VALUES || *shared_room < count))
        switch_to_buckets(distribution, shared_room);
    if (distribution->pages) {
        count_in_bucket(distribution, value, count);
        return;
    }
    *shared_room -= count;
    for (; count > 0; count--)
        *ARRAY_PUSH(distribution->values) = value;
}

/* Walks the values from the least, as pairs of a value and how often it occurs. */
static bool next_value(const struct distribution *distribution, size_t *cursor, int64_t *value,
                       int64_t *count) {
    if (*cursor < distribution->values.count) {
        *value = distribution->values.items[(*cursor)++];
        *count = 1;
        return true;
    }
    while (distribution->pages && *cursor < (size_t)PAGE_COUNT * PAGE_BUCKETS) {
        int page = (int)(*cursor / PAGE_BUCKETS), bucket = (int)(*cursor % PAGE_BUCKETS);
        *cursor += distribution->pages[page] ? 1 : PAGE_BUCKETS;
        if (!distribution->pages[page] || distribution->pages[page][bucket] == 0)
            continue;
        int64_t width = INT64_C(1) << shift_of(page);
        int64_t middle = ((page ? PAGE_BUCKETS : 0) + bucket) * width + width / 2;
        *value = amount_max(amount_min(middle, distribution->max_ns), distribution->min_ns);
        *count = distribution->pages[page][bucket];
        return true;
    }
    return false;
}

void distribution_merge(struct distribution *into, const struct distribution *from) {
    if (from->count == 0)
        return;
    if (into->count == 0)
        *into = (struct distribution){
            .min_ns = from->min_ns, .max_ns = -1, .origin_ns = from->origin_ns};
    offer_longest(into, from->max_ns, from->longest_id);
    into->min_ns = amount_min(into->min_ns, from->min_ns);
    amount_add(&into->count, from->count);
    amount_add(&into->total_ns, from->total_ns);
    double shift = from->origin_ns - into->origin_ns;
    into->offset_squares +=
        from->offset_squares + shift * (2 * from->offset_sum + shift * (double)from->count);
    into->offset_sum += from->offset_sum + shift * (double)from->count;

    int64_t value, count, room = 0;
    if (!into->pages && (from->pages || into->count > DISTRIBUTION_EXACT_VALUES))
        switch_to_buckets(into, &room);
    for (size_t cursor = 0; next_value(from, &cursor, &value, &count);) {
        if (into->pages)
            count_in_bucket(into, value, count);
        else
            *ARRAY_PUSH(into->values) = value;
    }
}

/* The least value has rank 1. */
static int64_t value_at_rank(const struct distribution *distribution, int64_t rank) {
    int64_t value = 0, count;
    for (size_t cursor = 0; rank > 0 && next_value(distribution, &cursor, &value, &count);)
        rank -= count;
    return value;
}

static void fill_histogram(const struct distribution *distribution,
                           const struct durations *durations, int64_t *histogram) {
    int bin = 0;
    double end_ns = histogram_edge_ns(durations, 1);
    int64_t value, count;
    for (size_t cursor = 0; next_value(distribution, &cursor, &value, &count);) {
        while (bin + 1 < HISTOGRAM_BINS && (double)value >= end_ns)
            end_ns = histogram_edge_ns(durations, ++bin + 1);
        histogram[bin] += count;
    }
}

static int compare_values(const void *a, const void *b) {
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

static void sort_values(struct distribution *distribution) {
    if (!distribution->pages)
        qsort(distribution->values.items, distribution->values.count, sizeof(int64_t),
              compare_values);
}

/* The deviation counts each value that is left out as the longest that is not, which makes it the
 * right one for the error of a trimmed mean. */
static void trim(const struct distribution *distribution, int percent,
                 struct kept_durations *kept) {
    int64_t all = distribution->count;
    int64_t left =
        all < 3 ? all : all - amount_max(all / 100 * percent + all % 100 * percent / 100, 1);
    int64_t longest = value_at_rank(distribution, left), value, count, rank = 0;
    double sum = 0, squares = 0; /* of how far each lies below the longest */
    for (size_t cursor = 0; rank < left && next_value(distribution, &cursor, &value, &count);) {
        count = amount_min(count, left - rank);
        rank += count;
        sum += (double)(longest - value) * (double)count;
        squares += (double)(longest - value) * (double)(longest - value) * (double)count;
    }
    double variance = fmax(squares - sum * sum / (double)all, 0) / fmax((double)all - 1, 1);
    kept->trimmed_mean_ns = amount_round((double)longest - sum / (double)left);
    kept->trimmed_deviation_ns = amount_round(sqrt(variance) * (double)all / (double)left);
}

struct kept_durations distribution_keep(struct distribution *distribution, int trimmed_percent,
                                        struct statistics *statistics) {
    int64_t all = distribution->count, wanted = amount_min(all, KEPT_DURATIONS);
    if (all == 0)
        return (struct kept_durations){0};
    struct kept_durations kept = {.first = (int64_t)statistics->kept_values.count,
                                  .quantile_count = wanted,
                                  .ordered_count = distribution->pages ? 0 : wanted};
    int64_t ordered[KEPT_DURATIONS];
    for (int64_t i = 0; i < kept.ordered_count; i++)
        ordered[i] = distribution->values.items[i * all / wanted];
    sort_values(distribution);
    int64_t value = 0, count, rank = 0;
    size_t cursor = 0;
    for (int64_t i = 0; i < wanted; i++) {
        while ((double)rank < ((double)i + 0.5) * (double)all / (double)wanted &&
               next_value(distribution, &cursor, &value, &count))
            rank += count;
        *ARRAY_PUSH(statistics->kept_values) = value;
    }
    for (int64_t i = 0; i < kept.ordered_count; i++)
        *ARRAY_PUSH(statistics->kept_values) = ordered[i];
    trim(distribution, trimmed_percent, &kept);
    return kept;
}

struct durations distribution_summarize(struct distribution *distribution, int64_t *histogram) {
    int64_t count = distribution->count;
    if (count == 0)
        return (struct durations){0, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN};
    sort_values(distribution);
    double squares = distribution->offset_squares -
                     distribution->offset_sum * distribution->offset_sum / (double)count;
    int64_t lower_middle = value_at_rank(distribution, (count + 1) / 2);
    int64_t upper_middle = value_at_rank(distribution, count / 2 + 1);
    struct durations durations = {
        .count = count,
        .total_ns = distribution->total_ns,
        .min_ns = distribution->min_ns,
        .max_ns = distribution->max_ns,
        .median_ns = (lower_middle + upper_middle) / 2,
        .p95_ns = value_at_rank(distribution, count - count / 20),
        .deviation_ns =
            count > 1 ? amount_round(sqrt(fmax(squares, 0) / (double)(count - 1))) : UNKNOWN,
        .is_exact = !distribution->pages,
    };
    if (histogram)
        fill_histogram(distribution, &durations, histogram);
    return durations;
}

void distribution_free(struct distribution *distribution) {
    for (int page = 0; distribution->pages && page < PAGE_COUNT; page++)
        free(distribution->pages[page]);
    free(distribution->pages);
    free(distribution->values.items);
    *distribution = (struct distribution){0};
}
