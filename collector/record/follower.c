#include "record/follower.h"

#include "base/monotonic.h"

#include <sched.h>
#include <sys/prctl.h>

enum { PAUSE_NS = 200000000, FAR_BEHIND_NS = 200000000 };

static void *follow(void *context) {
    struct follower *follower = context;
    prctl(PR_SET_NAME, "clprof-ingest");
    /* The first step makes the trace. The rest gets only the time that nothing else wants. */
    struct error later;
    enum ingest_status status = ingest_step(follower->ingest, &later);
    if (monotonic_wait(&follower->stop, PAUSE_NS))
        return NULL;
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    for (int64_t began_ns = monotonic_ns(); status != INGEST_FAILED;) {
        bool is_caught_up = status == INGEST_CAUGHT_UP;
        ingest_hurry(follower->ingest, !is_caught_up && monotonic_ns() - began_ns > FAR_BEHIND_NS);
        if (is_caught_up ? monotonic_wait(&follower->stop, PAUSE_NS)
                         : sem_trywait(&follower->stop) == 0)
            break;
        began_ns = is_caught_up ? monotonic_ns() : began_ns;
        status = ingest_step(follower->ingest, &later);
    }
    ingest_hurry(follower->ingest, false); /* that thread's priority cannot be raised again */
    return NULL;
}

void follower_start(struct follower *follower, struct ingest *ingest) {
    follower->ingest = ingest;
    sem_init(&follower->stop, 0, 0);
    follower->is_started = pthread_create(&follower->thread, NULL, follow, follower) == 0;
}

void follower_stop(struct follower *follower) {
    if (!follower->is_started)
        return;
    sem_post(&follower->stop);
    /* Allowed only with the right to raise priorities, and only a help on a busy machine. */
    pthread_setschedparam(follower->thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_join(follower->thread, NULL);
    follower->is_started = false;
}
