/* Ordering for the records of statistics.h, whose fields are all int64_t. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct record_order {
    size_t offset;
    bool is_falling;
};

/* Sorts by the field at `order.offset`. Ties go by the record's fields from the first on. */
void records_sort(void *records, size_t count, size_t size, struct record_order order);

#define RECORDS_SORT(array, field, is_falling)                                                     \
    records_sort((array).items, (array).count, sizeof *(array).items,                              \
                 (struct record_order){offsetof(__typeof__(*(array).items), field), is_falling})
#define RECORDS_RISING(array, field) RECORDS_SORT(array, field, false)
#define RECORDS_FALLING(array, field) RECORDS_SORT(array, field, true)

/* Moves the last record to its place among the others, which fall by their first field, and returns
 * how many to keep. */
size_t records_keep_largest(void *records, size_t count, size_t size, size_t most);

/* Adds a record to an ARRAY that keeps the `most` with the largest first field. */
#define RECORDS_OFFER(array, record, most)                                                         \
    (*ARRAY_PUSH(array) = (record),                                                                \
     (array).count =                                                                               \
         records_keep_largest((array).items, (array).count, sizeof *(array).items, most))
