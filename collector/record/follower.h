/* Runs an ingest at low priority while the program runs. */
#pragma once

#include "record/ingest/ingest.h"

#include <pthread.h>
#include <semaphore.h>

struct follower {
    struct ingest *ingest;
    pthread_t thread, deputy;
    bool is_started, has_deputy;
    sem_t stop;
    pthread_barrier_t handover; /* each time that it opens, the other thread gets the ingest */
    bool is_behind, is_over;    /* they belong to the thread that has the ingest */
};

/* If no thread can be had, all the work is left for later. */
void follower_start(struct follower *follower, struct ingest *ingest);

/* Hands the ingest back to the calling thread, which has the priority to finish it quickly.
 * Call it once. */
void follower_stop(struct follower *follower);
