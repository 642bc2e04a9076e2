#include "replayer/recording.h"

#include "inspect/model/estimate.h"
#include "replay/options.h"
#include "replay/range.h"

#include <math.h>
#include <stdlib.h>

enum {
    FIRST_STRATA = 8,
    MOST_COUNTERS = 1 << 22,
    CAPACITY = 1 << 21,
    REQUEST_RECORDS = 600000, /* aimed at, as is the next */
    ADDRESS_RECORDS = 300000,
    SAMPLED_VISITS = 20000000,
    MOST_COUNTED_VISITS = 100000000, /* for all groups to count */
    MOST_RUNS = 6,
};

struct recording {
    struct stage *stage;
    struct capture_range range;
    struct kernel kernel;
    struct plan plan;
    struct memory_rules rules;
    struct sample sample;

    uint32_t *words; /* the header, the thresholds and the counters */
    cl_mem log;
    bool syncs_warps, has_faulted;
};

/* Macros have been expanded. The recorder needs OpenCL C 1.2, and must still let a group fit. */
static char *options_for_instrumented(const char *options, const struct recording *recording,
                                      const char *attribute) {
    enum { NVIDIA_GROUP_REGISTERS = 65536, NVIDIA_MOST_REGISTERS = 255 };
    static const char *const dropped[] = {"-D",           "-U", "-I", "-Werror", "-cl-std=CL1.0",
                                          "-cl-std=CL1.1"};
    struct buffer out = {0};
    buffer_format(&out, "-w -D__CLPROF_OUT_OF_LINE=%s", attribute);
    buffer_append_text(&out, recording->syncs_warps ? " -D__CLPROF_SYNCS_WARPS" : "");
    size_t group_size = (range_group_size(&recording->range) + 127) / 128 * 128;
    if (group_size * NVIDIA_MOST_REGISTERS > NVIDIA_GROUP_REGISTERS &&
        !strstr(options, "maxrregcount"))
        buffer_format(&out, " -cl-nv-maxrregcount=%zu",
                      NVIDIA_GROUP_REGISTERS / group_size / 8 * 8);
    for (struct text_span word; (word = option_word_next(&options)).size;) {
        char *plain = options_unquote(word);
        size_t i = 0;
        while (i < COUNT_OF(dropped) && strncmp(plain, dropped[i], strlen(dropped[i])) != 0)
            i++;
        if (i == COUNT_OF(dropped))
            buffer_format(&out, " %.*s", (int)word.size, word.start);
        else if (strlen(plain) == 2)
            option_word_next(&options);
        free(plain);
    }
    return out.data;
}

static bool build(struct recording *recording, const struct program_code *plain,
                  const json_t *texts, const char *attribute, struct error *error) {
    struct program_code code = {.capture = plain->capture};
    for (size_t i = 0; i < plain->parts.count; i++) {
        const struct code_part *original = &plain->parts.items[i];
        char *text = json_to_text(json_array_get(texts, i));
        struct code_part *part = ARRAY_PUSH(code.parts);
        *part = (struct code_part){
            .kind = original->kind,
            .options = text ? options_for_instrumented(original->options, recording, attribute)
                            : alloc_string(original->options)};
        buffer_append(&part->text, text ? text : original->text.data,
                      text ? strlen(text) : original->text.size);
        free(text);
    }
    kernel_free(&recording->kernel);
    bool ok = kernel_build(&recording->kernel, &recording->stage->device, &code, error);
    const char *log = buffer_text(&recording->kernel.log), *first = strstr(log, "error");
    if (!ok)
        error_set(error, "the driver rejects the instrumented kernel: %.*s",
                  (int)strcspn(first ? first : error->message, "\n"),
                  first ? first : error->message);
    code_free(&code);
    return ok;
}

/* A compiler may refuse to keep a function out of line. */
static bool build_somehow(struct recording *recording, const struct program_code *plain,
                          const json_t *texts, struct error *error) {
    return build(recording, plain, texts, "__attribute__((noinline))", error) ||
           build(recording, plain, texts, "", error);
}

static size_t table_words(const struct recording *recording, size_t strata) {
    return LOG_HEADER_WORDS + recording->plan.sites.count * (1 + strata);
}

