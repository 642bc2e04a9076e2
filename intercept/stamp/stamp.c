#include "intercept/stamp/stamp.h"

#include "intercept/describe/answers.h"
#include "intercept/describe/info.h"
#include "intercept/stamp/copy.h"
#include "intercept/stamp/queue_log.h"
#include "intercept/stamp/side_context.h"
#include "intercept/stamp/worker.h"
#include "intercept/timing/helper.h"
#include "intercept/timing/profiling_switch.h"
#include "intercept/transport/ring.h"

#include <errno.h>
#include <stdlib.h>

/* With more work-items, stamps slow a kernel by as much as an event does. The driver splits a grid
 * with more groups than MOST_ROWS in its second or third dimension into several launches. */
enum { MOST_ITEMS = 1 << 22, MOST_ROWS = 65535, LARGEST_GROUP = 1024 };

static _Atomic bool has_begun, is_forked, has_lost_track, has_told_of_limit;

bool stamp_suits(struct route *route, cl_device_id device) {
    if (!session.may_stamp || session.sample == 0 || is_forked)
        return false;
    cl_uint vendor = 0;
    OWN_CALL(route, clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    char *extensions = vendor == API_VENDOR_NVIDIA
                           ? answer_device_text(route, device, CL_DEVICE_EXTENSIONS)
                           : NULL;
    bool suits = extensions && strstr(extensions, "cl_nv_create_buffer");
    free(extensions);
    if (suits) {
        has_begun = true;
        mirror_switch_on();
    }
    return suits;
}

void stamp_add_queue(struct queue *queue) {
    queue->log = NULL;
    queue->references = 1;
    queue->stamp_refusal = STAMP_ACCEPTED;
    queue->may_stamp = queue->is_timed && stamp_suits(queue->route, queue_device(queue));
    profiling_switch_begin(queue, queue->may_stamp && queue->has_forced_profiling);
    if (queue->may_stamp)
        OWN_CALL(queue->route, clGetDeviceInfo, queue_device(queue), CL_DEVICE_MAX_COMPUTE_UNITS,
                 sizeof queue->compute_units, &queue->compute_units, NULL);
}

static void tell(const char *name, uint32_t refusal) {
    struct info info = {.kind = INFO_STAMP_REFUSAL};
    info_add(&info, ANSWER_TEXT, name, strlen(name));
    info_add(&info, ANSWER_LIST, &refusal, sizeof refusal);
    info_send(&info);
}

static void refuse(struct copy *copy, enum stamp_refusal refusal) {
    unsigned bit = 1U << refusal;
    if (!(copy->told_refusals & bit) && !(atomic_fetch_or(&copy->told_refusals, bit) & bit))
        tell(copy->name, refusal);
}

struct grid {
    uint64_t items, group_size; /* the latter is 0 if the driver chooses it */
    bool is_large;
};

/* False for a grid that the driver may refuse: it must do so once, and for the program's kernel. */
static bool measure(const struct launch_request *request, struct grid *grid) {
    if (request->dimensions < 1 || request->dimensions > 3 || !request->global)
        return false;
    *grid = (struct grid){1, request->local ? 1 : 0, false};
    for (cl_uint i = 0; i < request->dimensions; i++) {
        size_t global = request->global[i], local = request->local ? request->local[i] : 1;
        if (global == 0 || local == 0 || local > LARGEST_GROUP || global % local != 0)
            return false;
        grid->group_size *= local;
        grid->is_large |= global > MOST_ITEMS || (grid->items *= global) > MOST_ITEMS ||
                          (i > 0 && global > MOST_ROWS * local);
    }
    return grid->group_size <= LARGEST_GROUP;
}

static enum stamp_refusal judge(const struct queue *queue, const struct mirrored_kernel *kernel,
                                const struct grid *grid) {
    if (!queue->has_forced_profiling)
        return STAMP_SELF_TIMED;
    if (!queue->is_in_order)
        return STAMP_OUT_OF_ORDER;
    if (kernel->is_incomplete || has_lost_track)
        return STAMP_HIDDEN_ARGUMENTS;
    return grid->is_large ? STAMP_LARGE_GRID : queue->stamp_refusal;
}

static void take_place(struct stamp *stamp, struct queue *queue, struct copy *copy,
                       const struct mirrored_kernel *kernel) {
    struct queue_log *log = queue_log_get(queue, copy->program);
    cl_ulong slot = log ? log_claim(&log->log) : 0;
    if (!slot)
        return;
    struct stand_in *stand_in = copy_take(copy, kernel);
    if (!stand_in) {
        log_cancel(&log->log);
        return;
    }
    *stamp = (struct stamp){stand_in->kernel, NULL, copy, stand_in, &log->log};
    if (OWN_CALL(copy->route, clSetKernelArg, stamp->kernel, kernel->argument_count, sizeof slot,
                 &slot) != CL_SUCCESS)
        stamp_cancel(stamp);
}

static void choose(struct stamp *stamp, struct queue *queue, const struct launch_request *request) {
    struct mirrored_kernel *kernel = mirror_find_kernel(request->kernel);
    struct copy *copy = kernel ? copy_of(queue->route, kernel, queue_device(queue)) : NULL;
    if (kernel && !copy && !atomic_exchange(&has_told_of_limit, true))
        tell("", STAMP_TOO_MANY);
    struct grid grid;
    if (!copy || !measure(request, &grid))
        return;
    if (copy->short_launches < COPY_DUE_LAUNCHES) {
        stamp->counted = copy;
        return;
    }
    enum stamp_refusal refusal = judge(queue, kernel, &grid);
    if (!refusal && copy->state != COPY_DONE) {
        copy_order(copy, kernel->program);
        return;
    }
    if (!refusal)
        refusal = copy->refusal;
    if (!refusal && !registers_keep_occupancy(&copy->registers, grid.items, grid.group_size,
                                              queue->compute_units))
        refusal = STAMP_OCCUPANCY;
    if (refusal)
        refuse(copy, refusal);
    else
        take_place(stamp, queue, copy, kernel);
}

void stamp_begin(struct stamp *stamp, struct queue *queue, const struct launch_request *request) {
    int saved_errno = errno;
    uint64_t start_ticks = session_ticks();
    choose(stamp, queue, request);
    worker_charge_blocking();
    ring_charge_since(start_ticks);
    errno = saved_errno;
}

void stamp_end(const struct stamp *stamp, uint64_t key, uint64_t enqueued_ticks) {
    copy_give_back(stamp->stand_in);
    log_add(stamp->log, key, enqueued_ticks);
    helper_wake();
}

void stamp_cancel(struct stamp *stamp) {
    stamp->copy->refusal = STAMP_LAUNCH_FAILED;
    copy_give_back(stamp->stand_in);
    log_cancel(stamp->log);
    *stamp = (struct stamp){0};
}

void stamp_lose_track(void) {
    has_lost_track = true;
}

/* NVIDIA's driver does not work in the child of a process that has a context. */
void stamp_forget_parent(void) {
    if (!has_begun)
        return;
    is_forked = true;
    copy_forget_parent();
    queue_log_forget_parent();
    side_context_forget_parent();
    worker_forget_parent();
}
