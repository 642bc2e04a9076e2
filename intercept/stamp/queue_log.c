/* Where launches have events, their QUEUED times tie the device's clock to the host's. Here a
 * marker does so, which the helper puts on the log's own queue in each round that follows stamped
 * launches.
 *
 * Stamps cannot show that the last launches are over. So if a round finds some unread and no new
 * ones, it puts a marker on the program's queue. It does that no sooner: with a timed marker there
 * in every round, each launch took NVIDIA's driver 3 us longer.
 *
 * The state says which thread may use the queue and the marker. A program that releases the queue
 * meanwhile does not wait for that thread: it hands it a reference, and the closing. */
#include "intercept/stamp/queue_log.h"

#include "intercept/stamp/worker.h"
#include "intercept/timing/helper.h"
#include "intercept/transport/background.h"
#include "intercept/transport/ring.h"

#include <errno.h>
#include <stdlib.h>

enum { MAX_LOGS = 64, PAUSES_AT_EXIT = 20 };

static _Atomic(struct queue_log *) logs[MAX_LOGS];

static bool change_state(struct queue_log *log, enum queue_log_state from,
                         enum queue_log_state to) {
    return atomic_compare_exchange_strong(&log->state, &from, to);
}

/* In the state QUEUE_LOG_MAKING. NULL if all are in use. */
static struct queue_log *take_unused(void) {
    for (size_t i = 0; i < MAX_LOGS; i++) {
        struct queue_log *log = logs[i];
        if (log && change_state(log, QUEUE_LOG_UNUSED, QUEUE_LOG_MAKING))
            return log;
        if (log || (log = calloc(1, sizeof *log)) == NULL)
            continue;
        log->state = QUEUE_LOG_MAKING;
        log_init(&log->log);
        if (atomic_compare_exchange_strong(&logs[i], &(struct queue_log *){NULL}, log))
            return log;
        free(log);
    }
    return NULL;
}

static void drop_marker(const struct queue_log *log, struct log_marker *marker) {
    if (marker->event)
        OWN_CALL(log->route, clReleaseEvent, marker->event);
    marker->event = NULL;
}

/* The log must be empty. A store to a buffer that has been freed would crash the kernel. */
static void recycle(struct queue_log *log) {
    atomic_compare_exchange_strong(&log->queue->log, &(struct queue_log *){log}, NULL);
    drop_marker(log, &log->end_marker);
    drop_marker(log, &log->clock_marker);
    if (!atomic_exchange(&log->log.has_given_up, false))
        log_buffer_free(&log->buffer);
    log->visited_launches = log->log.added;
    log->state = QUEUE_LOG_UNUSED;
}

static cl_int enqueue_marker(const struct queue_log *log, cl_command_queue queue,
                             struct log_marker *marker) {
    marker->start_ticks = session_ticks();
    cl_int status =
        OWN_CALL(log->route, clEnqueueMarkerWithWaitList, queue, 0, NULL, &marker->event);
    marker->end_ticks = session_ticks();
    if (status != CL_SUCCESS)
        marker->event = NULL;
    return status;
}

