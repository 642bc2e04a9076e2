#include "record/ingest/cpu_samples.h"

#include "record/cpu/entry.h"
#include "record/ingest/origins.h"
#include "record/ingest/stacks.h"

#include <stdlib.h>

struct cpu_sample_state {
    struct cpu_history history;
    struct module_file *files[CPU_MAX_FILES];
    int64_t count;
};

static struct module_file *file_of(const struct run *run, uint64_t frame) {
    uint64_t number = frame >> CPU_OFFSET_BITS;
    return number < CPU_MAX_FILES ? run->cpu_samples->files[number] : NULL;
}

static uint64_t offset_of(uint64_t frame) {
    return frame & ((UINT64_C(1) << CPU_OFFSET_BITS) - 1);
}

static const struct routine *routine_of(struct run *run, uint64_t frame) {
    struct frame_list frames = frames_at(run, file_of(run, frame), offset_of(frame), FOR_SAMPLE);
    return frames.items[frames.count - 1].routine;
}

static bool is_in(const struct run *run, const struct cpu_words *frames, size_t at,
                  enum module_kind kind) {
    return at < frames->count && file_of(run, frames->items[at]) &&
           file_of(run, frames->items[at])->kind == kind;
}

/* A run of clprof's frames becomes the OpenCL function that the program called, with a frame for
 * clprof inside it if the work is not the program's. Returns the run's last frame. */
static size_t push_guest(struct run *run, const struct cpu_words *frames, size_t first) {
    size_t end = first;
    bool is_profilers = first == 0;
    const char *name = NULL;
    for (; is_in(run, frames, end, MODULE_GUEST); end++) {
        name = routine_of(run, frames->items[end])->name;
        is_profilers = is_profilers || origin_is_profilers_work(name);
    }
    if (is_profilers)
        stacks_push(run, frames_stand_in(run, "(clprof)", ROUTINE_PROFILER));
    const char *function = origin_of_entry_point(name);
    if (function)
        stacks_push(run, frames_stand_in(run, function, ROUTINE_OPENCL));
    return end - 1;
}

/* The loader's function has the name of the call, and must not get a second row beside it. */
static void push_loader(struct run *run, const struct cpu_words *frames) {
    uint64_t frame = frames->items[0];
    const char *function = origin_of_entry_point(routine_of(run, frame)->name);
    if (!function)
        stacks_push_address(run, file_of(run, frame), offset_of(frame), FOR_SAMPLE);
    else if (!is_in(run, frames, 1, MODULE_GUEST))
        stacks_push(run, frames_stand_in(run, function, ROUTINE_OPENCL));
}

/* The interpreter's function that an extension has called, if the sample is in one. Else 0. */
static uint64_t find_service(struct run *run, const struct cpu_words *frames) {
    size_t end = 0;
    for (; is_in(run, frames, end, MODULE_INTERPRETER); end++)
        if (routine_of(run, frames->items[end])->runs_python)
            return 0;
    return end > 0 && end < frames->count ? frames->items[end - 1] : 0;
}

static int64_t store_stack(struct run *run, const struct cpu_stack *stack, bool is_in_kernel) {
    const struct cpu_words *frames = &stack->native;
    if (is_in_kernel)
        stacks_push(run, frames_stand_in(run, "(kernel)", ROUTINE_LIBRARY));
    else if (frames->count + stack->python.count == 0)
        stacks_push(run, frames_stand_in(run, "(unknown)", ROUTINE_LIBRARY));
    uint64_t service = stack->python.count > 0 ? find_service(run, frames) : 0;
    if (service)
        stacks_push_address(run, file_of(run, service), offset_of(service), FOR_SAMPLE);
    for (size_t i = 0; i < frames->count; i++) {
        uint64_t frame = frames->items[i];
        struct module_file *file = file_of(run, frame);
        if (!file)
            stacks_push(run, frames_stand_in(run, "(unknown)", ROUTINE_LIBRARY));
        else if (file->kind == MODULE_GUEST)
            i = push_guest(run, frames, i);
        else if (file->kind == MODULE_LOADER && i == 0)
            push_loader(run, frames);
        /* The interpreter's other time belongs to the Python function that it is running. */
        else if (file->kind == MODULE_INTERPRETER && stack->python.count > 0
                     ? routine_of(run, frame)->runs_python
                     : file->kind != MODULE_LOADER)
            stacks_push_address(run, file, offset_of(frame), FOR_SAMPLE);
    }
    return stacks_store(run, stack->python.items, stack->python.count);
}

static void take_sample(struct process *process, const struct cpu_sample *sample, uint64_t ticks) {
    enum { SAMPLES_PER_CHECK = 16 }; /* of the trace's size */
    struct run *run = process->run;
    uint64_t since_ns = sample->time_ns - (uint64_t)run->start.monotonic_ns;
    if (since_ns > INT64_MAX / 64 || !process->id || run->is_full)
        return;
    struct cpu_sample_row row = {.time_ns = (int64_t)since_ns,
                                 .weight_ns = (int64_t)sample->weight_ns,
                                 .state = (enum thread_activity)sample->activity};
    if (!cpu_sample_cut(&row, (struct time_range){run->start.from_ns, run->to_ns}) ||
        (run->cpu_samples->count++ % SAMPLES_PER_CHECK == 0 && !run_has_room(run, 0, ticks)))
        return;
    struct thread_state **thread = map_find(&process->threads, sample->serial);
    if (!thread)
        return;
    row.stack_id =
        store_stack(run, &run->cpu_samples->history.stacks[sample->slot], sample->is_in_kernel);
    row.thread_id = process_thread_id(process, *thread);
    if (row.stack_id)
        stacks_add_sample(run->writer, &row);
}

bool cpu_samples_take(struct run *run, const struct map *processes, const char *data, size_t size,
                      uint64_t ticks) {
    if (!run->cpu_samples)
        run->cpu_samples = alloc_zeroed(1, sizeof *run->cpu_samples);
    struct cpu_entry entry;
    for (const uint8_t *at = (const uint8_t *)data, *end = at + size; at < end;) {
        if (!cpu_entry_get(&at, end, &run->cpu_samples->history, &entry))
            return false;
        if (entry.kind == CPU_ENTRY_SAMPLE) {
            struct process **process = map_find(processes, entry.sample.process);
            if (process)
                take_sample(*process, &entry.sample, ticks);
        } else if (entry.kind == CPU_ENTRY_FILE) {
            char *path = alloc_format("%.*s", (int)entry.size, entry.data);
            run->cpu_samples->files[entry.number] =
                frames_find_file(run, path, (int64_t)entry.file_size, (int64_t)entry.modified_s);
            free(path);
        } else if (!frames_take_python_code(run, entry.number, entry.data, entry.size)) {
            return false;
        }
    }
    return true;
}

void cpu_samples_free(struct run *run) {
    free(run->cpu_samples);
}
