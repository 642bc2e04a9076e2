/* Gives a queue its log, and sees that the log is read where the program never waits. */
#pragma once

#include "intercept/stamp/log.h"
#include "intercept/stamp/log_buffer.h"
#include "intercept/timing/queue.h"

enum queue_log_state {
    QUEUE_LOG_UNUSED,
    QUEUE_LOG_MAKING,
    QUEUE_LOG_OPEN,
    QUEUE_LOG_VISITED, /* open, and the helper is using the queue */
    QUEUE_LOG_CLOSING,
    QUEUE_LOG_CLOSED, /* the queue is released, and launches on it are not over */
};

struct log_marker {
    cl_event event;                  /* or NULL */
    uint64_t start_ticks, end_ticks; /* of its enqueue call */
};

/* Its memory is never freed, so that a thread may look at one that another thread is closing. */
struct queue_log {
    _Atomic(enum queue_log_state) state;
    struct queue *queue;
    cl_command_queue handle;
    struct route *route;
    cl_device_id device;
    cl_program program; /* while it is being made */
    struct log_buffer buffer;

    struct log_marker clock_marker, end_marker;
    _Atomic uint64_t visited_launches; /* `added`, as of the helper's last round */

    struct stamp_log log;
};

/* The queue's log, or NULL while it has none. Then this has one made, in the context of a copy's
 * `program`; if that fails, the queue's `stamp_refusal` is set. */
struct queue_log *queue_log_get(struct queue *queue, cl_program program);

/* As log_collect, for a queue that may have no log. */
static inline void queue_log_collect(struct queue *queue, uint64_t before_ticks,
                                     uint64_t seen_ticks, cl_int status) {
    struct queue_log *log = queue->log;
    if (log)
        log_collect(&log->log, before_ticks, seen_ticks, status);
}

/* Call before the program retains (1) or releases (-1) a queue. Its last release closes the log. */
void queue_log_count_reference(cl_command_queue handle, int change);

/* Whether the helper has a log to visit. */
bool queue_log_any_due(void);

/* For the helper thread alone. The last visit, at exit, waits briefly for what is about to end. */
void queue_log_visit_all(bool is_last);

void queue_log_forget_parent(void);
