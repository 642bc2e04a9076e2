/* A running thread is sampled by the kernel, each time that it has had a period of processor time.
 * Its Python frames are not on its stack, so they are read as soon after that as can be.
 *
 * The kernel lets few users sample a sleeping thread, so all threads are looked at about once a
 * period. One that is found asleep is unwound where it lies. It is given the time that the
 * scheduler's accounts leave over since it was last found asleep, so the total is right even if
 * most sleeps are too short to be seen. */
#include "record/cpu/threads.h"

#include "base/alloc.h"
#include "base/monotonic.h"
#include "record/cpu/pacing.h"
#include "record/cpu/python_stack.h"
#include "record/cpu/scheduling.h"
#include "record/cpu/unwinder.h"
#include "record/spool.h"

#include <errno.h>
#include <stdlib.h>

enum {
    SLEEP_PIECE_NS = 100000000, /* so that a live trace is not far behind */
    /* A virtual machine's stolen time is left over too, so one look may not claim much. */
    MOST_LOOKS_PER_SLEEP = 4,
};

struct sampled_process {
    size_t thread_count;
    struct unwinder *unwinder;
    struct map python_codes;
};

struct sampled_thread {
    struct source_thread source;
    struct sampled_process *process; /* NULL for a free slot */
    struct perf_clock clock;
    struct pacing pacing;
    struct scheduling scheduling;
    struct python_stack fresh_python; /* of the last tick that was read in time */

    struct thread_times times; /* at the last look */
    int64_t looked_ns, fell_asleep_ns;
    int64_t accounted_sleep_ns; /* as `left_over_ns` gives it */
    uint64_t accounted_run_ns;  /* only without a clock */
    bool is_asleep;

    /* The sleep that has not been written yet. `found_ns` is what this look adds to it. */
    int64_t sleep_start_ns, sleep_end_ns, found_ns;
    enum thread_activity sleep_kind;
    struct cpu_stack sleep_stack;
};

struct sampled_threads {
    int64_t period_ns;
    bool is_on, has_explained, has_too_many;
    struct buffer *blocks, entries;
    struct sampled_thread slots[CPU_MAX_THREADS];
    struct cpu_history history;
    struct code_files files;

    /* For the sample in hand. */
    struct snapshot snapshot;
    struct remote_memory memory;
    struct python_stack python;
    struct cpu_stack stack;
};

#define FOR_EACH_THREAD(thread, threads)                                                           \
    for (struct sampled_thread * (thread) = (threads)->slots;                                      \
         (thread) < (threads)->slots + CPU_MAX_THREADS; (thread)++)                                \
        if ((thread)->process)

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

struct sampled_threads *sampled_threads_create(int64_t period_ns, struct buffer *blocks) {
    struct sampled_threads *threads = alloc_zeroed(1, sizeof *threads);
    threads->period_ns = period_ns;
    threads->blocks = blocks;
    threads->files = CODE_FILES_EMPTY;
    return threads;
}

static void put_sample(struct sampled_threads *threads, const struct sampled_thread *thread,
                       struct cpu_sample sample, const struct cpu_stack *stack) {
    sample.slot = (uint64_t)(thread - threads->slots);
    sample.process = thread->source.process;
    sample.serial = thread->source.wire.serial;
    cpu_entry_put_sample(&threads->entries, &threads->history, &sample, stack);
}

static void put_running(struct sampled_threads *threads, const struct sampled_thread *thread,
                        int64_t time_ns, int64_t weight_ns, bool is_in_kernel) {
    put_sample(threads, thread,
               (struct cpu_sample){.activity = THREAD_RUNNING,
                                   .is_in_kernel = is_in_kernel,
                                   .time_ns = (uint64_t)time_ns,
                                   .weight_ns = (uint64_t)least(weight_ns, HEAVIEST_SAMPLE_NS)},
               &threads->stack);
}

