/* The ingest works in turns, at one of two priorities.
 *
 * At idle priority a thread that wakes takes its place, so that is used while it keeps up. But
 * where threads often wake each other, it gets gaps of microseconds, and the switches slow both
 * sides. On full processors it can starve while it holds the address space's lock, which stops the
 * drain. In both cases it works at a low ordinary priority, and gives way by resting.
 *
 * A thread cannot leave idle priority without privileges, so each idle spell has its own thread. */
#include "record/follower.h"

#include "base/monotonic.h"
#include "base/pool.h"
#include "record/cpu/scheduling.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    NICENESS = 5,
    TURN_NS = 100000000,
    PAUSE_NS = 200000000, /* after it has caught up */
    MOST_IDLE_LAG_NS = 500000000,
    /* The strain is how much longer the thread has waited for a processor than it has had one. */
    MOST_STRAIN_NS = 250000000,
    /* At the most strain, it rests for this many times the processor time of its turn. */
    REST_FACTOR = 64,
    LONGEST_REST_NS = 2000000000,
};

static void rest(struct follower *follower, int64_t length_ns) {
    follower->is_over = follower->is_over || monotonic_wait(&follower->stop, length_ns);
}

static bool goes_on(struct follower *follower) {
    follower->is_over = follower->is_over || sem_trywait(&follower->stop) == 0;
    return !follower->is_over;
}

/* Returns whether it has caught up. */
static bool take_turn(struct follower *follower, int64_t length_ns, bool yields) {
    for (int64_t end_ns = monotonic_ns() + length_ns; goes_on(follower);) {
        enum ingest_status status = ingest_step(follower->ingest, &(struct error){0});
        follower->is_over = status == INGEST_FAILED;
        if (status != INGEST_WORKING || monotonic_ns() >= end_ns)
            return status == INGEST_CAUGHT_UP;
        if (yields)
            sched_yield(); /* a thread that wakes here waits for a step, not for a time slice */
    }
    return false;
}

static void *keep_up(void *context) {
    struct follower *follower = context;
    follower->idle_thread = gettid();
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    while (!follower->is_over) {
        if (take_turn(follower, TURN_NS, false))
            rest(follower, PAUSE_NS);
        else if (monotonic_ns() - ingest_reached_ns(follower->ingest) > MOST_IDLE_LAG_NS)
            break;
    }
    follower->idle_thread = 0;
    return NULL;
}

static void take_turns(struct follower *follower, const struct scheduling *scheduling) {
    struct thread_times before = scheduling_read_times(scheduling);
    int64_t strain_ns = 0;
    for (rest(follower, PAUSE_NS); !follower->is_over;) {
        bool is_caught_up = take_turn(follower, TURN_NS, true);
        struct thread_times after = scheduling_read_times(scheduling);
        int64_t run_ns = (int64_t)(after.run_ns - before.run_ns);
        int64_t queued_ns = (int64_t)(after.queued_ns - before.queued_ns);
        before = after;
        strain_ns = MIN(MAX(strain_ns + queued_ns - run_ns, -MOST_STRAIN_NS), MOST_STRAIN_NS);
        int64_t rest_ns =
            strain_ns == MOST_STRAIN_NS ? MIN(run_ns * REST_FACTOR, LONGEST_REST_NS) : 0;
        /* A second thread must still leave the program a processor. */
        ingest_hurry(follower->ingest, !is_caught_up && rest_ns == 0 && pool_processors() > 2);
        rest(follower, is_caught_up ? MAX(rest_ns, PAUSE_NS) : rest_ns);
        bool are_processors_full = queued_ns > 2 * run_ns;
        pthread_t idle;
        if (is_caught_up && !are_processors_full && !follower->is_over &&
            pthread_create(&idle, NULL, keep_up, follower) == 0)
            pthread_join(idle, NULL);
    }
    ingest_hurry(follower->ingest, false); /* that thread's priority cannot be raised again */
}

static void *follow(void *context) {
    struct follower *follower = context;
    prctl(PR_SET_NAME, "clprof-ingest");
    take_turn(follower, 0, false); /* the first step makes the trace, which should not wait */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS); /* of this thread */
    if (sched_getscheduler(0) != SCHED_IDLE)
        sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    struct scheduling scheduling;
    scheduling_open(&scheduling, getpid(), gettid()); /* without it, there is never any strain */
    take_turns(follower, &scheduling);
    scheduling_close(&scheduling);
    return NULL;
}

void follower_start(struct follower *follower, struct ingest *ingest) {
    *follower = (struct follower){.ingest = ingest};
    sem_init(&follower->stop, 0, 0);
    follower->is_started = pthread_create(&follower->thread, NULL, follow, follower) == 0;
}

void follower_stop(struct follower *follower) {
    if (!follower->is_started)
        return;
    sem_post(&follower->stop);
    /* Allowed only with the right to raise priorities, and only a help on a busy machine. */
    pid_t idle_thread = follower->idle_thread;
    if (idle_thread)
        sched_setscheduler(idle_thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_join(follower->thread, NULL);
    follower->is_started = false;
}
