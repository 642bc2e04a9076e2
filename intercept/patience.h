/* Locks that can be held while the driver runs one of the program's callbacks. The callback may
 * wait for the very thread that wants the lock, so that thread gives up in the end. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* False after a second. */
static inline bool patience_lock(pthread_mutex_t *lock) {
    if (pthread_mutex_trylock(lock) == 0)
        return true;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += 1;
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}
