/* The ingest has idle priority, so it gets only the time that nothing else wants. A program whose
 * threads often wake each other leaves that time in scraps of microseconds. The switches then slow
 * both sides, and the ingest falls behind. At a low ordinary priority it gets longer turns. A
 * thread cannot leave idle priority without privileges, so a deputy takes those turns. */
#include "record/follower.h"

#include "base/monotonic.h"
#include "base/pool.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>

enum {
    PAUSE_NS = 200000000,
    FAR_BEHIND_NS = 100000000,
    /* If it leaves less of a core than this, the program needs them all, and keeps them. */
    LEAST_SPARE_PERCENT = 10,
    DEPUTY_TURN_NS = 2000000000, /* after this, the spare time is measured again */
    DEPUTY_NICENESS = 5,
};

static const char thread_name[] = "clprof-ingest";

/* Returns whether there is more to do at once. */
static bool step(struct follower *follower) {
    enum ingest_status status = ingest_step(follower->ingest, &(struct error){0});
    follower->is_over = status == INGEST_FAILED || sem_trywait(&follower->stop) == 0;
    follower->is_behind = status == INGEST_WORKING && !follower->is_over;
    return follower->is_behind;
}

static void rest(struct follower *follower) {
    follower->is_over = follower->is_over || monotonic_wait(&follower->stop, PAUSE_NS);
}

static void hurry(struct follower *follower) {
    int64_t end_ns = monotonic_ns() + DEPUTY_TURN_NS;
    ingest_hurry(follower->ingest, pool_processors() > 2); /* leave the program a core */
    /* A thread of the program that wakes on this core waits for one step, not for a time slice. */
    while (step(follower) && monotonic_ns() < end_ns)
        sched_yield();
    ingest_hurry(follower->ingest, false);
}

static void *deputize(void *context) {
    struct follower *follower = context;
    prctl(PR_SET_NAME, thread_name);
    /* On Linux each thread has its own niceness. */
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + DEPUTY_NICENESS);
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){0});
    for (;;) {
        pthread_barrier_wait(&follower->handover);
        if (follower->is_over)
            return NULL;
        hurry(follower);
        pthread_barrier_wait(&follower->handover);
    }
}

/* Works for a while. Returns whether it stayed behind, although the program left it time. */
static bool falls_behind(struct follower *follower) {
    int64_t began_ns = monotonic_ns(), used_before_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    while (step(follower) && monotonic_ns() - began_ns < FAR_BEHIND_NS)
        continue;
    int64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_before_ns;
    return follower->is_behind &&
           used_ns * 100 >= (monotonic_ns() - began_ns) * LEAST_SPARE_PERCENT;
}

static void *follow(void *context) {
    struct follower *follower = context;
    prctl(PR_SET_NAME, thread_name);
    step(follower); /* the first makes the trace, which must not wait for a free core */
    rest(follower);
    if (!follower->is_over)
        pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    while (!follower->is_over) {
        if (falls_behind(follower) && follower->has_deputy) {
            pthread_barrier_wait(&follower->handover); /* the deputy's turn begins */
            pthread_barrier_wait(&follower->handover); /* and ends */
        }
        if (!follower->is_behind)
            rest(follower);
    }
    return NULL;
}

void follower_start(struct follower *follower, struct ingest *ingest) {
    *follower = (struct follower){.ingest = ingest};
    sem_init(&follower->stop, 0, 0);
    pthread_barrier_init(&follower->handover, NULL, 2);
    follower->has_deputy =
        pool_processors() > 1 && pthread_create(&follower->deputy, NULL, deputize, follower) == 0;
    follower->is_started = pthread_create(&follower->thread, NULL, follow, follower) == 0;
}

void follower_stop(struct follower *follower) {
    if (follower->is_started) {
        sem_post(&follower->stop);
        /* Allowed only with the right to raise priorities, and only a help on a busy machine. */
        pthread_setschedparam(follower->thread, SCHED_OTHER, &(struct sched_param){0});
        pthread_join(follower->thread, NULL);
    }
    follower->is_over = true;
    if (follower->has_deputy) {
        pthread_barrier_wait(&follower->handover);
        pthread_join(follower->deputy, NULL);
    }
    pthread_barrier_destroy(&follower->handover);
    sem_destroy(&follower->stop);
}