static void put_sleep(struct sampled_threads *threads, struct sampled_thread *thread) {
    while (thread->sleep_start_ns < thread->sleep_end_ns) {
        int64_t length_ns = least(thread->sleep_end_ns - thread->sleep_start_ns, LONGEST_SLEEP_NS);
        put_sample(threads, thread,
                   (struct cpu_sample){.activity = thread->sleep_kind,
                                       .time_ns = (uint64_t)thread->sleep_start_ns,
                                       .weight_ns = (uint64_t)length_ns},
                   &thread->sleep_stack);
        thread->sleep_start_ns += length_ns;
    }
}

static void put_block(struct sampled_threads *threads) {
    if (threads->entries.size > 0)
        spool_add(threads->blocks, SPOOL_CPU_SAMPLES, threads->entries.data, threads->entries.size,
                  NULL, 0);
    threads->entries.size = 0;
}

static void capture_python(struct sampled_threads *threads, const struct sampled_thread *thread) {
    remote_memory_reset(&threads->memory, thread->source.wire.tid);
    python_stack_capture(&threads->python, &thread->source.wire.python, &threads->memory);
}

/* From the snapshot and the Python frames in hand. */
static void make_stack(struct sampled_threads *threads, const struct sampled_thread *thread) {
    python_stack_resolve(&threads->python, &thread->source.wire.python, &threads->memory,
                         &thread->process->python_codes, &threads->stack.python, &threads->entries);
    unwinder_run(thread->process->unwinder, &threads->snapshot, &threads->memory,
                 &threads->stack.native);
}

/* Where the kernel may not be sampled, its time shows as ticks that are missing. */
static int64_t put_missed_ticks(struct sampled_threads *threads,
                                const struct sampled_thread *thread, const struct perf_tick *tick) {
    int64_t period_ns = thread->clock.period_ns;
    int64_t missed = (tick->run_ns - period_ns / 2) / period_ns;
    threads->stack.native.count = threads->stack.python.count = 0;
    for (int64_t i = missed; i > 0; i--)
        put_running(threads, thread, tick->time_ns - i * period_ns,
                    pacing_weigh(&thread->pacing, period_ns), !tick->follows_loss);
    return missed > 0 ? missed * period_ns : 0;
}

/* On a busy machine the sampler often gets its turn only when the thread goes to sleep. The line
 * that sleeps must not be charged with the work before it. */
static bool is_python_stale(const struct sampled_thread *thread, const struct perf_tick *tick) {
    enum { FRESH_NS = 500000, OLDEST_NS = 10000000 };
    int64_t age_ns = monotonic_ns() - tick->time_ns;
    return age_ns > OLDEST_NS || (age_ns > FRESH_NS && !scheduling_is_running(&thread->scheduling));
}

static void take_ticks(struct sampled_threads *threads, struct sampled_thread *thread) {
    enum { MOST_AT_ONCE = 64 }; /* the other threads get their turn, whatever the rate */
    struct perf_tick tick;
    for (int i = 0; i < MOST_AT_ONCE && perf_clock_next(&thread->clock, &tick, &threads->snapshot);
         i++) {
        capture_python(threads, thread);
        if (threads->python.count > 0 && is_python_stale(thread, &tick))
            python_stack_keep_shared(&threads->python, &thread->fresh_python);
        else if (threads->python.count > 0)
            thread->fresh_python = threads->python;
        if (thread->clock.skips_kernel || tick.follows_loss)
            tick.run_ns -= put_missed_ticks(threads, thread, &tick);
        make_stack(threads, thread);
        if (tick.run_ns > 0)
            put_running(threads, thread, tick.time_ns, pacing_weigh(&thread->pacing, tick.run_ns),
                        tick.is_in_kernel);
    }
}

static void remove_thread(struct sampled_threads *threads, struct sampled_thread *thread) {
    take_ticks(threads, thread);
    put_sleep(threads, thread);
    perf_clock_close(&thread->clock);
    scheduling_close(&thread->scheduling);
    if (--thread->process->thread_count == 0) {
        unwinder_free(thread->process->unwinder);
        map_free(&thread->process->python_codes);
        free(thread->process);
    }
    thread->process = NULL;
}

