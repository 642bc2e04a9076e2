#include "intercept/entry/paused.h"

#include "intercept/mirror/mirror.h"
#include "intercept/stamp/queue_log.h"
#include "intercept/timing/pending.h"
#include "intercept/transport/ring.h"

/* WIRE_RECORDING if the call must go the general way. */
static inline enum wire_state state_for(any_function next) {
    return self.is_settled && next && !session.captures ? session_resume_if_due() : WIRE_RECORDING;
}

/* Its time only has to put it in order among the calls on the same object. */
static inline void finish_record(struct record *record, enum api_id id, unsigned words,
                                 uint64_t ticks) {
    *record =
        (struct record){record_header(words, RECORD_PAUSED_CALL + id, 0, CL_SUCCESS), ticks, ticks};
    ring_commit(words);
}

cl_int paused_set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    enum { FIXED_WORDS = RECORD_HEAD_WORDS + 5, MOST_BYTES = 32 };
    any_function next = route_next(self.route, API_clSetKernelArg);
    enum wire_state state = state_for(next);
    if (state == WIRE_RECORDING || !value || size - 1 >= MOST_BYTES)
        return shortcut_set_argument_slowly(kernel, index, size, value);
    route_set_token(self.route, API_clSetKernelArg);
    cl_int status = ((set_argument_function *)next)(kernel, index, size, value);
    self.token = 0;
    /* The collector has been told of the value that the mirror holds. */
    if (status != CL_SUCCESS || (mirror_is_on && !mirror_set_argument(kernel, index, size, value)))
        return status;
    unsigned words = FIXED_WORDS + (unsigned)record_words_for(size);
    struct record *record = state == WIRE_PAUSED ? ring_reserve(words) : NULL;
    if (record) {
        record->body[0] = (uintptr_t)kernel;
        record->body[1] = index;
        record->body[2] = size;
        record->body[3] = (uintptr_t)value;
        record->body[4] = record_item(3, (unsigned)size, (uint32_t)size);
        record->body[words - RECORD_HEAD_WORDS - 1] = 0;
        memcpy(&record->body[5], value, size);
        finish_record(record, API_clSetKernelArg, words, session_ticks());
    }
    return status;
}

cl_int paused_count_queue(enum api_id id, queue_function *slowly, cl_command_queue queue) {
    enum { WORDS = RECORD_HEAD_WORDS + 1 };
    struct route *route = self.route;
    any_function next = route_next(route, id);
    enum wire_state state = state_for(next);
    if (state == WIRE_RECORDING)
        return slowly(queue);
    if (mirror_is_on)
        queue_log_count_reference(queue, id == API_clRetainCommandQueue ? 1 : -1);
    uint64_t ticks = session_ticks();
    route_set_token(route, id);
    cl_int status = ((queue_function *)next)(queue);
    self.token = 0;
    struct record *record =
        state == WIRE_PAUSED && status == CL_SUCCESS ? ring_reserve(WORDS) : NULL;
    if (record) {
        record->body[0] = (uintptr_t)queue;
        finish_record(record, id, WORDS, ticks);
    }
    return status;
}

cl_int paused_launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local,
                     cl_uint wait_count, const cl_event *wait_list, cl_event *event) {
    any_function next = route_next(self.route, API_clEnqueueNDRangeKernel);
    /* A wait for this launch may be all that shows a timed one to be over. */
    if (state_for(next) == WIRE_RECORDING || pending_any_timed())
        return shortcut_launch_slowly(queue, kernel, dimensions, offset, global, local, wait_count,
                                      wait_list, event);
    route_set_token(self.route, API_clEnqueueNDRangeKernel);
    cl_int status = ((launch_function *)next)(queue, kernel, dimensions, offset, global, local,
                                              wait_count, wait_list, event);
    self.token = 0;
    return status;
}
