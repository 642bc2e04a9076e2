/* Asking a driver about a command that is not over can block until it is, or flush its queue. So
 * the work has two parts. Marking notes in pending.c that a command is over, and with it those that
 * it waited for. Collecting reads the times of marked commands, records them and releases their
 * events. A thread of the program marks only what its own call has just shown, such as a wait or a
 * status query, and collects before that call returns; a crash then loses nothing that was waited
 * for. Only the helper thread probes, that is, asks about commands that may still be running.
 *
 * No thread waits for another's call to the driver. It borrows commands under the lock and asks
 * about them without it. Where it finds that another thread has borrowed a command that it must see
 * recorded, it records that too, and the collector keeps the first record. The last thread to give
 * a recorded command back releases the event. */
#include "intercept/timing/harvest.h"

#include "intercept/stamp/copy.h"
#include "intercept/stamp/queue_log.h"
#include "intercept/timing/helper.h"
#include "intercept/transport/ring.h"

enum { BATCH_COMMANDS = 32, CROWD_STEP = HARVEST_CROWD / 4 };

/* Each command whose enqueue returned before `before_ticks` should be over. */
static void note_progress(struct queue *queue, uint64_t before_ticks) {
    if (before_ticks > atomic_load_explicit(&queue->over_before_ticks, memory_order_relaxed))
        atomic_store_explicit(&queue->over_before_ticks, before_ticks, memory_order_relaxed);
}

/* 0 if the driver has none. Some answer 0 for a command that has not run. */
static uint64_t read_time(const struct pending_command *command, cl_profiling_info which) {
    cl_ulong time_ns = 0;
    cl_int status = OWN_CALL(command->queue->route, clGetEventProfilingInfo, command->held.event,
                             which, sizeof time_ns, &time_ns, NULL);
    return status == CL_SUCCESS ? time_ns : 0;
}

