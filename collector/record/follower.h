/* Runs an ingest at low priority while the program runs. */
#pragma once

#include "record/ingest/ingest.h"

#include <pthread.h>
#include <semaphore.h>
#include <sys/types.h>

struct follower {
    struct ingest *ingest;
    pthread_t thread;
    bool is_started;
    sem_t stop;
    bool is_over;              /* it belongs to the thread that has the ingest */
    _Atomic pid_t idle_thread; /* or 0 */
};

/* If no thread can be had, all the work is left for later. */
void follower_start(struct follower *follower, struct ingest *ingest);

/* Hands the ingest back to the calling thread, which has the priority to finish it quickly. */
void follower_stop(struct follower *follower);
