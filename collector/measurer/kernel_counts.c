/* The counters do not all fit the hardware at once, so the kernel runs once for each pass. The
 * first launch after counting starts is up to 1.5 us slower than later ones. So a short kernel is
 * counted in several launches in a row, and each figure is their median. */
#include "measurer/instruments.h"

#include "replay/median.h"

#include <stdlib.h>

enum { MOST_COUNTERS = 64, MOST_PASSES = 100, MOST_LAUNCHES = 5, SHORT_NS = 5000000 };

struct counting {
    struct cuda_run *run;
    void *availability, *planner, *config, *session, *image;
    size_t config_size, image_size, count, launches;
    const char *names[MOST_COUNTERS], *keys[MOST_COUNTERS];
    double values[MOST_COUNTERS][MOST_LAUNCHES];
};

static bool open_planner(struct counting *counting, struct error *error) {
    if (counting->planner)
        cupti.planner_close(
            &(struct cupti_planner_close){CUPTI_HEAD(planner_close, planner), counting->planner});
    struct cupti_planner_open open = {CUPTI_HEAD(planner_open, planner), CUPTI_FOR_RANGES,
                                      counting->run->chip, counting->availability, NULL};
    bool ok = cupti_check(cupti.planner_open(&open), "describe this GPU", error);
    counting->planner = ok ? open.planner : NULL;
    return ok;
}

static int add(struct counting *counting, const char **names, size_t count) {
    return cupti.planner_add(&(struct cupti_planner_add){CUPTI_HEAD(planner_add, count),
                                                         counting->planner, names, count});
}

static bool choose(struct counting *counting, const json_t *wanted, struct error *error) {
    struct cupti_range_availability availability = {CUPTI_HEAD(range_availability, image),
                                                    counting->run->context, 0, NULL};
    if (!cupti_check(cupti_kernel.range_availability(&availability), "list the counters", error))
        return false;
    counting->availability = availability.image = alloc_zeroed(availability.size, 1);
    if (!cupti_check(cupti_kernel.range_availability(&availability), "list the counters", error))
        return false;
    for (; counting->count < json_array_size(wanted) && counting->count < MOST_COUNTERS;
         counting->count++)
        counting->names[counting->count] = counting->keys[counting->count] =
            json_string_value(json_array_get(json_array_get(wanted, counting->count), 0));
    return true;
}

/* Counters that are added one by one get a pass each, so this planner is only for trying them. */
static bool keep_known(struct counting *counting, const json_t *wanted, struct error *error) {
    if (!open_planner(counting, error))
        return false;
    counting->count = 0;
    for (size_t i = 0; i < json_array_size(wanted) && i < MOST_COUNTERS; i++) {
        const json_t *spellings = json_array_get(wanted, i);
        for (size_t s = 0; s < json_array_size(spellings); s++) {
            const char *name = json_string_value(json_array_get(spellings, s));
            if (add(counting, &name, 1) == 0) {
                counting->keys[counting->count] = json_string_value(json_array_get(spellings, 0));
                counting->names[counting->count++] = name;
                break;
            }
        }
    }
    return true;
}

static bool plan(struct counting *counting, struct error *error) {
    const char *doing = "plan the counters";
    if (!open_planner(counting, error))
        return false;
    struct cupti_config_size size = {CUPTI_HEAD(config_size, size), counting->planner, 0};
    if (!cupti_check(add(counting, counting->names, counting->count), doing, error) ||
        !cupti_check(cupti.config_size(&size), doing, error))
        return false;
    counting->config = alloc_zeroed(counting->config_size = size.size, 1);
    struct cupti_config config = {CUPTI_HEAD(config, config), counting->planner, size.size,
                                  counting->config};
    return cupti_check(cupti.config(&config), doing, error);
}

static bool open_session(struct counting *counting, struct error *error) {
    struct cupti_range_enable enable = {CUPTI_HEAD(range_enable, session), counting->run->context,
                                        NULL};
    if (!cupti_check(cupti_kernel.range_enable(&enable), "claim the counters", error))
        return false;
    counting->session = enable.session;
    struct cupti_range_image_size size = {.head = CUPTI_HEAD(range_image_size, size),
                                          .session = counting->session,
                                          .names = counting->names,
                                          .count = counting->count,
                                          .most_ranges = counting->launches,
                                          .most_nodes = counting->launches};
    if (!cupti_check(cupti_kernel.range_image_size(&size), "size its buffer", error))
        return false;
    counting->image = alloc_zeroed(counting->image_size = size.size, 1);
    struct cupti_image_clear clear = {CUPTI_HEAD(image_clear, image), counting->session, size.size,
                                      counting->image};
    return cupti_check(cupti_kernel.range_image_clear(&clear), "clear its buffer", error);
}

