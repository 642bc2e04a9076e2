/* cmocka, with the headers that it needs before it, and a seeded random source. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Declares a test that does not use cmocka's state. */
#define TEST(name) static void name(void **state __attribute__((unused)))

static inline uint64_t random_next(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t value = (*seed ^ (*seed >> 31)) * 0x9e3779b97f4a7c15U;
    return value ^ (value >> 32);
}

static inline int64_t random_below(uint64_t *seed, int64_t bound) {
    return (int64_t)(random_next(seed) % (uint64_t)bound);
}
