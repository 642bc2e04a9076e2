/* clprof-instrumenter: rewrites a capture's sources so that the kernel records what it does, at the
 * request of inspect/model/route.c. It loads no driver, since one may bring another LLVM. */
#include "instrumenter/program.h"
#include "replay/channel.h"

#include <stdlib.h>

extern const char recorder_source[];

static json_t *edited_text(struct unit *unit, bool is_alone) {
    struct buffer text = {0};
#define WORD(name, value) buffer_format(&text, "#define __CLPROF_%s %d\n", #name, value);
#include "inspect/model/log.def"
    buffer_append_text(&text, recorder_source);
    /* C99 gives an inline function no code of its own, and it may now be too large to inline. */
    buffer_append_text(&text, is_alone ? "#undef inline\n#define inline\n" : "");
    edits_apply(&unit->edits, &unit->expanded.text, &text);
    json_t *value = json_from_text(buffer_text(&text));
    buffer_free(&text);
    return value;
}

static bool parse_sources(struct program *program, const struct program_code *code,
                          const json_t *request, struct error *error) {
    for (size_t i = 0; i < code->parts.count; i++) {
        const struct code_part *part = &code->parts.items[i];
        struct unit *unit = ARRAY_PUSH(program->units);
        *unit = (struct unit){0};
        const char *definitions =
            json_string_value(json_array_get(json_object_get(request, "definitions"), i));
        if (part->kind != PART_SOURCE)
            inspection_note(program->notes, "The model leaves out the parts that have no source.");
        else if (!preprocess(&unit->expanded, part, definitions ? definitions : "", &program->plan,
                             error) ||
                 !unit_parse(unit, part->options,
                             json_is_true(json_object_get(request, "has_double")), error))
            return false;
    }
    return true;
}

/* The process answers once and ends, so it frees nothing. */
static json_t *instrument(const json_t *request, struct error *error) {
    static struct capture capture;
    static struct program_code code;
    static struct inspection notes;
    static struct program program = {.capture = &capture, .notes = &notes};
    static struct code_change change;
    static char *folder;
    folder = json_to_text(json_object_get(request, "folder"));
    change = (struct code_change){json_is_true(json_object_get(request, "edits")),
                                  json_to_text(json_object_get(request, "source")),
                                  json_to_text(json_object_get(request, "options"))};
    inspection_init(&notes);
    if (!capture_read(&capture, folder, error) || !code_load(&code, &capture, &change, error) ||
        !parse_sources(&program, &code, request, error) || !program_instrument(&program, error))
        return NULL;
    json_t *texts = json_array();
    bool has_fences = false;
    for (size_t i = 0; i < program.units.count; i++) {
        struct unit *unit = &program.units.items[i];
        has_fences |= strstr(buffer_text(&unit->expanded.text), "mem_fence") != NULL;
        json_array_append_new(texts,
                              unit->tree ? edited_text(unit, code.parts.count == 1) : json_null());
    }
    return json_pack("{so sb so so}", "texts", texts, "has_fences", has_fences, "plan",
                     plan_to_json(&program.plan), "notes", inspection_to_json(&notes));
}

static json_t *handle(void *context, const json_t *request, struct error *error) {
    (void)context;
    if (strcmp(json_text_at(request, "action"), "load") == 0)
        return libclang_load(error) ? json_pack("{si}", "version", clang.version) : NULL;
    return instrument(request, error);
}

int main(void) {
    channel_serve(handle, NULL);
}
