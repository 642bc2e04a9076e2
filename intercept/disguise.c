#include "disguise.h"

#include "describe.h"
#include "harvest.h"
#include "safe_read.h"
#include "session.h"
#include "wait.h"

#include <string.h>

enum { PROPERTIES_AT = 2, MAX_WORDS = 64 };

static const uint64_t profiling = CL_QUEUE_PROFILING_ENABLE;
static _Atomic bool is_any_disguised;

/* The index of the CL_QUEUE_PROPERTIES key, or else of the list's end. `count` if it has neither.
 */
static size_t find_flags(const uint64_t *list, size_t count) {
    size_t at = 0;
    while (at < count && list[at] != 0 && list[at] != CL_QUEUE_PROPERTIES)
        at += 2;
    return at < count ? at : count;
}

/* Copies the program's list, with profiling, to `list` of MAX_WORDS + 2. Sets `*flags` to what the
 * program asked for. DISGUISE_NONE if the list cannot be read to its end. */
static enum disguise extend_list(const void *given, uint64_t *list, uint64_t *flags) {
    list[0] = 0;
    size_t count = given ? safe_read(list, given, MAX_WORDS * sizeof *list) / sizeof *list : 1;
    size_t end = 0;
    while (end < count && list[end] != 0)
        end += 2;
    if (end >= count)
        return DISGUISE_NONE;
    size_t at = find_flags(list, count);
    if (at < end) {
        *flags = list[at + 1];
        list[at + 1] |= profiling;
        return DISGUISE_FLAG;
    }
    memcpy(list + end, (uint64_t[]){CL_QUEUE_PROPERTIES, profiling, 0}, 3 * sizeof *list);
    return given ? DISGUISE_PAIR : DISGUISE_LIST;
}

void disguise_handle_create_queue(struct call *call) {
    uint64_t given = call->arguments[PROPERTIES_AT], flags = 0, list[MAX_WORDS + 2];
    bool takes_list = call->function->at[ROLE_PROPERTIES] != API_ABSENT;
    enum disguise disguise = DISGUISE_FLAG;
    if (takes_list)
        disguise = extend_list((const void *)given, list, &flags);
    else
        flags = given;
    if ((flags & (profiling | CL_QUEUE_ON_DEVICE)) || session.sample == 0 || !call->is_recorded)
        disguise = DISGUISE_NONE;

    if (disguise != DISGUISE_NONE)
        call->passed[PROPERTIES_AT] = takes_list ? (uintptr_t)list : flags | profiling;
    call_forward(call);
    if (!call->returned && disguise != DISGUISE_NONE) {
        disguise = DISGUISE_NONE;
        call->passed[PROPERTIES_AT] = given;
        call_forward(call);
    }

    struct queue *queue = call->returned ? queue_add((cl_command_queue)call->returned) : NULL;
    if (queue) {
        queue->route = call->route;
        queue->disguise = (int)disguise;
        queue->is_timed = disguise != DISGUISE_NONE || (flags & profiling);
        queue->is_in_order = !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        queue->has_waited = false;
        if (disguise != DISGUISE_NONE)
            is_any_disguised = true;
        if (call->is_recorded)
            describe_device(call->route, (cl_device_id)call->arguments[1], false);
    }
    call_complete(call);
}

/* Lets the driver answer into `room` and not into the program's memory. */
static void divert_answer(struct call *call, void *room, size_t capacity, size_t *size) {
    int at = (int)call->function->at[ROLE_ANSWER];
    call->passed[at - 1] = capacity;
    call->passed[at] = (uintptr_t)room;
    call->passed[at + 1] = (uintptr_t)size;
}

/* Hands a diverted answer to the program, as the driver would have. */
static void deliver_answer(struct call *call, const void *answer, size_t size) {
    int at = (int)call->function->at[ROLE_ANSWER];
    void *value = (void *)call->arguments[at];
    size_t *size_ret = (size_t *)call->arguments[at + 1];
    if (value && call->arguments[at - 1] < size) {
        call_set_status(call, CL_INVALID_VALUE);
        return;
    }
    if (value)
        memcpy(value, answer, size);
    if (size_ret)
        *size_ret = size;
}

/* Returns the number of words left. */
static size_t restore_list(uint64_t *list, size_t count, enum disguise disguise) {
    size_t at = find_flags(list, count);
    if (at + 1 >= count || list[at] != CL_QUEUE_PROPERTIES)
        return count;
    if (disguise == DISGUISE_FLAG) {
        list[at + 1] &= ~profiling;
        return count;
    }
    memmove(list + at, list + at + 2, (count - at - 2) * sizeof *list);
    return disguise == DISGUISE_LIST ? 0 : count - 2;
}