/* Grows by the time that the thread sleeps. */
static int64_t left_over_ns(struct thread_times times, int64_t now_ns) {
    return now_ns - (int64_t)(times.run_ns + times.queued_ns);
}

static bool is_same_sleep(struct thread_times before, struct thread_times after) {
    return before.turns == after.turns && before.run_ns == after.run_ns;
}

static bool is_same_stack(const struct cpu_words *a, const struct cpu_words *b) {
    return a->count == b->count && memcmp(a->items, b->items, a->count * sizeof *a->items) == 0;
}

/* False if the thread woke up while its stack was being copied. */
static bool find_sleep(struct sampled_threads *threads, struct sampled_thread *thread,
                       int64_t now_ns) {
    struct snapshot *snapshot = &threads->snapshot;
    capture_python(threads, thread);
    if (snapshot->registers[REGISTER_PC])
        snapshot->stack_size =
            remote_memory_copy(&threads->memory, snapshot->registers[REGISTER_STACK],
                               snapshot->stack, sizeof snapshot->stack);
    if (!is_same_sleep(thread->times, scheduling_read_times(&thread->scheduling)))
        return false;
    make_stack(threads, thread);
    bool is_elsewhere = !is_same_stack(&threads->stack.native, &thread->sleep_stack.native) ||
                        !is_same_stack(&threads->stack.python, &thread->sleep_stack.python);
    if (is_elsewhere) {
        put_sleep(threads, thread);
        thread->sleep_stack = threads->stack;
    }
    if (is_elsewhere || thread->times.turns)
        thread->fell_asleep_ns = now_ns;
    thread->found_ns = now_ns - thread->looked_ns;
    if (thread->times.turns) {
        int64_t slept_ns = left_over_ns(thread->times, now_ns);
        thread->found_ns =
            least(slept_ns - thread->accounted_sleep_ns, MOST_LOOKS_PER_SLEEP * thread->found_ns);
        thread->accounted_sleep_ns = slept_ns;
    }
    return true;
}

/* Python's functions can be named even where perf is forbidden. */
static void sample_without_clock(struct sampled_threads *threads, struct sampled_thread *thread,
                                 int64_t now_ns) {
    int64_t weight_ns = thread->times.turns
                            ? (int64_t)(thread->times.run_ns - thread->accounted_run_ns)
                            : now_ns - thread->looked_ns;
    thread->accounted_run_ns = thread->times.run_ns;
    capture_python(threads, thread);
    if (weight_ns <= 0 || threads->python.count == 0)
        return;
    make_stack(threads, thread);
    put_running(threads, thread, now_ns, weight_ns, false);
}

/* A sleep that has been seen more than once is taken to have ended halfway since the last look. */
static void end_sleep(struct sampled_thread *thread, int64_t now_ns) {
    if (thread->is_asleep && thread->fell_asleep_ns < thread->looked_ns) {
        int64_t rest_ns = least(now_ns - thread->looked_ns, SLEEP_PIECE_NS) / 2;
        thread->sleep_end_ns += rest_ns;
        thread->accounted_sleep_ns += rest_ns;
    }
    thread->is_asleep = false;
}

static void pace(struct sampled_threads *threads, struct sampled_thread *thread, int64_t now_ns) {
    if (!pacing_update(&thread->pacing, &thread->clock, thread->times, now_ns))
        return;
    perf_clock_enable(&thread->clock, false);
    take_ticks(threads, thread);
    pacing_change(&thread->pacing, &thread->clock);
    perf_clock_enable(&thread->clock, !thread->pacing.is_in_bursts);
}

