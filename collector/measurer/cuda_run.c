#include "measurer/cuda_run.h"

#include "base/monotonic.h"
#include "replay/median.h"

enum { UUID_BYTES = 16 };

static bool find_device(struct cuda_run *run, int *device, struct error *error) {
    struct buffer wanted = {0};
    int count = 0;
    bool is_found = false;
    json_to_bytes(json_object_get(run->plan, "uuid"), &wanted);
    cuda.count(&count);
    for (int i = 0; i < count && !is_found; i++) {
        char uuid[UUID_BYTES];
        run->device_index = i;
        is_found = cuda.device(device, i) == 0 && cuda.uuid(uuid, *device) == 0 &&
                   wanted.size == sizeof uuid && memcmp(uuid, wanted.data, sizeof uuid) == 0;
    }
    buffer_free(&wanted);
    return is_found || count == 1 || error_set(error, "CUDA does not see this GPU");
}

static void keep_cubin(void *context, int domain, uint32_t event, const void *resource) {
    struct cuda_run *run = context;
    const struct cupti_module *module = ((const struct cupti_resource *)resource)->module;
    if (domain == CUPTI_RESOURCES && event == CUPTI_MODULE_LOADED && !run->kernel &&
        memmem(module->cubin, module->size, run->capture.kernel, strlen(run->capture.kernel))) {
        run->cubin.size = 0;
        buffer_append(&run->cubin, module->cubin, module->size);
    }
}

/* Only a callback gets to see the machine code that the driver makes of a whole module. */
static bool watch_modules(struct cuda_run *run, struct error *error) {
    void *subscriber;
    return nvidia_load_cupti(error) &&
           cupti_check(cupti_kernel.subscribe(&subscriber, keep_cubin, run), "attach", error) &&
           cupti_check(
               cupti_kernel.enable_callback(1, subscriber, CUPTI_RESOURCES, CUPTI_MODULE_LOADED),
               "attach", error);
}

static bool open_device(struct cuda_run *run, struct error *error) {
    int device;
    if (!nvidia_load_cuda(error) || !cuda_check(cuda.initialize(0), "start", error) ||
        !find_device(run, &device, error))
        return false;
    cuda.attribute(&run->units, CUDA_DEVICE_UNITS, device);
    cuda.attribute(&run->major, CUDA_DEVICE_MAJOR, device);
    watch_modules(run, &run->cupti_failure);
    return cuda_check(cuda.context(&run->context, device), "open the GPU", error) &&
           cuda_check(cuda.use_context(run->context), "open the GPU", error);
}

static bool load(struct cuda_run *run, const void *image, struct error *error) {
    char log[512] = "";
    int options[5] = {CUDA_JIT_LINES, CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES};
    uintptr_t values[5] = {1, (uintptr_t)log, sizeof log - 1};
    unsigned count = 3;
    static const struct {
        const char *key;
        int option;
    } settings[] = {{"most_registers", CUDA_JIT_MOST_REGISTERS},
                    {"optimization", CUDA_JIT_OPTIMIZATION}};
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        int64_t value = json_known_at(run->plan, settings[i].key);
        if (value >= 0) {
            options[count] = settings[i].option;
            values[count++] = (uintptr_t)value;
        }
    }
    if (!cuda_check(cuda.load(&run->module, image, count, options, values), "load the code", error))
        return *log && error_set(error, "%s: %.*s", error->message, (int)strcspn(log, "\n"), log);
    return cuda_check(cuda.kernel(&run->kernel, run->module, run->capture.kernel),
                      "find the kernel", error) &&
           cuda_check(
               cuda.set_kernel_attribute(run->kernel, CUDA_KERNEL_MOST_LOCAL_BYTES,
                                         (int)json_known_at(run->plan, "local_argument_bytes")),
               "give the kernel its local memory", error);
}

bool cuda_run_reload(struct cuda_run *run, struct error *error) {
    return cuda_check(cuda.unload(run->module), "unload the code", error) &&
           load(run, buffer_text(&run->cubin), error);
}

static bool create_memories(struct cuda_run *run, struct error *error) {
    run->memories = alloc_zeroed(run->capture.memories.count + 1, sizeof *run->memories);
    for (size_t i = 0; i < run->capture.memories.count; i++)
        if (!cuda_memory_create(&run->memories[i], &run->capture, i, error))
            return false;
    return true;
}

bool cuda_run_restore(struct cuda_run *run, struct error *error) {
    for (size_t i = 0; i < run->capture.memories.count; i++)
        if (run->memories[i].is_written && !cuda_memory_restore(&run->memories[i], error))
            return false;
    return cuda_check(cuda.wait(), "restore the input", error);
}

static bool make_extras(struct cuda_run *run, struct error *error) {
    struct ptx_bindings bindings = {0};
    json_to_object(json_object_get(run->plan, "bindings"), &bindings, sizeof bindings);
    json_to_object(json_object_get(run->plan, "environment"), run->extras.environment,
                   sizeof run->extras.environment);
    for (int i = 0; i < bindings.count; i++) {
        const struct ptx_binding *binding = &bindings.items[i];
        int64_t memory = run->capture.arguments.items[binding->argument].memory;
        if (!cuda_memory_bind(&run->memories[memory], binding, &run->extras.objects[i], error))
            return false;
    }
    return true;
}

