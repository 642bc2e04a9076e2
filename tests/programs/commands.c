/* Steps that launch kernels and wait for them. */
#include "step.h"

#include <sched.h>
#include <stdatomic.h>

cl_event *rig_next_event(struct rig *rig) {
    if (!rig->keeps_events)
        return NULL;
    witness_require(rig->event_count < MAX_EVENTS, "keeping an event");
    return &rig->events[rig->event_count++];
}

static cl_event last_event(const struct rig *rig) {
    witness_require(rig->event_count > 0, "finding an event");
    return rig->events[rig->event_count - 1];
}

static void launch(struct rig *rig, cl_uint wait_count, const cl_event *waits) {
    CALL(clEnqueueNDRangeKernel, rig->queue, rig->kernel, 1, NULL, &rig->global_size, NULL,
         wait_count, wait_count ? waits : NULL, rig_next_event(rig));
}

/* From here on, enqueues ask for an event; after events=0 they no longer do. */
STEP(events) {
    rig->keeps_events = step->number;
}

STEP(release_events) {
    for (cl_uint i = 0; i < rig->event_count; i++)
        CALL(clReleaseEvent, rig->events[i]);
    rig->event_count = 0;
}

/* size=WORK_ITEMS */
STEP(size) {
    rig->global_size = step->number;
}

/* launch=COUNT */
STEP(launch) {
    for (long i = 0; i < step->number; i++)
        launch(rig, rig->user_event != NULL, &rig->user_event);
}

/* Launches that may be refused. */
STEP(try_launch) {
    for (long i = 0; i < step->number; i++)
        TRY(clEnqueueNDRangeKernel, rig->queue, rig->kernel, 1, NULL, &rig->global_size, NULL, 0,
            NULL, NULL);
}

/* launch_after=N waits for the last N events. */
STEP(launch_after) {
    launch(rig, step->number, rig->events + rig->event_count - step->number);
}

/* Waits for the last event and gets the new one in the same variable. */
STEP(launch_in_place) {
    cl_event event = last_event(rig);
    CALL(clEnqueueNDRangeKernel, rig->queue, rig->kernel, 1, NULL, &rig->global_size, NULL, 1,
         &event, &event);
    *rig_next_event(rig) = event;
}

STEP(launch_shapes) {
    const size_t global[] = {16, 6, 4}, local[] = {4, 3, 2}, offset[] = {5, 7};
    for (cl_uint dimensions = 1; dimensions <= 3; dimensions++)
        CALL(clEnqueueNDRangeKernel, rig->queue, rig->kernel, dimensions, NULL, global, local, 0,
             NULL, rig_next_event(rig));
    CALL(clEnqueueNDRangeKernel, rig->queue, rig->kernel, 2, offset, global, NULL, 0, NULL,
         rig_next_event(rig));
    CALL(clEnqueueTask, rig->queue, rig->kernel, 0, NULL, rig_next_event(rig));
}

STEP(marker) {
    CALL(clEnqueueMarkerWithWaitList, rig->queue, 0, NULL, rig_next_event(rig));
}

STEP(barrier) {
    CALL(clEnqueueBarrierWithWaitList, rig->queue, 0, NULL, rig_next_event(rig));
}

/* barrier_after=N waits for the last N events. */
STEP(barrier_after) {
    const cl_event *waits = rig->events + rig->event_count - step->number;
    CALL(clEnqueueBarrierWithWaitList, rig->queue, step->number, waits, rig_next_event(rig));
}

/* The barrier of OpenCL 1.1, which cannot give an event. */
STEP(old_barrier) {
    CALL(clEnqueueBarrier, rig->queue);
}

/* Launches from here on wait for a user event. */
STEP(user_event) {
    rig->user_event = MAKE(clCreateUserEvent, rig->context);
}

/* set_user_event=STATUS */
STEP(set_user_event) {
    CALL(clSetUserEventStatus, rig->user_event, step->number);
    CALL(clReleaseEvent, rig->user_event);
    rig->user_event = NULL;
}

STEP(flush) {
    CALL(clFlush, rig->queue);
}

STEP(finish) {
    CALL(clFinish, rig->queue);
}

STEP(try_finish) {
    TRY(clFinish, rig->queue);
}

/* Waits for the last event alone. */
STEP(wait) {
    cl_event event = last_event(rig);
    TRY(clWaitForEvents, 1, &event);
}

static cl_int status_of(cl_event event) {
    cl_int status;
    CALL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

STEP(poll) {
    CALL(clFlush, rig->queue);
    while (status_of(last_event(rig)) > CL_COMPLETE)
        sched_yield();
}

/* status=COUNT asks that many times for the last event's status. */
STEP(status) {
    for (long i = 0; i < step->number; i++)
        status_of(last_event(rig));
}

/* Tells QUEUED, SUBMIT, START and END of each event. */
STEP(times) {
    for (cl_uint i = 0; i < rig->event_count; i++) {
        unsigned long long ns[4];
        for (int k = 0; k < 4; k++)
            CALL(clGetEventProfilingInfo, rig->events[i], CL_PROFILING_COMMAND_QUEUED + k,
                 sizeof ns[k], &ns[k], NULL);
        witness_saw("times", "%llu %llu %llu %llu", ns[0], ns[1], ns[2], ns[3]);
    }
}

static atomic_int callbacks_due;

static void CL_CALLBACK call_from_callback(cl_event event, cl_int status, void *unused) {
    cl_command_type type;
    CALL(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    CALL(clReleaseEvent, event);
    callbacks_due--;
}

/* Hands the last event to a callback that makes two calls and releases it. */
STEP(callback) {
    cl_event event = last_event(rig);
    rig->event_count--;
    callbacks_due++;
    CALL(clSetEventCallback, event, CL_COMPLETE, call_from_callback, NULL);
}

STEP(await_callbacks) {
    while (callbacks_due > 0)
        sched_yield();
}