/* Its status, or the error that the question got. */
static cl_int marker_status(const struct queue_log *log, const struct log_marker *marker) {
    cl_int status = CL_QUEUED;
    cl_int error = OWN_CALL(log->route, clGetEventInfo, marker->event,
                            CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return error ? error : status;
}

static void mark_end(struct queue_log *log) {
    cl_int status = enqueue_marker(log, log->handle, &log->end_marker);
    if (status != CL_SUCCESS) /* a kernel has crashed, and taken the context with it */
        log_collect(&log->log, log->end_marker.start_ticks, 0, status);
}

static void check_end(struct queue_log *log) {
    cl_int status = marker_status(log, &log->end_marker);
    if (status > CL_COMPLETE)
        return;
    log_collect(&log->log, log->end_marker.start_ticks, session_ticks(), status);
    if (status == CL_COMPLETE && log->state == QUEUE_LOG_CLOSED) /* no launch came after it */
        log->log.has_given_up = false;
    drop_marker(log, &log->end_marker);
}

static void check_clock(struct queue_log *log) {
    struct log_marker *marker = &log->clock_marker;
    cl_int status = marker_status(log, marker);
    if (status > CL_COMPLETE)
        return;
    uint64_t seen_ticks = session_ticks();
    struct record_clock clock = {
        (uintptr_t)log->device, marker->start_ticks, marker->end_ticks, {0}};
    for (cl_uint i = 0; i < 4 && status == CL_SUCCESS; i++)
        status = OWN_CALL(log->route, clGetEventProfilingInfo, marker->event,
                          CL_PROFILING_COMMAND_QUEUED + i, sizeof *clock.times_ns,
                          &clock.times_ns[i], NULL);
    if (status == CL_SUCCESS)
        ring_write(RECORD_CLOCK, CL_COMPLETE, seen_ticks, session_ticks(), &clock, sizeof clock);
    drop_marker(log, marker);
}

/* Call with a reference to the queue, which this gives up. */
static void finish_closing(struct queue_log *log) {
    drop_marker(log, &log->end_marker);
    if (!log_is_empty(&log->log) || log->log.has_given_up)
        mark_end(log);
    OWN_CALL(log->route, clReleaseCommandQueue, log->handle);
    if (!log->end_marker.event) {
        recycle(log);
        return;
    }
    log->state = QUEUE_LOG_CLOSED;
    helper_wake();
}

void queue_log_count_reference(cl_command_queue handle, int change) {
    struct queue *queue = queue_find(handle);
    if (!queue || !queue->may_stamp || atomic_fetch_add(&queue->references, change) != -change)
        return;
    struct queue_log *log = queue->log;
    if (!log || log->state >= QUEUE_LOG_CLOSING)
        return;
    int saved_errno = errno;
    uint64_t start_ticks = session_ticks();
    OWN_CALL(log->route, clRetainCommandQueue, log->handle);
    if (atomic_exchange(&log->state, QUEUE_LOG_CLOSING) == QUEUE_LOG_OPEN)
        finish_closing(log);
    ring_charge_since(start_ticks);
    errno = saved_errno;
}

/* A log that was refused stays with its queue, empty and without a buffer. */
static void end_making(struct queue_log *log, enum stamp_refusal refusal) {
    OWN_CALL(log->route, clReleaseProgram, log->program);
    if (refusal) {
        log_buffer_free(&log->buffer);
        log->queue->stamp_refusal = refusal;
    }
    log->log.words = log->buffer.words;
    if (!change_state(log, QUEUE_LOG_MAKING, QUEUE_LOG_OPEN))
        finish_closing(log);
}

static void make(void *data) {
    struct queue_log *log = data;
    end_making(log, log_buffer_make(&log->buffer, log->route, log->program, log->device));
}

static void order(struct queue *queue, cl_program program) {
    if (!worker_reserve())
        return;
    struct queue_log *log = take_unused();
    if (!log) {
        queue->stamp_refusal = STAMP_TOO_MANY;
        worker_cancel();
        return;
    }
    log->queue = queue;
    log->handle = queue->handle;
    log->route = queue->route;
    log->device = queue_device(queue);
    log->program = program;
    if (!atomic_compare_exchange_strong(&queue->log, &(struct queue_log *){NULL}, log)) {
        log->state = QUEUE_LOG_UNUSED;
        worker_cancel();
        return;
    }
    OWN_CALL(log->route, clRetainProgram, program);
    if (!worker_run(make, log))
        end_making(log, STAMP_NO_LOG);
}

struct queue_log *queue_log_get(struct queue *queue, cl_program program) {
    struct queue_log *log = queue->log;
    if (!log) {
        order(queue, program);
        return NULL;
    }
    enum queue_log_state state = log->state;
    return (state == QUEUE_LOG_OPEN || state == QUEUE_LOG_VISITED) && log->log.words ? log : NULL;
}

static bool is_due(const struct queue_log *log) {
    return log->visited_launches != log->log.added || !log_is_empty(&log->log) ||
           log->state == QUEUE_LOG_CLOSED;
}

bool queue_log_any_due(void) {
    for (size_t i = 0; i < MAX_LOGS && logs[i]; i++)
        if (is_due(logs[i]))
            return true;
    return false;
}

static void visit(struct queue_log *log, bool is_last) {
    bool is_closed = log->state == QUEUE_LOG_CLOSED;
    if (!is_closed && !change_state(log, QUEUE_LOG_OPEN, QUEUE_LOG_VISITED))
        return;
    if (log->clock_marker.event)
        check_clock(log);
    if (log->end_marker.event)
        check_end(log);
    log_collect_overtaken(&log->log);
    if (is_closed) {
        if (!log->end_marker.event)
            recycle(log);
        return;
    }
    uint64_t added = log->log.added;
    bool is_busy = atomic_exchange(&log->visited_launches, added) != added && !is_last;
    if (is_busy && !log->clock_marker.event)
        enqueue_marker(log, log->buffer.queue, &log->clock_marker);
    if (!is_busy && !log->end_marker.event && !log_is_empty(&log->log))
        mark_end(log);
    if (!change_state(log, QUEUE_LOG_VISITED, QUEUE_LOG_OPEN))
        finish_closing(log);
}

void queue_log_visit_all(bool is_last) {
    for (int pauses = is_last ? PAUSES_AT_EXIT : 0;; pauses--) {
        bool has_unread = false;
        for (size_t i = 0; i < MAX_LOGS && logs[i]; i++) {
            struct queue_log *log = logs[i];
            if (is_due(log) && !(is_last && log_is_empty(&log->log)))
                visit(log, is_last);
            has_unread |= !log_is_empty(&log->log);
        }
        if (pauses == 0 || !has_unread)
            return;
        background_pause();
    }
}

void queue_log_forget_parent(void) {
    __attribute__((used)) static struct queue_log *parents_logs[MAX_LOGS]; /* for a leak checker */
    for (size_t i = 0; i < MAX_LOGS && logs[i]; i++)
        parents_logs[i] = atomic_exchange(&logs[i], NULL);
}