static bool read_shape(struct recording *recording, struct error *error) {
    struct sample *sample = &recording->sample;
    const uint32_t *words = recording->words;
    sample->group_size = sample->groups = 1;
    for (int i = 0; i < 3; i++) {
        sample->group_size *= words[LOG_LOCAL_SIZE + i];
        sample->groups *= words[LOG_GROUP_COUNT + i];
    }
    if (sample->group_size == 0 || sample->group_size > 1 << 16 || sample->groups == 0)
        return error_set(error, "the instrumented kernel recorded nothing that can be used");
    uint64_t width = words[LOG_WARP_WIDTH], strata = words[LOG_STRATA];
    sample->cluster_groups = sample->group_size < width ? width / sample->group_size : 1;
    sample->clusters = (sample->groups - 1) / sample->cluster_groups + 1;
    sample->stratum_clusters = (sample->clusters - 1) / strata + 1;
    sample->strata = (sample->clusters - 1) / sample->stratum_clusters + 1;
    sample->counts_all = words[LOG_COUNTS_ALL];
    sample->counts = words + table_words(recording, 0);
    sample->address_share = (double)words[LOG_ADDRESS_THRESHOLD] / LOG_KEEP_ALL;
    return true;
}

static bool run(struct recording *recording, size_t strata, struct error *error) {
    struct stage *stage = recording->stage;
    uint32_t *words = recording->words, zero = 0;
    size_t size = table_words(recording, strata) * sizeof *words;
    memset(words + table_words(recording, 0), 0, size - table_words(recording, 0) * sizeof *words);
    const uint32_t settings[] = {[LOG_SITES] = (uint32_t)recording->plan.sites.count,
                                 [LOG_STRATA] = (uint32_t)strata,
                                 [LOG_CAPACITY] = CAPACITY,
                                 [LOG_WARP_WIDTH] = (uint32_t)recording->rules.warp_width,
                                 [LOG_COUNTS_ALL] = words[LOG_COUNTS_ALL],
                                 [LOG_ADDRESS_THRESHOLD] = words[LOG_ADDRESS_THRESHOLD],
                                 [LOG_RECORDS] = 0};
    memcpy(words, settings, sizeof settings);
    cl_kernel kernel = recording->kernel.handle;
    cl_command_queue queue = stage->device.queue;
    cl_uint first = (cl_uint)stage->capture.arguments.count;
    cl_int status = clSetKernelArg(kernel, first, sizeof(cl_mem), &recording->log);
    for (cl_uint i = 1; i <= 2; i++)
        status = status ? status : clSetKernelArg(kernel, first + i, sizeof zero, &zero);
    status = status ? status
                    : clEnqueueWriteBuffer(queue, recording->log, CL_TRUE, 0, size, words, 0, NULL,
                                           NULL);
    int64_t duration_ns;
    if (!device_check(status, "cannot give the instrumented kernel its log", error))
        return false;
    enum launch_outcome outcome =
        stage_run(stage, &recording->kernel, &recording->range, &duration_ns, error);
    recording->has_faulted = outcome == LAUNCH_FAULTED;
    if (outcome != LAUNCH_RAN)
        return false;
    status = clEnqueueReadBuffer(queue, recording->log, CL_TRUE, 0, size, words, 0, NULL, NULL);
    if (status == CL_SUCCESS && memcmp(words, settings, LOG_RECORDS * sizeof *words) != 0)
        return error_set(error, "the kernel writes outside its memory");
    return device_check(status, "cannot read the log", error) && read_shape(recording, error);
}

static uint32_t threshold_for(double wanted, double visits) {
    return wanted >= visits ? LOG_KEEP_ALL : (uint32_t)ceil(wanted / visits * LOG_KEEP_ALL);
}

/* Half of the records are shared equally between the sites, and half by their visits. Returns the
 * number of strata. */
static size_t plan_run(struct recording *recording, size_t most_strata, double thrift) {
    const struct sample *sample = &recording->sample;
    const struct plan *plan = &recording->plan;
    double total = 0, global = 0, visited_sites = 0;
    for (size_t i = 0; i < plan->sites.count; i++) {
        double visits = sample_visits(sample, i);
        total += visits;
        global += plan->sites.items[i].kind == SITE_GLOBAL ? visits : 0;
        visited_sites += visits > 0;
    }
    double clusters = (double)sample->clusters;
    double strata = fmin(fmax(floor(SAMPLED_VISITS * clusters / fmax(total, 1)), 2 * FIRST_STRATA),
                         (double)most_strata);
    double sampled = fmin(strata / clusters, 1), half = REQUEST_RECORDS / 2.0 / thrift;
    for (size_t i = 0; i < plan->sites.count; i++) {
        double visits = sample_visits(sample, i);
        recording->words[LOG_HEADER_WORDS + i] =
            plan->sites.items[i].kind >= SITE_COUNTER
                ? 0
                : threshold_for(half / fmax(visited_sites, 1) + half * visits / fmax(total, 1),
                                visits * sampled);
    }
    recording->words[LOG_ADDRESS_THRESHOLD] =
        threshold_for(ADDRESS_RECORDS / thrift, global * sampled);
    recording->words[LOG_COUNTS_ALL] = total <= MOST_COUNTED_VISITS;
    return (size_t)strata;
}