static void look_at(struct sampled_threads *threads, struct sampled_thread *thread) {
    struct thread_times before = thread->times;
    thread->times = scheduling_read_times(&thread->scheduling);
    int64_t now_ns = monotonic_ns();
    pace(threads, thread, now_ns);
    thread->found_ns = 0;
    if (thread->is_asleep && before.turns && is_same_sleep(before, thread->times)) {
        thread->found_ns = now_ns - thread->looked_ns;
        thread->accounted_sleep_ns += thread->found_ns;
    } else {
        end_sleep(thread, now_ns);
        enum scheduling_state state =
            scheduling_read_state(&thread->scheduling, &threads->snapshot);
        if (state == SCHEDULING_ENDED)
            remove_thread(threads, thread);
        else if (state == SCHEDULING_ASLEEP)
            thread->is_asleep = find_sleep(threads, thread, now_ns);
        else if (thread->clock.file < 0)
            sample_without_clock(threads, thread, now_ns);
    }
    thread->looked_ns = now_ns;
}

/* Of threads that all sleep, the last to have run is the one that the process is waiting for. */
static enum thread_activity kind_of_sleep(struct sampled_threads *threads,
                                          const struct sampled_thread *thread) {
    FOR_EACH_THREAD(other, threads) {
        if (other->process == thread->process &&
            (!other->is_asleep || other->fell_asleep_ns > thread->fell_asleep_ns))
            return THREAD_PARKED;
    }
    return THREAD_ASLEEP;
}

static void extend_sleep(struct sampled_threads *threads, struct sampled_thread *thread) {
    if (thread->found_ns <= 0) {
        put_sleep(threads, thread);
        return;
    }
    enum thread_activity kind = kind_of_sleep(threads, thread);
    int64_t start_ns = thread->looked_ns - thread->found_ns;
    if (kind != thread->sleep_kind || start_ns > thread->sleep_end_ns ||
        thread->sleep_end_ns - thread->sleep_start_ns >= SLEEP_PIECE_NS)
        put_sleep(threads, thread);
    if (start_ns > thread->sleep_end_ns)
        thread->sleep_start_ns = start_ns;
    thread->sleep_kind = kind;
    thread->sleep_end_ns = thread->looked_ns;
}

void sampled_threads_collect(struct sampled_threads *threads, bool looks) {
    FOR_EACH_THREAD(thread, threads) {
        take_ticks(threads, thread);
        if (looks && threads->is_on)
            look_at(threads, thread);
    }
    FOR_EACH_THREAD(thread, threads) {
        if (looks && threads->is_on)
            extend_sleep(threads, thread);
    }
    put_block(threads);
}

bool sampled_threads_switch_burst(struct sampled_threads *threads, bool is_on) {
    bool has_any = false;
    FOR_EACH_THREAD(thread, threads) {
        if (threads->is_on && thread->pacing.is_in_bursts) {
            perf_clock_enable(&thread->clock, is_on);
            has_any = true;
        }
    }
    return has_any;
}

static void switch_thread(struct sampled_threads *threads, struct sampled_thread *thread) {
    perf_clock_enable(&thread->clock, threads->is_on && !thread->pacing.is_in_bursts);
    put_sleep(threads, thread);
    thread->times = scheduling_read_times(&thread->scheduling);
    thread->looked_ns = thread->sleep_start_ns = thread->sleep_end_ns = monotonic_ns();
    thread->accounted_sleep_ns = left_over_ns(thread->times, thread->looked_ns);
    thread->accounted_run_ns = thread->times.run_ns;
    pacing_restart(&thread->pacing, thread->times, thread->looked_ns);
    thread->is_asleep = false;
}

void sampled_threads_switch(struct sampled_threads *threads, bool is_on) {
    if (is_on == threads->is_on)
        return;
    sampled_threads_collect(threads, true);
    threads->is_on = is_on;
    FOR_EACH_THREAD(thread, threads) {
        switch_thread(threads, thread);
    }
    put_block(threads);
}

static void add_notice(struct sampled_threads *threads, const char *topic, char *text) {
    spool_add(threads->blocks, SPOOL_NOTICE, topic, strlen(topic) + 1, text, strlen(text) + 1);
    free(text);
}

