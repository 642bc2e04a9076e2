#include "intercept/stamp/log.h"

#include "intercept/api/api.h"
#include "intercept/transport/ring.h"

void log_init(struct stamp_log *log) {
    /* It refuses a signal's handler that has interrupted the thread which holds it. */
    log->reading = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
}

static uint64_t start_of(const struct stamp_log *log, uint64_t launch) {
    return log->words[launch % STAMP_SLOTS];
}

/* Leaves the slot clear for its next launch. */
static struct record_times take_times(struct stamp_log *log, uint64_t launch) {
    volatile uint64_t *slot = log->words + launch % STAMP_SLOTS;
    struct record_times times = {.key = log->launches[launch % STAMP_SLOTS].key, .start_ns = *slot};
    *slot = 0;
    for (size_t way = 1; way <= STAMP_WAYS; way++) {
        uint64_t end_ns = slot[way * STAMP_ROW_WORDS];
        if (end_ns != 0)
            slot[way * STAMP_ROW_WORDS] = 0;
        times.end_ns = end_ns > times.end_ns ? end_ns : times.end_ns;
    }
    /* A warp that ended sooner may have overwritten the end of the one that stored the start. */
    if (times.end_ns != 0 && times.end_ns < times.start_ns)
        times.end_ns = times.start_ns;
    return times;
}

/* Records the launches before `end`. A kernel that crashes may have stored an end all the same, so
 * after a wait that failed, only the start of the next launch shows that one went well. */
static void record_until(struct stamp_log *log, uint64_t end, uint64_t seen_ticks, cl_int status) {
    uint64_t launch = log->read, added = log->added, now_ticks = session_ticks();
    for (; launch < end; launch++) {
        bool is_followed = status != CL_SUCCESS && launch + 1 < added && start_of(log, launch + 1);
        atomic_store_explicit(&log->has_given_up, status != CL_SUCCESS, memory_order_relaxed);
        struct record_times times = take_times(log, launch);
        cl_int result = is_followed ? CL_COMPLETE : status;
        if (result == CL_COMPLETE && times.start_ns == 0)
            result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST; /* it never ran */
        ring_write(RECORD_STAMPS, result, seen_ticks ? seen_ticks : now_ticks, now_ticks, &times,
                   sizeof times);
    }
    atomic_store_explicit(&log->read, launch, memory_order_release);
}

void log_collect(struct stamp_log *log, uint64_t before_ticks, uint64_t seen_ticks,
                 int32_t status) {
    if (log_is_empty(log) || pthread_mutex_lock(&log->reading) != 0)
        return;
    uint64_t end = log->read, added = log->added;
    while (end < added && log->launches[end % STAMP_SLOTS].enqueued_ticks <= before_ticks)
        end++;
    record_until(log, end, seen_ticks, status);
    pthread_mutex_unlock(&log->reading);
}

/* A launch starts when the one before it has ended. The stores of that one may still be on their
 * way to the host then, so it takes two later starts. */
void log_collect_overtaken(struct stamp_log *log) {
    if (log_is_empty(log) || pthread_mutex_trylock(&log->reading) != 0)
        return;
    uint64_t end = log->read, added = log->added;
    while (end + 2 < added && start_of(log, end + 2) != 0)
        end++;
    atomic_thread_fence(memory_order_acquire);
    record_until(log, end, 0, CL_SUCCESS);
    pthread_mutex_unlock(&log->reading);
}

uintptr_t log_claim(struct stamp_log *log) {
    if (log->added - log->read >= STAMP_SLOTS - STAMP_SLOTS / 16)
        log_collect_overtaken(log);
    if (atomic_exchange_explicit(&log->is_claimed, true, memory_order_acquire))
        return 0;
    uint64_t added = log->added;
    if (added - log->read < STAMP_SLOTS)
        return (uintptr_t)&log->words[added % STAMP_SLOTS];
    log_cancel(log);
    return 0;
}

void log_add(struct stamp_log *log, uint64_t key, uint64_t enqueued_ticks) {
    uint64_t slot = log->added % STAMP_SLOTS;
    log->launches[slot].key = key;
    log->launches[slot].enqueued_ticks = enqueued_ticks;
    log->added++;
    log_cancel(log);
}

void log_cancel(struct stamp_log *log) {
    atomic_store_explicit(&log->is_claimed, false, memory_order_release);
}
