#include "intercept/entry/shortcut.h"

#include "intercept/describe/suggested_size.h"
#include "intercept/entry/paused.h"
#include "intercept/mirror/mirror.h"
#include "intercept/site/site.h"
#include "intercept/stamp/queue_log.h"
#include "intercept/timing/enqueue.h"
#include "intercept/timing/profiling_switch.h"
#include "intercept/timing/sampling.h"
#include "intercept/transport/ring.h"

#include <errno.h>
#include <string.h>

__attribute__((noinline, cold)) static void record_failure(enum api_id id,
                                                           const uint64_t *arguments,
                                                           const void *caller, uint64_t start_ticks,
                                                           uint64_t end_ticks, cl_int status) {
    int saved_errno = errno;
    struct call call = {.id = id,
                        .function = &api_functions[id],
                        .caller = caller,
                        .arguments = arguments,
                        .start_ticks = start_ticks,
                        .end_ticks = end_ticks,
                        .status = status};
    memcpy(call.passed, arguments, call.function->parameter_count * sizeof *arguments);
    call_record(&call);
    ring_charge_since(end_ticks);
    errno = saved_errno;
}

cl_int shortcut_set_argument(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    enum { FIXED_WORDS = RECORD_HEAD_WORDS + 5, MOST_BYTES = 32 };
    set_argument_function *next =
        (set_argument_function *)route_next(self.route, API_clSetKernelArg);
    if (__builtin_expect(!self.is_settled || !next || !value ||
                             (size != 4 && (size % 8 != 0 || size - 1 >= MOST_BYTES)) ||
                             session_state() != WIRE_RECORDING,
                         false))
        return paused_set_argument(kernel, index, size, value);

    uint64_t start_ticks = session_ticks();
    ring_open_call(API_clSetKernelArg, &start_ticks, (uintptr_t)kernel);
    route_set_token(self.route, API_clSetKernelArg);
    cl_int status = next(kernel, index, size, value);
    uint64_t end_ticks = session_ticks();
    self.token = 0;

    unsigned words = FIXED_WORDS + (unsigned)record_words_for(size);
    struct record *record;
    if (__builtin_expect(status != CL_SUCCESS, false)) {
        record_failure(API_clSetKernelArg,
                       (uint64_t[]){(uintptr_t)kernel, index, size, (uintptr_t)value}, self.caller,
                       start_ticks, end_ticks, status);
    } else if ((record = ring_reserve(words)) != NULL) {
        record->header = record_header(words, API_clSetKernelArg, ring_call_depth(), CL_SUCCESS);
        record->ticks = end_ticks;
        record->start_ticks = start_ticks;
        record->body[0] = (uintptr_t)kernel;
        record->body[1] = index;
        record->body[2] = size;
        record->body[3] = (uintptr_t)value;
        record->body[4] = record_item(3, (unsigned)size, (uint32_t)size);
        record->body[5] = 0;
        if (size == 4)
            memcpy(&record->body[5], value, 4);
        for (size_t i = 0; i < size / 8; i++)
            memcpy(&record->body[5 + i], (const char *)value + 8 * i, 8);
        ring_commit(words);
    }
    if (mirror_is_on && status == CL_SUCCESS)
        mirror_set_argument(kernel, index, size, value);
    ring_close_call();
    return status;
}

/* Always inline, since a CPU sample tells the two calls apart by the function that it is in. */
__attribute__((always_inline)) static inline cl_int
count_queue(enum api_id id, queue_function *slowly, cl_command_queue queue) {
    enum { WORDS = RECORD_HEAD_WORDS + 1 };
    struct route *route = self.route;
    const void *caller = self.caller;
    queue_function *next = (queue_function *)route_next(route, id);
    if (__builtin_expect(!self.is_settled || !next || session.captures ||
                             session_state() != WIRE_RECORDING,
                         false))
        return paused_count_queue(id, slowly, queue);

    if (mirror_is_on)
        queue_log_count_reference(queue, id == API_clRetainCommandQueue ? 1 : -1);
    uint64_t start_ticks = session_ticks();
    ring_open_call(id, &start_ticks, (uintptr_t)queue);
    route_set_token(route, id);
    cl_int status = next(queue);
    uint64_t end_ticks = session_ticks();
    self.token = 0;

    struct record *record;
    if (__builtin_expect(status != CL_SUCCESS, false)) {
        record_failure(id, (uint64_t[]){(uintptr_t)queue}, caller, start_ticks, end_ticks, status);
    } else if ((record = ring_reserve(WORDS)) != NULL) {
        *record = (struct record){record_header(WORDS, id, ring_call_depth(), CL_SUCCESS),
                                  end_ticks, start_ticks};
        record->body[0] = (uintptr_t)queue;
        ring_commit(WORDS);
    }
    ring_close_call();
    return status;
}

cl_int shortcut_retain_queue(cl_command_queue queue) {
    return count_queue(API_clRetainCommandQueue, shortcut_retain_queue_slowly, queue);
}

cl_int shortcut_release_queue(cl_command_queue queue) {
    return count_queue(API_clReleaseCommandQueue, shortcut_release_queue_slowly, queue);
}

/* The parameters of clEnqueueNDRangeKernel. */
enum {
    QUEUE,
    KERNEL,
    DIMENSIONS,
    OFFSET,
    GLOBAL,
    LOCAL,
    WAIT_COUNT,
    WAIT_LIST,
    EVENT,
    LAUNCH_WORDS
};
enum { MAX_DIMENSIONS = 3, MAX_WAITS = 16 };