/* The plan has each argument's bytes, or null for an address in the capture's memory. */
static void make_arguments(struct cuda_run *run) {
    size_t count = run->capture.arguments.count;
    run->arguments = alloc_zeroed(count + 1, sizeof *run->arguments);
    for (size_t i = 0; i < count; i++) {
        const struct capture_argument *argument = &run->capture.arguments.items[i];
        struct buffer value = {0};
        if (!json_to_bytes(json_array_get(json_object_get(run->plan, "arguments"), i), &value) &&
            capture_argument_has_memory(argument)) {
            uint64_t address =
                run->memories[argument->memory].address + (uint64_t)argument->offset_bytes;
            buffer_append(&value, &address, sizeof address);
        }
        run->arguments[i] = value.data;
    }
    run->arguments[count] = &run->extras;
}

static int start(struct cuda_run *run) {
    unsigned sizes[6];
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        sizes[i] =
            (unsigned)json_integer_value(json_array_get(json_object_get(run->plan, "sizes"), i));
    return cuda.launch(run->kernel, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5],
                       (unsigned)json_known_at(run->plan, "local_argument_bytes"), NULL,
                       run->arguments, NULL);
}

bool cuda_run_launch(struct cuda_run *run, struct error *error) {
    return cuda_check(start(run), "launch the kernel", error) &&
           cuda_check(cuda.wait(), "run the kernel", error);
}

static bool check_output(struct cuda_run *run, double tolerance, json_t *matches,
                         struct error *error) {
    for (size_t i = 0; i < run->capture.memories.count; i++) {
        struct comparison comparison = {.type = {.lanes = 1}, .tolerance = tolerance};
        json_to_object(json_array_get(json_object_get(run->plan, "types"), i), &comparison.type,
                       sizeof comparison.type);
        if (!cuda_memory_compare(&run->memories[i], &comparison, error))
            return false;
        json_array_append_new(matches, json_integer(comparison.match));
    }
    return true;
}

static bool find_changes(struct cuda_run *run, struct error *error) {
    for (size_t i = 0; i < run->capture.memories.count; i++)
        if (run->memories[i].is_written && !cuda_memory_find_changes(&run->memories[i], error))
            return false;
    return true;
}

/* A profiler that watches this process makes a launch outlast the budget, and may want several. */
static bool take_time(struct cuda_run *run, int64_t least_runs, struct error *error) {
    enum { MOST_RUNS = 51, BUDGET_NS = 200000000 };
    double times_ns[MOST_RUNS];
    size_t count = 0;
    void *before, *after;
    /* The first restore reads the files, which is not to count against the budget. */
    if (!cuda_run_restore(run, error) ||
        !cuda_check(cuda.event(&before, 0), "make an event", error) ||
        !cuda_check(cuda.event(&after, 0), "make an event", error))
        return false;
    for (int64_t end_ns = monotonic_ns() + BUDGET_NS;
         count == 0 ||
         (count < MOST_RUNS && ((int64_t)count < least_runs || monotonic_ns() < end_ns));) {
        float ms;
        if (!cuda_run_restore(run, error) ||
            !cuda_check(cuda.record(before, NULL), "time the kernel", error) ||
            !cuda_check(start(run), "launch the kernel", error) ||
            !cuda_check(cuda.record(after, NULL), "time the kernel", error) ||
            !cuda_check(cuda.wait(), "run the kernel", error) ||
            !cuda_check(cuda.elapsed_ms(&ms, before, after), "time the kernel", error))
            return false;
        times_ns[count++] = ms * 1e6;
    }
    run->duration_ns = median_of(times_ns, count);
    return true;
}

/* A kernel with a race may write to other places in each run. The timed runs then did not all start
 * from the input, so they are repeated. */
static bool take_time_from_input(struct cuda_run *run, int64_t least_runs, struct error *error) {
    if (!find_changes(run, error) || !take_time(run, least_runs, error))
        return false;
    bool has_strayed = false;
    for (size_t i = 0; i < run->capture.memories.count; i++) {
        struct cuda_memory *memory = &run->memories[i];
        struct changed_parts first = memory->changed;
        if (memory->is_written && !cuda_memory_find_changes(memory, error))
            return false;
        has_strayed |= changed_parts_widen(&memory->changed, &first);
    }
    return !has_strayed || take_time(run, least_runs, error);
}

json_t *cuda_run_open(struct cuda_run *run, const json_t *request, struct error *error) {
    run->plan = json_incref(json_object_get(request, "plan"));
    char *folder = json_to_text(json_object_get(run->plan, "folder"));
    char *ptx = json_to_text(json_object_get(run->plan, "ptx"));
    bool ok = folder && ptx && capture_read(&run->capture, folder, error) &&
              open_device(run, error) && load(run, ptx, error) && create_memories(run, error) &&
              make_extras(run, error);
    free(folder);
    free(ptx);
    if (!ok)
        return NULL;
    make_arguments(run);
    json_t *matches = json_array();
    if (!cuda_run_launch(run, error) ||
        !check_output(run, json_real_at(request, "tolerance"), matches, error) ||
        !take_time_from_input(run, json_known_at(request, "least_runs"), error)) {
        json_decref(matches);
        return NULL;
    }
    int registers = 0;
    cuda.kernel_attribute(&registers, CUDA_KERNEL_REGISTERS, run->kernel);
    return json_pack("{sf si si so so so}", "duration_ns", run->duration_ns, "registers", registers,
                     "major", run->major, "cubin",
                     json_from_bytes(run->cubin.data, run->cubin.size), "matches", matches,
                     "cupti_failure", json_from_shown(run->cupti_failure.message));
}