static bool launch_all(struct counting *counting, struct error *error) {
    for (size_t i = 0; i < counting->launches; i++)
        if ((i > 0 && !cuda_run_restore(counting->run, error)) ||
            !cuda_run_launch(counting->run, error))
            return false;
    return true;
}

static bool run_passes(struct counting *counting, struct error *error) {
    struct cupti_session start = {CUPTI_HEAD(session, session), counting->session};
    struct cupti_range_stop stop = {CUPTI_HEAD(range_stop, is_done), counting->session, 0, 1, 0};
    struct cupti_range_decode decode = {CUPTI_HEAD(range_decode, dropped), counting->session, 0};
    struct cupti_range_configure configure = {.head = CUPTI_HEAD(range_configure, level),
                                              .session = counting->session,
                                              .config_size = counting->config_size,
                                              .config = counting->config,
                                              .image_size = counting->image_size,
                                              .image = counting->image,
                                              .range = CUPTI_RANGE_OF_KERNEL,
                                              .replay = CUPTI_REPLAY_BY_CALLER,
                                              .most_ranges = counting->launches,
                                              .levels = 1,
                                              .least_level = 1,
                                              .level = 1};
    if (!cupti_check(cupti_kernel.range_configure(&configure), "configure the counters", error))
        return false;
    /* Without a run before it, the first pass would find the caches cold. */
    if (!cuda_run_restore(counting->run, error) || !cuda_run_launch(counting->run, error))
        return false;
    for (int pass = 0; !stop.is_done; pass++) {
        if (pass == MOST_PASSES)
            return error_set(error, "CUPTI asked for more than %d passes", MOST_PASSES);
        if (!cuda_run_restore(counting->run, error) ||
            !cupti_check(cupti_kernel.range_start(&start), "start counting", error) ||
            !launch_all(counting, error) ||
            !cupti_check(cupti_kernel.range_stop(&stop), "stop counting", error))
            return false;
    }
    return cupti_check(cupti_kernel.range_decode(&decode), "decode the counts", error);
}

static bool evaluate(struct counting *counting, size_t launch, struct error *error) {
    double values[MOST_COUNTERS];
    struct cupti_evaluate evaluation = {.head = CUPTI_HEAD(evaluate, values),
                                        .planner = counting->planner,
                                        .image = counting->image,
                                        .size = counting->image_size,
                                        .index = launch,
                                        .names = counting->names,
                                        .count = counting->count,
                                        .values = values};
    if (!cupti_check(cupti.evaluate(&evaluation), "read the counts", error))
        return false;
    for (size_t i = 0; i < counting->count; i++)
        counting->values[i][launch] = values[i];
    return true;
}

static bool count_launches(struct counting *counting, struct error *error) {
    bool ok = open_session(counting, error) && run_passes(counting, error);
    for (size_t i = 0; ok && i < counting->launches; i++)
        ok = evaluate(counting, i, error);
    if (counting->session)
        cupti_kernel.range_disable(
            &(struct cupti_session){CUPTI_HEAD(session, session), counting->session});
    free(counting->image);
    return ok;
}

json_t *count_kernel(struct cuda_run *run, const json_t *request, struct error *error) {
    struct counting counting = {.run = run,
                                .launches = run->duration_ns < SHORT_NS ? MOST_LAUNCHES : 1};
    const json_t *wanted = json_object_get(request, "names");
    bool ok = instruments_start(run, error) && choose(&counting, wanted, error) &&
              (plan(&counting, error) ||
               (keep_known(&counting, wanted, error) && plan(&counting, error))) &&
              count_launches(&counting, error);
    json_t *answer = ok ? json_object() : NULL;
    for (size_t i = 0; ok && i < counting.count; i++)
        json_object_set_new(answer, counting.keys[i],
                            json_from_real(median_of(counting.values[i], counting.launches)));
    free(counting.availability);
    free(counting.config);
    return answer;
}
