#include "record/ingest/costs.h"

#include "record/ingest/hardware.h"

#include "base/units.h"

#include <math.h>

/* An event costs `event_ns`, and `profiled_ns` more on a queue with profiling. */
static const struct {
    int32_t event_ns, profiled_ns;
} prices[DRIVER_COUNT] = {
    [DRIVER_OTHER] = {100, 0},   [DRIVER_POCL] = {100, 0},      [DRIVER_NVIDIA_GPU] = {2700, 6000},
    [DRIVER_AMD_GPU] = {100, 0}, [DRIVER_INTEL_GPU] = {100, 0}, [DRIVER_RUSTICL] = {100, 0},
};

/* The prices hold on a host where NVIDIA's driver enqueues a launch within USUAL_LAUNCH_NS. A call
 * of over LONGEST_LAUNCH_NS has done more, such as wait for room in the queue. A process's first
 * launches are slow on any host. */
enum { STAMPS_NS = 150, USUAL_LAUNCH_NS = 4500, LONGEST_LAUNCH_NS = 16000, LEAST_LAUNCHES = 5000 };

int32_t cost_of_event_ns(const struct queue_state *queue, bool has_event) {
    if (!queue || !queue->device || (has_event && queue->has_profiling))
        return 0;
    enum driver driver = queue->device->driver;
    return (has_event ? 0 : prices[driver].event_ns) + prices[driver].profiled_ns;
}

void costs_count_calls(struct costs *costs, int64_t thread_id, int64_t count) {
    while (costs->calls_by_thread.count <= (size_t)thread_id)
        *ARRAY_PUSH(costs->calls_by_thread) = 0;
    costs->calls_by_thread.items[thread_id] += count;
}

void costs_count_command(struct costs *costs, int64_t enqueue_ns) {
    if (!costs->first_enqueue_ns)
        costs->first_enqueue_ns = enqueue_ns;
    if (enqueue_ns > costs->last_end_ns)
        costs->last_end_ns = enqueue_ns;
}

void costs_count_stamps(struct costs *costs, int64_t call_ns) {
    costs->stamps_ns += STAMPS_NS;
    if (call_ns >= 0 && call_ns <= LONGEST_LAUNCH_NS) {
        costs->plain_launch_ns += call_ns;
        costs->plain_launch_count++;
    } else {
        costs->long_launch_count++;
    }
}

double costs_host_slowness(const struct costs *costs) {
    int64_t count = costs->plain_launch_count;
    if (count < LEAST_LAUNCHES || count < costs->long_launch_count)
        return 1;
    return fmax(1, (double)costs->plain_launch_ns / (double)count / USUAL_LAUNCH_NS);
}

bool costs_is_held_up(const struct queue_state *queue) {
    return queue && queue->device && queue->device->driver == DRIVER_RUSTICL &&
           !queue->has_profiling;
}

void costs_count_gap(struct costs *costs, const struct command_row *command, int64_t enqueued_ns) {
    if (!costs->queue_ends.value_size)
        costs->queue_ends = MAP_OF(int64_t);
    int64_t *end_ns = map_insert(&costs->queue_ends, (uint64_t)command->queue_id, NULL);
    if (enqueued_ns < *end_ns && command->start_ns > *end_ns)
        costs->flag_ns += command->start_ns - *end_ns;
    *end_ns = command->end_ns;
}

/* Threads pay side by side, so the program is slowed by what the busiest of them pays. */
static double busiest_share(const struct run *run) {
    int64_t most = 0;
    for (size_t i = 0; i < run->costs.calls_by_thread.count; i++)
        if (run->costs.calls_by_thread.items[i] > most)
            most = run->costs.calls_by_thread.items[i];
    return run->call_count > 0 ? (double)most / (double)run->call_count : 0;
}

static bool has_nvidia_gpu(const struct run *run) {
    size_t cursor = 0;
    for (struct device **device; (device = map_next(&run->devices, &cursor, NULL));)
        if ((*device)->driver == DRIVER_NVIDIA_GPU)
            return true;
    return false;
}

static const char *remedy(const struct run *run, int64_t total_ns) {
    const struct costs *costs = &run->costs;
    if (costs->has_captures && costs->guest_ns > total_ns / 2)
        return "The program waited while its launches were saved; take its times from a run "
               "without --capture.";
    if (costs->flag_ns > total_ns / 2)
        return "On a queue with profiling, rusticl waits for each command; --calls-only leaves "
               "that off.";
    if (costs->stall_ns > total_ns / 2)
        return "The program waited for clprof to store its records; -o with a file on a faster "
               "disk may help.";
    if (costs->events_ns > total_ns / 2 && !run->start.may_stamp && has_nvidia_gpu(run))
        return "Most of it is the cost of events, which --timing auto avoids for short launches.";
    if (costs->events_ns > total_ns / 2 && costs->stamps_ns > 0)
        return "Most of it is the cost of events. A kernel's first recording on a machine needs "
               "more of them than later ones, so run it again, or add --sample 32.";
    if (costs->events_ns > total_ns / 2)
        return "Most of it is the cost of events. With --sample 32, only one launch in 32 gets "
               "one.";
    if (run->start.sample == 0 || run->start.sample >= 32)
        return "That is the cost of recording each call; --duration records only a part of the "
               "run.";
    return "It costs less to time one launch in 32, with --sample 32, or none, with --calls-only.";
}

void costs_end(struct run *run) {
    enum {
        LEAST_TOLD_CALLS = 1000,
        LEAST_TOLD_NS = 10000000,
        LEAST_TOLD_PERCENT = 10,
        MOST_TOLD_PERCENT = 90
    };
    const struct costs *costs = &run->costs;
    double calls_ns =
        (double)run->call_count * (double)(run->start.call_cost_ps & 0xffffffff) / 1000;
    double priced_ns = calls_ns + (double)costs->events_ns + (double)costs->stamps_ns;
    int64_t total_ns = (int64_t)(priced_ns * costs_host_slowness(costs)) + costs->guest_ns +
                       costs->flag_ns + costs->stall_ns;
    writer_set_integer(run->writer, "stall_ns", costs->stall_ns);
    writer_set_integer(run->writer, "overhead_ns", total_ns);

    writer_set_integer(run->writer, "startup_overhead_ns", costs->startup_ns);
    total_ns -= costs->startup_ns;
    int64_t added_ns = (int64_t)((double)total_ns * busiest_share(run));
    int64_t stretch_ns = costs->last_end_ns - costs->first_enqueue_ns - costs->paused_ns;
    double percent = stretch_ns > 0 ? 100.0 * (double)added_ns / (double)stretch_ns : 0;
    /* In a shorter run the cost is that of first times, such as unwinding a new stack. */
    if (run->call_count >= LEAST_TOLD_CALLS && added_ns >= LEAST_TOLD_NS &&
        percent > LEAST_TOLD_PERCENT)
        run_notice(run, "overhead",
                   "Recording slowed the program: %s %.0f%% of the %s in which commands ran is "
                   "clprof's own cost, so the device was idle for longer than it is without "
                   "clprof. %s",
                   percent > MOST_TOLD_PERCENT ? "over" : "about", fmin(percent, MOST_TOLD_PERCENT),
                   units_duration(stretch_ns).text, remedy(run, total_ns));
}
