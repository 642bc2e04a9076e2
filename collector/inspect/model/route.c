#include "inspect/model/route.h"

#define SECOND_NS INT64_C(1000000000)

/* Trouble with an instrumented kernel is no fault of the subject's. */
static json_t *ask_replayer(struct variant *subject, json_t *request, int64_t extra_ns,
                            const char *what, struct error *error) {
    json_t *answer = variant_ask(subject, request, extra_ns);
    if (!answer)
        error_set(error, "%s%s", subject->trouble >= TROUBLE_CRASHED ? what : "",
                  subject->cause.message);
    if (subject->trouble >= TROUBLE_REFUSED)
        subject->trouble = TROUBLE_NONE;
    return answer;
}

static json_t *ask_instrumenter(struct channel *channel, json_t *request, struct error *error) {
    json_t *answer;
    if (channel_ask(channel, request, 120 * SECOND_NS, &answer, error) >= CHANNEL_CRASHED)
        error_set(error, "libclang %s", error->message);
    return answer;
}

static json_t *instrument(struct variant *subject, const char *program, struct error *error) {
    const struct player_settings *settings = &subject->player->settings;
    const struct code_change *change = &subject->change;
    struct channel channel;
    if (!channel_start(&channel, (char *const[]){(char *)program, NULL}, settings->tick,
                       settings->context, error))
        return NULL;
    json_t *loaded = ask_instrumenter(&channel, json_pack("{ss}", "action", "load"), error);
    json_t *request = loaded ? ask_replayer(subject, json_pack("{ss}", "action", "macros"),
                                            120 * SECOND_NS, "the compiler ", error)
                             : NULL;
    json_t *answer = NULL;
    if (request) {
        json_object_set_new(request, "folder", json_from_text(settings->capture->folder));
        json_object_set_new(request, "edits", json_boolean(change->uses_edits));
        json_object_set_new(request, "source", json_from_text(change->source_path));
        json_object_set_new(request, "options", json_from_text(change->options));
        answer = ask_instrumenter(&channel, request, error);
    }
    json_decref(loaded);
    channel_close(&channel);
    return answer;
}

static json_t *record(struct variant *subject, json_t *request, const struct memory_rules *rules,
                      struct error *error) {
    enum { MOST_SLOWDOWN = 300 }; /* of all the instrumented runs together */
    json_object_set_new(request, "action", json_string("record"));
    json_object_set_new(request, "rules", json_from_bytes(rules, sizeof *rules));
    int64_t extra_ns = subject->player->settings.time_limit_ns
                           ? 0
                           : 120 * SECOND_NS + MOST_SLOWDOWN * subject->longest_ns;
    return ask_replayer(subject, request, extra_ns + 10 * subject->build_ns,
                        "the instrumented kernel ", error);
}

/* The second try can hang a kernel whose fences are in branches, so it is not the first. */
static json_t *record_somehow(struct inspection *inspection, struct variant *subject,
                              json_t *request, const struct memory_rules *rules,
                              struct error *error) {
    json_t *answer = record(subject, json_incref(request), rules, error);
    if (!answer && !subject->player->channel.is_open && subject->player->has_cuda &&
        json_is_true(json_object_get(request, "has_fences"))) {
        json_object_set_new(request, "syncs_warps", json_true());
        answer = record(subject, json_incref(request), rules, &(struct error){0});
        if (answer)
            inspection_note(inspection,
                            "The instrumented kernel ran only once the lanes of each warp waited "
                            "for each other at mem_fence. The kernel expects them to run in step, "
                            "which NVIDIA does not promise.");
    }
    json_decref(request);
    return answer;
}

bool model_add(struct inspection *inspection, struct variant *subject, const char *instrumenter,
               const struct memory_rules *rules, enum match *output) {
    const struct capture *capture = subject->player->settings.capture;
    struct error error = {"clprof was built without libclang's headers"};
    json_t *instrumented = NULL, *answer = NULL;
    if (capture->parts.items[capture->main_part].kind != PART_SOURCE &&
        !subject->change.source_path)
        error_set(&error, "the capture has no source; give it with --source");
    else if (instrumenter)
        instrumented = instrument(subject, instrumenter, &error);
    if (instrumented) {
        inspection_take_json(inspection, json_object_get(instrumented, "notes"));
        answer = record_somehow(inspection, subject, instrumented, rules, &error);
    }
    if (!answer) {
        inspection_note(inspection, "There are no modelled figures: %s.", error.message);
        return false;
    }
    inspection_take_json(inspection, answer);
    *output = (enum match)json_known_at(answer, "match");
    json_decref(answer);
    return true;
}
