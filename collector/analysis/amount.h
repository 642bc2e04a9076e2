/* Arithmetic on times, sizes and counts that cannot overflow, whatever a trace holds. */
#pragma once

#include "store/rows.h"

#define AMOUNT_MAX (INT64_C(1) << 60)

static inline int64_t amount_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t amount_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* Adds to a total of at most AMOUNT_MAX. UNKNOWN adds nothing, and a total that is UNKNOWN becomes
 * known with the first amount that is. */
static inline void amount_add(int64_t *total, int64_t amount) {
    if (amount >= 0)
        *total = amount_min(amount_max(*total, 0) + amount_min(amount, AMOUNT_MAX), AMOUNT_MAX);
}

/* Rounds a number that is not negative. */
static inline int64_t amount_round(double value) {
    return value < (double)AMOUNT_MAX ? (int64_t)(value + 0.5) : AMOUNT_MAX;
}

static inline int64_t amount_mean(int64_t total, int64_t count) {
    return total >= 0 && count > 0 ? (total + count / 2) / count : UNKNOWN;
}