/* Sizes and handles are words, and few. Returns the word after the item. */
static inline uint64_t *write_list(uint64_t *out, unsigned parameter, const void *list,
                                   uint64_t count) {
    if (!list)
        return out;
    *out++ = record_item(parameter, (unsigned)count * 8, (uint32_t)count * 8);
    for (uint64_t i = 0; i < count; i++)
        memcpy(out++, (const char *)list + i * 8, 8);
    return out;
}

static inline void record_launch(const uint64_t *arguments, const void *caller,
                                 const struct held *command) {
    enum {
        MOST_WORDS = RECORD_HEAD_WORDS + LAUNCH_WORDS + sizeof(struct record_command) / 8 +
                     3 * (1 + MAX_DIMENSIONS) + 1 + MAX_WAITS + 2
    };
    struct site site;
    site_collect(&site, caller);
    struct record *record = ring_reserve(MOST_WORDS + site.word_count);
    if (!record)
        return;
    memcpy(record->body, arguments, LAUNCH_WORDS * sizeof *arguments);
    uint64_t *out = record->body + LAUNCH_WORDS;
    *out++ = command->key;
    *out++ = arguments[QUEUE];
    out = write_list(out, OFFSET, (const void *)arguments[OFFSET], arguments[DIMENSIONS]);
    out = write_list(out, GLOBAL, (const void *)arguments[GLOBAL], arguments[DIMENSIONS]);
    out = write_list(out, LOCAL, (const void *)arguments[LOCAL], arguments[DIMENSIONS]);
    out = write_list(out, WAIT_LIST, (const void *)arguments[WAIT_LIST], arguments[WAIT_COUNT]);
    out = write_list(out, EVENT, arguments[EVENT] ? &command->event : NULL, 1);
    out = site_write(out, &site);
    unsigned words = (unsigned)(out - (uint64_t *)record);
    *record = (struct record){
        record_header(words, API_clEnqueueNDRangeKernel, ring_call_depth(), CL_SUCCESS),
        command->end_ticks, command->start_ticks};
    ring_commit(words);
}

cl_int shortcut_launch(cl_command_queue handle, cl_kernel kernel, cl_uint dimensions,
                       const size_t *offset, const size_t *global, const size_t *local,
                       cl_uint wait_count, const cl_event *wait_list, cl_event *programs_event) {
    struct route *route = self.route;
    const void *caller = self.caller;
    launch_function *next = (launch_function *)route_next(route, API_clEnqueueNDRangeKernel);
    struct queue *queue = queue_find(handle);
    if (__builtin_expect(!self.is_settled || !next || !queue || !queue->is_timed ||
                             dimensions > MAX_DIMENSIONS || wait_count > MAX_WAITS ||
                             session.sample == 0 || session.captures ||
                             session_state() != WIRE_RECORDING,
                         false))
        return paused_launch(handle, kernel, dimensions, offset, global, local, wait_count,
                             wait_list, programs_event);

    const uint64_t arguments[LAUNCH_WORDS] = {
        (uintptr_t)handle, (uintptr_t)kernel,    dimensions,
        (uintptr_t)offset, (uintptr_t)global,    (uintptr_t)local,
        wait_count,        (uintptr_t)wait_list, (uintptr_t)programs_event};
    bool is_taken = session.sample == 1 || sampling_takes(kernel);
    struct stamp stamp = {0};
    bool may_stamp = is_taken && queue->may_stamp;
    if (may_stamp)
        stamp_begin(&stamp, queue, &(struct launch_request){kernel, dimensions, global, local});
    struct held command = {.key = is_taken ? COMMAND_UNTIMED : COMMAND_SKIPPED,
                           .start_ticks = may_stamp ? self.charged_ticks : session_ticks(),
                           .counted = stamp.counted};
    ring_open_call(API_clEnqueueNDRangeKernel, &command.start_ticks, (uintptr_t)handle);
    cl_int status = CL_SUCCESS;
    if (stamp.kernel) {
        route_set_token(route, API_clEnqueueNDRangeKernel);
        status = next(handle, stamp.kernel, dimensions, offset, global, local, wait_count,
                      wait_list, programs_event ? &command.event : NULL);
        if (status != CL_SUCCESS)
            stamp_cancel(&stamp);
    }
    if (!stamp.kernel) {
        bool is_switched = is_taken && profiling_switch_on(queue);
        route_set_token(route, API_clEnqueueNDRangeKernel);
        status = next(handle, kernel, dimensions, offset, global, local, wait_count, wait_list,
                      is_taken || programs_event ? &command.event : NULL);
        profiling_switch_off(queue, is_switched);
    }
    command.end_ticks = session_ticks();
    self.token = 0;
    int saved_errno = errno;

    if (__builtin_expect(status != CL_SUCCESS, false)) {
        record_failure(API_clEnqueueNDRangeKernel, arguments, caller, command.start_ticks,
                       command.end_ticks, status);
    } else {
        if (stamp.kernel || (is_taken && command.event))
            command.key = enqueue_next_key();
        record_launch(arguments, caller, &command);
        if (stamp.kernel)
            enqueue_end_stamp(&stamp, &command);
        if (!local && queue->suggest)
            suggested_size_describe(queue, kernel, dimensions, offset, global);
    }
    ring_close_call();
    enqueue_pass_on(
        route, status == CL_SUCCESS ? queue : NULL, &command,
        &(struct ordering){.waits = wait_list, .wait_count = wait_list ? wait_count : 0},
        programs_event);
    if (status == CL_SUCCESS && session.sample > 1)
        sampling_confirm(route, kernel);
    ring_charge_since(command.end_ticks);
    errno = saved_errno;
    return status;
}