static cl_int read_status(const struct pending_command *command) {
    cl_int status = CL_COMPLETE;
    OWN_CALL(command->queue->route, clGetEventInfo, command->held.event,
             CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return status;
}

static _Atomic bool may_have_children;

void harvest_include_children(void) {
    may_have_children = true;
}

/* A borrowed command, with what was known of it under the lock. */
struct loan {
    struct pending_command *command;
    uint64_t seen_ticks;
    bool is_inferred, is_recorded;
    struct copy *counted; /* wants `duration_ns`, from only one of the threads that read it */
    uint64_t duration_ns;
};

/* Returns false if the command turns out not to be over. `now_ticks` is any moment after its
 * enqueue was recorded. */
static bool record_times(struct loan *loan, uint64_t now_ticks) {
    const struct pending_command *command = loan->command;
    if (command->held.key < COMMAND_FIRST_KEY)
        return true;
    struct record_times times = {.key = command->held.key};
    uint64_t seen_ticks = loan->seen_ticks;
    cl_int status = CL_COMPLETE;
    if (!loan->is_inferred)
        times.end_ns = read_time(command, CL_PROFILING_COMMAND_END);
    if (times.end_ns == 0) {
        status = read_status(command);
        if (status > CL_COMPLETE)
            return false;
        times.end_ns = read_time(command, CL_PROFILING_COMMAND_END);
        seen_ticks = now_ticks = session_ticks();
    }
    if (times.end_ns != 0) {
        times.queued_ns = read_time(command, CL_PROFILING_COMMAND_QUEUED);
        times.submit_ns = read_time(command, CL_PROFILING_COMMAND_SUBMIT);
        times.start_ns = read_time(command, CL_PROFILING_COMMAND_START);
        uint64_t complete_ns =
            may_have_children ? read_time(command, CL_PROFILING_COMMAND_COMPLETE) : 0;
        if (complete_ns > times.end_ns)
            times.end_ns = complete_ns;
    }
    loan->counted = times.end_ns != 0 ? command->held.counted : NULL;
    loan->duration_ns = times.end_ns - times.start_ns;
    ring_write(RECORD_TIMES, status, seen_ticks, now_ticks, &times, sizeof times);
    return true;
}

/* Records the stamped launches that the command's end shows to be over; likewise returns false. */
static bool record_stamps(const struct loan *loan) {
    const struct pending_command *command = loan->command;
    const struct held *held = &command->held;
    if (!command->follows_all || !command->queue->log)
        return true;
    if (loan->is_inferred && held->key < COMMAND_FIRST_KEY) {
        if (!held->event)
            return true;
        if (read_status(command) > CL_COMPLETE)
            return false;
    }
    queue_log_collect(command->queue, held->is_stamped ? held->end_ticks : held->start_ticks,
                      loan->seen_ticks, CL_SUCCESS);
    return true;
}

/* An event to release once the lock is free, since that can run the program's callbacks. */
struct release {
    struct route *route;
    cl_event event;
};

static struct release give_back(struct pending_command *command) {
    struct route *route = command->queue->route;
    return (struct release){route, pending_give_back(command)};
}

static void release(struct release release) {
    if (release.event)
        OWN_CALL(release.route, clReleaseEvent, release.event);
}

static size_t borrow_batch(struct queue *queue, uint64_t mark, struct loan *loans) {
    struct pending_command *commands[BATCH_COMMANDS];
    size_t count = pending_borrow_over(queue, mark, commands, BATCH_COMMANDS);
    for (size_t i = 0; i < count; i++)
        loans[i] = (struct loan){.command = commands[i],
                                 .seen_ticks = commands[i]->seen_ticks,
                                 .is_inferred = commands[i]->is_inferred};
    return count;
}

/* Call with the lock, which this frees. Returns how many commands it has looked at. */
static size_t collect_and_unlock(struct queue *queue, size_t most) {
    uint64_t mark = pending_last_mark();
    struct loan loans[BATCH_COMMANDS];
    size_t done = 0, count = borrow_batch(queue, mark, loans);
    pending_unlock();
    while (count > 0) {
        uint64_t now_ticks = session_ticks();
        for (size_t i = 0; i < count; i++) {
            const struct pending_command *command = loans[i].command;
            if (command->follows_all)
                note_progress(command->queue, command->held.start_ticks);
            loans[i].is_recorded = record_times(&loans[i], now_ticks) && record_stamps(&loans[i]);
        }
        struct release releases[BATCH_COMMANDS];
        size_t release_count = count;
        pending_lock();
        for (size_t i = 0; i < count; i++) {
            if (!loans[i].is_recorded)
                pending_unmark(loans[i].command);
            else if (pending_remove(loans[i].command) && loans[i].counted)
                copy_count_launch(loans[i].counted, loans[i].duration_ns);
            releases[i] = give_back(loans[i].command);
        }
        done += count;
        count = done < most ? borrow_batch(queue, mark, loans) : 0;
        pending_unlock();
        for (size_t i = 0; i < release_count; i++)
            release(releases[i]);
    }
    return done;
}

size_t harvest_collect(struct queue *queue, size_t most) {
    return pending_lock() ? collect_and_unlock(queue, most) : 0;
}

/* Call without the lock, for a borrowed command whose status the driver has just given. Returns
 * with the command given back. One that has failed tells nothing of those that it waited for. */
static void conclude(struct pending_command *command, cl_int status) {
    uint64_t now_ticks = session_ticks();
    if (status < CL_COMPLETE && command->held.key >= COMMAND_FIRST_KEY)
        ring_write(RECORD_TIMES, status, now_ticks, now_ticks,
                   &(struct record_times){.key = command->held.key}, sizeof(struct record_times));
    pending_lock();
    if (status == CL_COMPLETE)
        pending_mark(command, now_ticks);
    else if (status < CL_COMPLETE)
        pending_remove(command);
    struct release last = give_back(command);
    pending_unlock();
    release(last);
}

/* Asking for the status flushes the queue on some drivers, so it is only done for a command that
 * should be over or has an end time. That time alone proves nothing: NVIDIA's driver gives one for
 * a command that still waits for a user event. Where the profiling flag is switched, a command may
 * never get times, and asking is harmless. */
bool harvest_probe(struct pending_command *command) {
    bool may_be_over = command->queue->is_switched ||
                       command->held.end_ticks <= command->queue->over_before_ticks ||
                       read_time(command, CL_PROFILING_COMMAND_END) != 0;
    cl_int status = may_be_over ? read_status(command) : CL_QUEUED;
    conclude(command, status);
    return status <= CL_COMPLETE;
}

/* Call with the lock, which this frees. The command may be NULL. */
static void learn_and_unlock(struct pending_command *command, uint64_t seen_ticks) {
    if (!command) {
        pending_unlock();
        return;
    }
    struct queue *queue = command->queue;
    if (seen_ticks) {
        pending_mark(command, seen_ticks);
        collect_and_unlock(queue, SIZE_MAX);
    } else {
        pending_borrow(command);
        pending_unlock();
        conclude(command, read_status(command));
        harvest_collect(queue, SIZE_MAX);
    }
}

void harvest_queue(struct queue *queue, uint64_t before_ticks, uint64_t seen_ticks) {
    note_progress(queue, before_ticks);
    queue_log_collect(queue, before_ticks, seen_ticks, CL_SUCCESS);
    if ((queue->pending.count == 0 && !queue->pending.is_linked) || !pending_lock())
        return;
    pending_mark_before(queue, before_ticks, seen_ticks);
    collect_and_unlock(queue, SIZE_MAX);
}

void harvest_event(cl_event event, uint64_t seen_ticks) {
    if (pending_any() && pending_lock())
        learn_and_unlock(pending_find(event), seen_ticks);
}

void harvest_command(struct pending_link command, uint64_t seen_ticks) {
    if (pending_lock())
        learn_and_unlock(pending_follow(command), seen_ticks);
}

void harvest_write(struct pending_link link) {
    if (!pending_lock())
        return;
    struct pending_command *command = pending_follow(link);
    struct queue *queue = command && command->held.event ? command->queue : NULL;
    if (queue)
        pending_borrow(command);
    pending_unlock();
    if (queue && harvest_probe(command))
        harvest_collect(queue, SIZE_MAX);
}

struct pending_link harvest_hold(struct queue *queue, const struct held *held,
                                 const struct ordering *ordering, bool is_programs) {
    if (is_programs && held->event)
        OWN_CALL(queue->route, clRetainEvent, held->event);
    struct pending_link link = {0};
    bool is_crowded = false;
    if (pending_lock()) {
        link = pending_add(queue, held, ordering, is_programs);
        is_crowded =
            queue->pending.count >= HARVEST_CROWD && queue->pending.added % CROWD_STEP == 0;
        pending_unlock();
    }
    if (!link.command) {
        release((struct release){queue->route, held->event});
        if (held->key >= COMMAND_FIRST_KEY)
            session_count_loss();
        return link;
    }
    helper_wake();
    /* A thread that never waits can outrun the helper, which then only marks for it. */
    if (is_crowded) {
        uint64_t start_ticks = session_ticks();
        helper_hurry();
        harvest_collect(queue, HARVEST_CROWD);
        ring_charge_since(start_ticks);
    }
    return link;
}

struct queue *harvest_queue_of(cl_event event) {
    if (!pending_any() || !pending_lock())
        return NULL;
    const struct pending_command *command = pending_find(event);
    struct queue *queue = command ? command->queue : NULL;
    pending_unlock();
    return queue;
}

void harvest_count_references(struct route *route, cl_event event, cl_uint *count) {
    if (!pending_lock())
        return;
    struct pending_command *command = pending_find(event);
    if (command)
        pending_borrow(command);
    pending_unlock();
    /* Asked again, since we may have let go in the meantime. */
    OWN_CALL(route, clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT, sizeof *count, count, NULL);
    if (command) {
        --*count;
        conclude(command, CL_QUEUED);
    }
}
