/* The host's clock. */
#pragma once

#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Takes the semaphore, if it can be had in this time. A signal ends the wait early. */
static inline bool monotonic_wait(sem_t *semaphore, int64_t most_ns) {
    int64_t until_ns = monotonic_ns() + most_ns;
    struct timespec until = {until_ns / 1000000000, until_ns % 1000000000};
    return sem_clockwait(semaphore, CLOCK_MONOTONIC, &until) == 0;
}
