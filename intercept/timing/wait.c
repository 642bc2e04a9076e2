#include "intercept/timing/wait.h"

#include "intercept/stamp/queue_log.h"
#include "intercept/timing/harvest.h"
#include "intercept/transport/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void wait_handle_finish(struct call *call) {
    call_forward(call);
    call_complete(call);
    struct queue *queue = queue_find((cl_command_queue)call->arguments[0]);
    /* After a kernel has crashed, NVIDIA's driver calls the queue invalid. */
    if (queue && call->status != CL_SUCCESS)
        queue_log_collect(queue, call->start_ticks, call->end_ticks, call->status);
    if (!queue || call->status == CL_INVALID_COMMAND_QUEUE)
        return;
    harvest_queue(queue, call->start_ticks, call->end_ticks);
    ring_charge_since(call->end_ticks);
}

void wait_handle_events(struct call *call) {
    call_forward(call);
    call_complete(call);
    if (call->status != CL_SUCCESS && call->status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return;
    /* After an error the others in the list may have run on, so the wait bounds no time. */
    uint64_t seen_ticks = call->status == CL_SUCCESS ? call->end_ticks : 0;
    const cl_event *events = (const cl_event *)call_argument(call, ROLE_LIST);
    for (uint64_t i = 0, count = call_list_length(call, ROLE_LIST); events && i < count; i++)
        harvest_event(events[i], seen_ticks);
    ring_charge_since(call->end_ticks);
}

void wait_handle_event_info(struct call *call) {
    cl_event event = (cl_event)call->arguments[0];
    uint64_t query = call_argument(call, ROLE_QUERY);
    void *answer = (void *)call_argument(call, ROLE_ANSWER);
    call_forward(call);
    bool has_answer = answer && call_list_length(call, ROLE_ANSWER) >= sizeof(cl_int);
    cl_int number = 0;
    if (has_answer)
        memcpy(&number, answer, sizeof number);
    if (has_answer && query == CL_EVENT_REFERENCE_COUNT) {
        harvest_count_references(call->route, event, (cl_uint *)&number);
        memcpy(answer, &number, sizeof number);
        ring_charge_since(call->end_ticks);
    }
    call_complete(call);
    if (has_answer && query == CL_EVENT_COMMAND_EXECUTION_STATUS && number <= CL_COMPLETE) {
        harvest_event(event, number == CL_COMPLETE ? call->end_ticks : 0);
        ring_charge_since(call->end_ticks);
    }
}

typedef void(CL_CALLBACK *event_callback)(cl_event, cl_int, void *);

struct callback {
    event_callback function;
    void *user_data;
};

/* A driver may report a failure with the event locked, so that is left to the helper. */
static void CL_CALLBACK call_back_when_read(cl_event event, cl_int status, void *data) {
    struct callback callback = *(struct callback *)data;
    free(data);
    if (status == CL_COMPLETE && harvest_queue_of(event)) {
        int saved_errno = errno;
        ring_prepare();
        uint64_t seen_ticks = session_ticks();
        harvest_event(event, seen_ticks);
        ring_charge_since(seen_ticks);
        errno = saved_errno;
    }
    callback.function(event, status, callback.user_data);
}

void wait_handle_callback(struct call *call) {
    enum { EVENT, STATUS, FUNCTION, USER_DATA };
    const struct queue *queue = harvest_queue_of((cl_event)call->arguments[EVENT]);
    bool is_wrapped = queue && !(queue->quirks & QUIRK_CALLBACK_LOCKS_EVENT) &&
                      (cl_int)call->arguments[STATUS] == CL_COMPLETE && call->arguments[FUNCTION];
    struct callback *callback = is_wrapped ? malloc(sizeof *callback) : NULL;
    if (callback) {
        *callback = (struct callback){(event_callback)call->arguments[FUNCTION],
                                      (void *)call->arguments[USER_DATA]};
        call->passed[FUNCTION] = (uintptr_t)call_back_when_read;
        call->passed[USER_DATA] = (uintptr_t)callback;
    }
    call_forward(call);
    if (call->status != CL_SUCCESS)
        free(callback);
    call_complete(call); // NOLINT(clang-analyzer-unix.Malloc): the callback frees it
}
