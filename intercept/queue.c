#include "queue.h"

#include <stdlib.h>

/* Readers take no lock: a list only ever grows, at its head. */
enum { BUCKET_BITS = 8 };
static _Atomic(struct queue *) buckets[1 << BUCKET_BITS], all;
static pthread_mutex_t add_lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic(struct queue *) *bucket_of(cl_command_queue handle) {
    return &buckets[((uintptr_t)handle * 0x9e3779b97f4a7c15U) >> (64 - BUCKET_BITS)];
}

struct queue *queue_find(cl_command_queue handle) {
    struct queue *queue = *bucket_of(handle);
    while (queue && queue->handle != handle)
        queue = queue->next_in_bucket;
    return queue;
}

struct queue *queue_add(cl_command_queue handle) {
    pthread_mutex_lock(&add_lock);
    struct queue *queue = queue_find(handle);
    if (!queue && (queue = calloc(1, sizeof *queue)) != NULL) {
        pthread_mutex_init(&queue->arrivals_lock, NULL);
        pthread_mutex_init(&queue->harvest_lock, NULL);
        queue->handle = handle;
        queue->next_in_bucket = *bucket_of(handle);
        queue->next = all;
        *bucket_of(handle) = all = queue;
    }
    pthread_mutex_unlock(&add_lock);
    return queue;
}

struct queue *queue_first(void) {
    return all;
}

struct queue *queue_of_event(struct route *route, cl_event event) {
    cl_command_queue handle = NULL;
    OWN_CALL(route, clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    return handle ? queue_find(handle) : NULL;
}

/* A list whose lock was held at the fork may be halfway through a change, and is given up. Any
 * other keeps its memory, which a leak checker in the child would blame on the program. */
static void empty_after_fork(struct held_list *list, pthread_mutex_t *lock) {
    if (pthread_mutex_trylock(lock) == 0)
        pthread_mutex_unlock(lock);
    else
        *list = (struct held_list){0};
    list->first = list->end = 0;
    pthread_mutex_init(lock, NULL);
}

/* The held events are the parent's to read. */
void queue_forget_parent(void) {
    pthread_mutex_init(&add_lock, NULL);
    for (struct queue *queue = all; queue; queue = queue->next) {
        empty_after_fork(&queue->arrivals, &queue->arrivals_lock);
        empty_after_fork(&queue->waiting, &queue->harvest_lock);
        queue->held_count = 0;
    }
}