void disguise_handle_queue_info(struct call *call) {
    uint64_t query = call_argument(call, ROLE_QUERY), list[MAX_WORDS + 2];
    const struct queue *queue = queue_find((cl_command_queue)call->arguments[0]);
    enum disguise disguise = queue ? queue->disguise : DISGUISE_NONE;
    bool is_list = disguise != DISGUISE_NONE && query == CL_QUEUE_PROPERTIES_ARRAY;
    size_t size = 0;
    if (query == CL_QUEUE_REFERENCE_COUNT)
        harvest_finished();
    if (is_list)
        divert_answer(call, list, sizeof list, &size);
    call_forward(call);
    if (is_list && call->status == CL_SUCCESS) {
        size = restore_list(list, size / sizeof *list, disguise) * sizeof *list;
        deliver_answer(call, list, size);
    } else if (disguise != DISGUISE_NONE && query == CL_QUEUE_PROPERTIES &&
               call_list_length(call, ROLE_ANSWER) > 0) {
        *(uint8_t *)call_argument(call, ROLE_ANSWER) &= (uint8_t)~profiling;
    }
    call_complete(call);
}

/* Two drivers give times whether or not a queue has profiling, and a program may rely on that:
 * Oclgrind, and versions of rusticl whose times are always 0, 1, 2 and 3. */
static bool ignores_profiling_flag(struct route *route, const struct queue *queue, cl_event event) {
    cl_ulong end_ns = 0;
    cl_device_id device = NULL;
    char name[32] = "";
    OWN_CALL(route, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END, sizeof end_ns,
             &end_ns, NULL);
    OWN_CALL(route, clGetCommandQueueInfo, queue->handle, CL_QUEUE_DEVICE, sizeof device, &device,
             NULL);
    if (device)
        OWN_CALL(route, clGetDeviceInfo, device, CL_DEVICE_NAME, sizeof name, name, NULL);
    return end_ns == 3 || strncmp(name, "Oclgrind", strlen("Oclgrind")) == 0;
}

/* Which queue an event belongs to can only be asked once the driver has accepted the handle. */
void disguise_handle_profiling_info(struct call *call) {
    int at = (int)call->function->at[ROLE_ANSWER];
    cl_ulong time_ns = 0;
    size_t size = sizeof time_ns;
    bool may_hide = is_any_disguised;
    if (may_hide)
        divert_answer(call, call->arguments[at] ? &time_ns : NULL,
                      call->arguments[at - 1] < size ? call->arguments[at - 1] : size, &size);
    call_forward(call);
    bool was_given = call->status == CL_SUCCESS;
    if (may_hide && call->arguments[0] && (was_given || call->status == CL_INVALID_VALUE)) {
        cl_event event = (cl_event)call->arguments[0];
        const struct queue *queue = queue_of_event(call->route, event);
        if (queue && queue->disguise != DISGUISE_NONE &&
            !ignores_profiling_flag(call->route, queue, event))
            call_set_status(call, CL_PROFILING_INFO_NOT_AVAILABLE);
        else if (was_given)
            deliver_answer(call, &time_ns, sizeof time_ns);
    }
    call_complete(call);
    if (call->status == CL_SUCCESS && call_argument(call, ROLE_QUERY) == CL_PROFILING_COMMAND_END &&
        call_list_length(call, ROLE_ANSWER) == sizeof time_ns) {
        memcpy(&time_ns, (const void *)call->arguments[at], sizeof time_ns);
        if (time_ns != 0)
            wait_saw_finish(call);
    }
}

void disguise_handle_set_property(struct call *call) {
    struct queue *queue = queue_find((cl_command_queue)call->arguments[0]);
    uint64_t flags = call->arguments[1], *old_flags = (uint64_t *)call->arguments[3];
    bool enable = call->arguments[2] != CL_FALSE;
    bool keeps_profiling = queue && queue->is_timed && session.sample != 0 && !enable;
    if (keeps_profiling)
        call->passed[1] &= ~profiling;
    call_forward(call);
    if (queue && call->status == CL_SUCCESS) {
        if (old_flags && queue->disguise != DISGUISE_NONE)
            *old_flags &= ~profiling;
        if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            queue->is_in_order = !enable;
        if (flags & profiling) {
            queue->is_timed = enable || keeps_profiling;
            queue->disguise = keeps_profiling ? DISGUISE_FLAG : DISGUISE_NONE;
            is_any_disguised = is_any_disguised || keeps_profiling;
        }
    }
    call_complete(call);
}
