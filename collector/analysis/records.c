#include "analysis/records.h"

#include <stdlib.h>

struct comparison {
    struct record_order order;
    size_t words;
};

static int compare_records(const void *a, const void *b, void *context) {
    const struct comparison *comparison = context;
    const int64_t *left = a, *right = b;
    size_t key = comparison->order.offset / sizeof(int64_t);
    if (left[key] != right[key])
        return (left[key] > right[key]) == comparison->order.is_falling ? -1 : 1;
    for (size_t i = 0; i < comparison->words; i++)
        if (left[i] != right[i])
            return left[i] < right[i] ? -1 : 1;
    return 0;
}

void records_sort(void *records, size_t count, size_t size, struct record_order order) {
    struct comparison comparison = {order, size / sizeof(int64_t)};
    if (count > 1)
        qsort_r(records, count, size, compare_records, &comparison);
}

size_t records_keep_largest(void *records, size_t count, size_t size, size_t most) {
    struct comparison comparison = {{0, true}, size / sizeof(int64_t)};
    for (size_t at = count - 1; at > 0; at--) {
        int64_t *later = (int64_t *)records + at * comparison.words;
        int64_t *earlier = later - comparison.words;
        if (compare_records(earlier, later, &comparison) <= 0)
            break;
        for (size_t i = 0; i < comparison.words; i++) {
            int64_t word = earlier[i];
            earlier[i] = later[i];
            later[i] = word;
        }
    }
    return count < most ? count : most;
}
