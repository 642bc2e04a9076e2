/* Allocation that cannot fail: with no memory left there is nothing useful to do but abort.
 * Bound every size that comes from a file or from the profiled program before asking. */
#pragma once

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *alloc_zeroed(size_t count, size_t size) __attribute__((returns_nonnull));
void *alloc_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
char *alloc_string(const char *text) __attribute__((returns_nonnull));
char *alloc_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* A growable array: `ARRAY(struct row) rows = {0}; *ARRAY_PUSH(rows) = row; free(rows.items);`.
 * A new item is not initialised. */
#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

#define ARRAY_PUSH(array)                                                                          \
    ((array).count == (array).capacity                                                             \
         ? (void)((array).capacity = (array).capacity * 2 + 8,                                     \
                  (array).items =                                                                  \
                      alloc_resize((array).items, (array).capacity, sizeof *(array).items))        \
         : (void)0,                                                                                \
     &(array).items[(array).count++])
