/* Scheduling, waits and events. A command starts LATENCY_NS after it could, and lasts
 * OVERHEAD_NS plus 1 ns for each work-item or byte. */
#include "fake.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { LATENCY_NS = 500, OVERHEAD_NS = 1000, MAX_HELD = 1 << 16 };

/* Commands that wait for a user event, directly or not, oldest first. */
static struct object *held[MAX_HELD];
static size_t held_count;

static int64_t later(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static int64_t end_ns(const struct object *event) {
    return event->event.start_ns + event->event.work_ns;
}

static bool is_sync(const struct object *event) {
    return event->event.type == CL_COMMAND_MARKER || event->event.type == CL_COMMAND_BARRIER;
}

static cl_int status_of(const struct object *event) {
    int64_t now_ns = fake_now_ns();
    if (!event->event.is_scheduled)
        return event->event.type == CL_COMMAND_USER ? CL_SUBMITTED : CL_QUEUED;
    if (now_ns >= end_ns(event))
        return event->event.outcome;
    return now_ns >= event->event.start_ns ? CL_RUNNING : CL_SUBMITTED;
}

/* Gives the command its times, unless something before it has none yet. */
static bool schedule(struct object *event) {
    struct object *queue = event->owner, **waits = event->data;
    bool follows_all = !(queue->queue.properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) ||
                       (is_sync(event) && event->event.wait_count == 0);
    REQUIRE(!follows_all || queue->queue.scheduled >= event->event.position, false);
    for (cl_uint i = 0; i < event->event.wait_count; i++)
        REQUIRE(waits[i]->event.is_scheduled, false);

    event->event.submit_ns = fake_now_ns();
    int64_t ready_ns = follows_all ? queue->queue.idle_ns : queue->queue.barrier_ns;
    for (cl_uint i = 0; i < event->event.wait_count; i++) {
        ready_ns = later(ready_ns, end_ns(waits[i]));
        if (waits[i]->event.outcome < 0)
            event->event.outcome = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
        object_release(waits[i]);
    }
    event->event.start_ns = later(ready_ns + settings.rest_ns, event->event.submit_ns + LATENCY_NS);
    event->event.is_scheduled = true;
    queue->queue.scheduled++;
    queue->queue.idle_ns = later(queue->queue.idle_ns, end_ns(event));
    if (event->event.type == CL_COMMAND_BARRIER)
        queue->queue.barrier_ns = end_ns(event);
    return true;
}

static void await(const struct object *event) {
    while (status_of(event) > CL_COMPLETE)
        fake_pause(event->event.is_scheduled ? end_ns(event) : INT64_MAX);
}

/* A wait has the device write a tag behind the command. */
static void await_with_tag(const struct object *event) {
    await(event);
    if (event->owner->kind == QUEUE)
        event->owner->queue.tagged = later(event->owner->queue.tagged, event->event.position + 1);
}

/* What a query for an event's status or times sets off. rusticl locks an event while its command
 * runs, and before version 24.1.1 also during its callbacks. Intel's GPU driver, asked about a
 * finished command that no tag covers, flushes one and waits for it, and so for the whole queue. */
static void before_query(const struct object *event) {
    struct object *queue = event->owner;
    if (queue->kind != QUEUE)
        return;
    counters.early_queries += status_of(event) > CL_COMPLETE && fake_is_programs_thread();
    if (*settings.rusticl && status_of(event) == CL_RUNNING)
        await(event);
    while (*settings.rusticl && strverscmp(settings.rusticl, "24.1.1") < 0 &&
           event->event.is_calling_back)
        fake_pause(INT64_MAX);
    if (settings.lazy_tag && status_of(event) <= CL_COMPLETE &&
        event->event.position >= queue->queue.tagged) {
        counters.flushes++;
        queue->queue.tagged = queue->queue.scheduled;
        for (int64_t idle_ns = queue->queue.idle_ns; fake_now_ns() < idle_ns;)
            fake_pause(idle_ns);
    }
}

static void linger(int64_t duration_ns) {
    for (int64_t until_ns = fake_now_ns() + duration_ns; fake_now_ns() < until_ns;)
        fake_pause(until_ns);
}

static bool is_nth(int64_t period) {
    return period && counters.enqueues % period == 0;
}

cl_int command_enqueue(cl_command_queue queue, struct command command, WAIT_LIST) {
    counters.enqueues++;
    REQUIRE(object_is(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
    REQUIRE((wait_count > 0) == (waits != NULL), CL_INVALID_EVENT_WAIT_LIST);
    for (cl_uint i = 0; i < wait_count; i++)
        REQUIRE(object_is(waits[i], EVENT), CL_INVALID_EVENT_WAIT_LIST);
    REQUIRE(!is_nth(settings.refuse_every) && held_count < MAX_HELD, CL_OUT_OF_RESOURCES);

    if (counters.enqueues == 1 && settings.slow_start_ns)
        linger(settings.slow_start_ns);

    struct object *own = object_new(EVENT, queue);
    own->used = object_retain(command.memory);
    own->event.type = command.type;
    own->event.outcome = is_nth(settings.fail_every) ? CL_OUT_OF_RESOURCES : CL_COMPLETE;
    own->event.is_profiled = queue->queue.properties & CL_QUEUE_PROFILING_ENABLE;
    own->event.position = queue->queue.enqueued++;
    own->event.queued_ns = fake_now_ns();
    own->event.work_ns = OVERHEAD_NS + command.work_ns;
    own->event.step_ns = counters.enqueues >= settings.step_at ? settings.step_ns : 0;
    own->event.wait_count = wait_count;
    own->data = wait_count ? calloc(wait_count, sizeof(cl_event)) : NULL;
    for (cl_uint i = 0; i < wait_count; i++)
        ((cl_event *)own->data)[i] = object_retain(waits[i]);
    if (!schedule(own))
        held[held_count++] = object_retain(own);

    counters.waits += command.blocks;
    if (command.blocks && !(settings.early_return && command.type == CL_COMMAND_WRITE_BUFFER))
        await_with_tag(own);
    counters.events_asked += event != NULL;
    if (event)
        *event = own;
    else
        object_release(own);
    return CL_SUCCESS;
}

ENTRY(cl_int, clEnqueueMarkerWithWaitList, cl_command_queue queue, WAIT_LIST) {
    ENTER();
    return ENQUEUE(.type = CL_COMMAND_MARKER);
}

ENTRY(cl_int, clEnqueueBarrierWithWaitList, cl_command_queue queue, WAIT_LIST) {
    ENTER();
    return ENQUEUE(.type = CL_COMMAND_BARRIER);
}

ENTRY(cl_int, clEnqueueMarker, cl_command_queue queue, cl_event *event) {
    ENTER();
    REQUIRE(event, CL_INVALID_VALUE);
    return command_enqueue(queue, (struct command){.type = CL_COMMAND_MARKER}, 0, NULL, event);
}

ENTRY(cl_int, clEnqueueBarrier, cl_command_queue queue) {
    ENTER();
    return command_enqueue(queue, (struct command){.type = CL_COMMAND_BARRIER}, 0, NULL, NULL);
}

ENTRY(cl_int, clFlush, cl_command_queue queue) {
    ENTER();
    counters.flushes++;
    return object_is(queue, QUEUE) ? CL_SUCCESS : CL_INVALID_COMMAND_QUEUE;
}

ENTRY(cl_int, clFinish, cl_command_queue queue) {
    ENTER();
    counters.waits++;
    REQUIRE(object_is(queue, QUEUE), CL_INVALID_COMMAND_QUEUE);
    long enqueued = queue->queue.enqueued;
    while (queue->queue.scheduled < enqueued)
        fake_pause(INT64_MAX);
    for (int64_t idle_ns = queue->queue.idle_ns; fake_now_ns() < idle_ns;)
        fake_pause(idle_ns);
    queue->queue.tagged = later(queue->queue.tagged, enqueued);
    return CL_SUCCESS;
}

ENTRY(cl_int, clWaitForEvents, cl_uint count, const cl_event *events) {
    ENTER();
    counters.waits++;
    REQUIRE(count > 0 && events, CL_INVALID_VALUE);
    cl_int result = CL_SUCCESS;
    for (cl_uint i = 0; i < count; i++) {
        REQUIRE(object_is(events[i], EVENT), CL_INVALID_EVENT);
        await_with_tag(events[i]);
        if (events[i]->event.outcome < 0)
            result = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    }
    return result;
}

ENTRY(cl_event, clCreateUserEvent, cl_context context, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(context, CONTEXT), CL_INVALID_CONTEXT);
    struct object *event = object_new(EVENT, context);
    event->event.type = CL_COMMAND_USER;
    return made(event, CL_SUCCESS, errcode_ret);
}

ENTRY(cl_int, clSetUserEventStatus, cl_event event, cl_int status) {
    ENTER();
    REQUIRE(object_is(event, EVENT) && event->event.type == CL_COMMAND_USER, CL_INVALID_EVENT);
    event->event.outcome = status;
    event->event.is_scheduled = true;
    size_t kept = 0;
    for (size_t i = 0; i < held_count; i++) {
        if (schedule(held[i]))
            object_release(held[i]);
        else
            held[kept++] = held[i];
    }
    held_count = kept;
    return CL_SUCCESS;
}

ENTRY(cl_int, clGetEventInfo, cl_event event, QUERY) {
    ENTER();
    REQUIRE(object_is(event, EVENT), CL_INVALID_EVENT);
    struct object *queue = event->owner->kind == QUEUE ? event->owner : NULL;
    switch (query) {
        ANSWER(CL_EVENT_COMMAND_QUEUE, cl_command_queue, queue);
        ANSWER(CL_EVENT_CONTEXT, cl_context, queue ? queue->owner : event->owner);
        ANSWER(CL_EVENT_COMMAND_TYPE, cl_command_type, event->event.type);
        ANSWER(CL_EVENT_REFERENCE_COUNT, cl_uint, event->references);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
        before_query(event);
        counters.early_status_queries += status_of(event) > CL_COMPLETE;
        return answer(size, value, size_ret, &(cl_int){status_of(event)}, sizeof(cl_int));
    }
    return CL_INVALID_VALUE;
}

cl_ulong device_clock_ns(const struct object *device, int64_t host_ns) {
    return host_ns + host_ns / 1000 * settings.drift_ppm / 1000 +
           settings.epoch_ns * (device->index + 1);
}

static bool stamps_are(const char *fault) {
    return strcmp(settings.stamps, fault) == 0;
}

/* `which` is 0 to 3 for QUEUED, SUBMIT, START and END. */
static cl_ulong stamp(struct object *event, cl_uint which) {
    if (stamps_are("zero") || (stamps_are("zero_sync") && is_sync(event))) /* NVIDIA's barriers */
        return 0;
    if (stamps_are("unqueued_sync") && is_sync(event) && which == 0) /* Intel's markers */
        return 0;
    if (stamps_are("stale_sync") && is_sync(event)) /* NVIDIA's barriers with a wait list */
        return which < 2
                   ? 0
                   : device_clock_ns(event->device, event->event.start_ns) - 60000 + 2000 * which;
    if (stamps_are("constant")) /* rusticl, which gives them for any event at any time */
        return which;
    if (status_of(event) != CL_COMPLETE) /* NVIDIA, behind a user event */
        return device_clock_ns(event->device, event->event.queued_ns) + which;
    if (stamps_are("late") && which == 0) /* NVIDIA, once the user event is set */
        which = 1;
    const int64_t host_ns[] = {event->event.queued_ns, event->event.submit_ns,
                               event->event.start_ns, end_ns(event)};
    return device_clock_ns(event->device, host_ns[stamps_are("reversed") ? 3 - which : which]) +
           event->event.step_ns;
}

ENTRY(cl_int, clGetEventProfilingInfo, cl_event event, QUERY) {
    ENTER();
    counters.time_queries++;
    if (settings.slow_helper_ns && !fake_is_programs_thread())
        linger(settings.slow_helper_ns);
    REQUIRE(object_is(event, EVENT), CL_INVALID_EVENT);
    before_query(event);
    bool is_profiled =
        event->owner->kind == QUEUE &&
        (event->event.is_profiled || strcmp(settings.unprofiled, "times") == 0); /* Oclgrind */
    if (!is_profiled && strcmp(settings.unprofiled, "zero") == 0)                /* rusticl */
        return answer(size, value, size_ret, &(cl_ulong){0}, sizeof(cl_ulong));
    bool has_times = is_profiled && (status_of(event) == CL_COMPLETE || stamps_are("premature")) &&
                     !stamps_are("refused");
    REQUIRE(has_times || stamps_are("constant"), CL_PROFILING_INFO_NOT_AVAILABLE);
    cl_uint which = query - CL_PROFILING_COMMAND_QUEUED;
    REQUIRE(which <= 3, CL_INVALID_VALUE);
    return answer(size, value, size_ret, &(cl_ulong){stamp(event, which)}, sizeof(cl_ulong));
}

typedef void(CL_CALLBACK *event_callback)(cl_event, cl_int, void *);

struct callback {
    event_callback function;
    cl_event event;
    void *user;
};

static void *call_back(void *argument) {
    struct callback callback = *(struct callback *)argument;
    free(argument);
    {
        ENTER();
        await_with_tag(callback.event);
        callback.event->event.is_calling_back = true;
    }
    callback.function(callback.event, CL_COMPLETE, callback.user);
    ENTER();
    callback.event->event.is_calling_back = false;
    object_release(callback.event);
    return NULL;
}

/* The callback of a complete event runs inside this call, and any other on a thread of its own. */
ENTRY(cl_int, clSetEventCallback, cl_event event, cl_int status, event_callback function,
      void *user) {
    bool is_due;
    {
        ENTER();
        REQUIRE(function && object_is(event, EVENT), CL_INVALID_VALUE);
        is_due = status_of(object_retain(event)) <= CL_COMPLETE;
    }
    struct callback *callback = malloc(sizeof *callback);
    *callback = (struct callback){function, event, user};
    pthread_t thread;
    if (is_due || pthread_create(&thread, NULL, call_back, callback) != 0)
        call_back(callback);
    else
        pthread_detach(thread);
    return CL_SUCCESS;
}