static void open_clock(struct sampled_threads *threads, struct sampled_thread *thread) {
    const struct wire_thread *wire = &thread->source.wire;
    if (perf_clock_open(&thread->clock, wire->tid, threads->period_ns, wire->python.version != 0) ||
        errno == ESRCH || threads->has_explained)
        return;
    struct error cause;
    perf_clock_explain(errno, &cause);
    add_notice(threads, "no_cpu_samples",
               alloc_format("CPU samples would show which native functions the host ran, but %s.",
                            cause.message));
    threads->has_explained = true;
}

/* Threads that have ended are noticed only while the sampling is on, so they are looked for here.
 */
static struct sampled_thread *find_slot(struct sampled_threads *threads, int32_t tid) {
    FOR_EACH_THREAD(thread, threads) {
        if (thread->source.wire.tid == tid ||
            scheduling_read_state(&thread->scheduling, &threads->snapshot) == SCHEDULING_ENDED)
            remove_thread(threads, thread);
    }
    for (size_t i = 0; i < CPU_MAX_THREADS; i++)
        if (!threads->slots[i].process)
            return &threads->slots[i];
    if (!threads->has_too_many)
        add_notice(threads, "many_threads",
                   alloc_format("More than %d threads used OpenCL at once. The later ones have no "
                                "CPU samples.",
                                CPU_MAX_THREADS));
    threads->has_too_many = true;
    return NULL;
}

static struct sampled_process *find_process(struct sampled_threads *threads, uint32_t number) {
    FOR_EACH_THREAD(thread, threads) {
        if (thread->source.process == number)
            return thread->process;
    }
    struct sampled_process *process = alloc_zeroed(1, sizeof *process);
    process->unwinder = unwinder_create(&threads->files, &threads->entries);
    process->python_codes = MAP_OF(uint64_t);
    return process;
}

void sampled_threads_add(struct sampled_threads *threads, const struct source_thread *source) {
    struct scheduling scheduling;
    FOR_EACH_THREAD(thread, threads) {
        if (thread->source.process == source->process &&
            thread->source.wire.serial == source->wire.serial &&
            thread->source.wire.python.version == source->wire.python.version) {
            thread->source.wire.python = source->wire.python;
            return;
        }
    }
    if (!scheduling_open(&scheduling, source->pid, source->wire.tid))
        return;
    struct sampled_thread *thread = find_slot(threads, source->wire.tid);
    if (!thread) {
        scheduling_close(&scheduling);
        return;
    }
    *thread =
        (struct sampled_thread){*source, find_process(threads, source->process),
                                .pacing.period_ns = threads->period_ns, .scheduling = scheduling};
    thread->process->thread_count++;
    open_clock(threads, thread);
    switch_thread(threads, thread);
}

size_t sampled_threads_list_files(const struct sampled_threads *threads, struct pollfd *files) {
    size_t count = 0;
    for (const struct sampled_thread *thread = threads->slots;
         threads->is_on && thread < threads->slots + CPU_MAX_THREADS; thread++)
        if (thread->process && thread->clock.file >= 0)
            files[count++] = (struct pollfd){thread->clock.file, POLLIN, 0};
    return count;
}

void sampled_threads_free(struct sampled_threads *threads) {
    FOR_EACH_THREAD(thread, threads) {
        remove_thread(threads, thread);
    }
    put_block(threads);
    code_files_free(&threads->files);
    buffer_free(&threads->entries);
    free(threads);
}

int64_t sampled_threads_calm_ns(struct sampled_threads *threads, int64_t now_ns) {
    int64_t calm_ns = INT64_MAX;
    FOR_EACH_THREAD(thread, threads) {
        int64_t asleep_ns = thread->is_asleep ? now_ns - thread->fell_asleep_ns : 0;
        calm_ns = asleep_ns < calm_ns ? asleep_ns : calm_ns;
    }
    return calm_ns == INT64_MAX ? 0 : calm_ns;
}