static bool read_visits(struct recording *recording, struct error *error) {
    struct sample *sample = &recording->sample;
    size_t count = recording->words[LOG_RECORDS];
    sample->visits = alloc_zeroed(count + 1, sizeof *sample->visits);
    size_t offset = table_words(recording, recording->words[LOG_STRATA]) * sizeof(uint32_t);
    if (count > 0 &&
        !device_check(clEnqueueReadBuffer(recording->stage->device.queue, recording->log, CL_TRUE,
                                          offset, count * sizeof *sample->visits, sample->visits, 0,
                                          NULL, NULL),
                      "cannot read the log", error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (visit_site(&sample->visits[i]) < recording->plan.sites.count &&
            visit_stratum(&sample->visits[i]) < sample->strata)
            sample->visits[sample->visit_count++] = sample->visits[i];
    const struct capture *capture = &recording->stage->capture;
    for (size_t i = 0; i < capture->arguments.count && i < LOG_MOST_POINTERS; i++) {
        const uint32_t *address = &recording->words[LOG_POINTERS + 2 * i];
        if (capture->arguments.items[i].kind == PASSED_IMAGE)
            sample->image_bytes += (uint64_t)capture->arguments.items[i].size_bytes;
        else if (address[0] || address[1])
            *ARRAY_PUSH(sample->memories) =
                (struct sampled_memory){(uint64_t)address[1] << 32 | address[0],
                                        (uint64_t)capture->arguments.items[i].size_bytes};
    }
    return true;
}

static bool take_sample(struct recording *recording, struct error *error) {
    struct stage *stage = recording->stage;
    size_t most_strata = MOST_COUNTERS / recording->plan.sites.count;
    most_strata = most_strata < LOG_MOST_STRATA ? most_strata : LOG_MOST_STRATA;
    size_t words = table_words(recording, most_strata);
    recording->words = alloc_zeroed(words, sizeof *recording->words);
    cl_int status;
    recording->log =
        clCreateBuffer(stage->device.context, CL_MEM_READ_WRITE,
                       words * sizeof(uint32_t) + CAPACITY * sizeof(struct visit), NULL, &status);
    if (!device_check(status, "cannot make the log", error) ||
        !launch_set_arguments(&stage->launch, &recording->kernel, &recording->range, error) ||
        !run(recording, FIRST_STRATA, error))
        return false;
    for (int attempt = 0; attempt < MOST_RUNS; attempt++) {
        if (!run(recording, plan_run(recording, most_strata, pow(4, attempt)), error))
            return false;
        if (recording->words[LOG_RECORDS] <= CAPACITY)
            return read_visits(recording, error);
    }
    return error_set(error, "what the kernel does would not fit in the log");
}

static json_t *answer_with_figures(struct recording *recording, struct staged_build *plain,
                                   struct error *error) {
    enum match match = MATCH_EXACT;
    json_t *comparisons = stage_compare(recording->stage, plain, &match, error);
    if (!comparisons)
        return NULL;
    json_decref(comparisons);
    struct inspection inspection;
    inspection_init(&inspection);
    estimate_figures(&recording->sample, &recording->rules, &inspection);
    if (recording->words[LOG_MIXES_SPACES])
        inspection_note(&inspection, "This driver does not tell where a generic pointer leads, so "
                                     "every access through one counts as global.");
    json_t *answer = inspection_to_json(&inspection);
    json_object_set_new(answer, "match", json_integer(match));
    inspection_free(&inspection);
    return answer;
}

json_t *recording_run(struct stage *stage, struct staged_build *plain, const json_t *request,
                      struct error *error) {
    struct recording recording = {.stage = stage,
                                  .range = json_to_range(json_object_get(request, "range")),
                                  .syncs_warps =
                                      json_is_true(json_object_get(request, "syncs_warps")),
                                  .sample.plan = &recording.plan};
    const json_t *texts = json_object_get(request, "texts");
    json_t *answer = NULL;
    if (json_to_object(json_object_get(request, "rules"), &recording.rules,
                       sizeof recording.rules) &&
        plan_from_json(&recording.plan, json_object_get(request, "plan")) &&
        build_somehow(&recording, &plain->code, texts, error) && take_sample(&recording, error))
        answer = answer_with_figures(&recording, plain, error);
    if (recording.has_faulted)
        answer = json_pack("{so}", "fault", json_from_text(error->message));
    if (recording.log)
        clReleaseMemObject(recording.log);
    free(recording.words);
    free(recording.sample.visits);
    free(recording.sample.memories.items);
    plan_free(&recording.plan);
    kernel_free(&recording.kernel);
    return answer;
}
