/* Finds the records of a pause that cancel out. They are visited in order of time, and each joins
 * the history of the object that it is about. A record that undoes an earlier one cancels both, and
 * an object that was made and released here takes its whole history with it, unless it is the first
 * program to be built from its source and options. What is not understood stays, which costs only
 * room. */
#include "record/paused/holdover.h"

#include "record/ingest/parsed.h"

#include <stdlib.h>

enum deed { DEED_OTHER, DEED_RETAIN, DEED_SET_ARGUMENT, DEED_MAP, DEED_PUSH };

/* How far back a history is searched, which bounds the work for a record. */
enum { LONGEST_SEARCH = 256 };

/* The parameter of clLinkProgram with the parts, and of clCompileProgram with the headers. */
enum { INPUT_PROGRAMS = 5 };

struct step {
    uint64_t ticks, key; /* the key is an argument's index, or a mapped address */
    struct holdover_entry *entry;
    const struct record *record;
    struct step *earlier; /* in its history */
    enum deed deed;
    uint64_t clone, clone_made_ticks; /* a kernel that took over the argument that this set */
};

struct history {
    struct step *latest;
    bool is_made_here;
    uint64_t made_ticks, parent; /* the parent is an object that was made here too, or 0 */
    int64_t references;          /* the program's, and one for each child */
    /* An object whose records need this one's, and which takes them over at the release. */
    uint64_t heir, heir_made_ticks;
    bool is_unbuilt;
    uint64_t digest;   /* of a program's source or binaries, and of its builds; 0 if unknown */
    struct item parts; /* of a linked program, which is their heir */
};

struct visit {
    struct holdover *holdover;
    struct map objects, mappings; /* of struct history, by handle and by address */
    struct map ranges;            /* likewise, by ring */
};

static void add_step(struct history *history, struct step *step, enum deed deed, uint64_t key) {
    step->deed = deed;
    step->key = key;
    step->earlier = history->latest;
    history->latest = step;
}

/* Takes the latest such step out of the history. NULL if there is none. */
static struct step *remove_step(struct history *history, enum deed deed, uint64_t key) {
    struct step **link = &history->latest;
    for (int left = LONGEST_SEARCH; *link && left > 0; link = &(*link)->earlier, left--) {
        if ((*link)->deed == deed && (*link)->key == key) {
            struct step *step = *link;
            *link = step->earlier;
            return step;
        }
    }
    return NULL;
}

static bool cancel_step(struct history *history, enum deed deed, uint64_t key) {
    struct step *step = remove_step(history, deed, key);
    if (step)
        step->entry->is_cancelled = true;
    return step != NULL;
}

/* NULL unless the object was made here, and may still cancel out. */
static struct history *find_made(const struct visit *visit, uint64_t handle) {
    struct history *object = handle ? map_find(&visit->objects, handle) : NULL;
    return object && object->is_made_here ? object : NULL;
}

static void end_object(struct visit *visit, uint64_t handle, struct history *object) {
    struct history *heir = find_made(visit, object->heir);
    for (struct step *step = object->latest, *earlier; step; step = earlier) {
        earlier = step->earlier;
        if (heir && heir != object && heir->made_ticks == object->heir_made_ticks)
            add_step(heir, step, DEED_OTHER, 0);
        step->entry->is_cancelled = !object->heir;
    }
    for (size_t i = 0; !object->heir && i < item_word_count(object->parts); i++) {
        struct history *part = find_made(visit, item_word(object->parts, i, 0));
        if (part && part->heir == handle && part->heir_made_ticks == object->made_ticks)
            part->heir = 0;
    }
    *object = (struct history){.made_ticks = object->made_ticks};
}

static void drop_reference(struct visit *visit, uint64_t handle) {
    for (struct history *object;
         (object = find_made(visit, handle)) && --object->references == 0;) {
        uint64_t parent = object->parent;
        end_object(visit, handle, object);
        handle = parent;
    }
}

static struct history *add_object(struct visit *visit, const struct step *step, uint64_t handle,
                                  uint64_t parent_handle) {
    struct history *parent = parent_handle != handle ? find_made(visit, parent_handle) : NULL;
    if (parent)
        parent->references++;
    struct history *object = map_insert(&visit->objects, handle, NULL);
    *object = (struct history){.is_made_here = true,
                               .made_ticks = step->record->ticks,
                               .parent = parent ? parent_handle : 0,
                               .references = 1};
    return object;
}

static struct history *find_living_clone(const struct visit *visit, const struct step *step) {
    struct history *clone = step->clone ? map_find(&visit->objects, step->clone) : NULL;
    return clone && clone->made_ticks == step->clone_made_ticks && clone->references > 0 ? clone
                                                                                         : NULL;
}

/* A clone needs the records that gave its source's arguments. One that two clones need stays. */
static void lend_arguments(struct visit *visit, uint64_t source, uint64_t clone, uint64_t ticks) {
    const struct history *history = map_find(&visit->objects, source);
    struct step *step = history ? history->latest : NULL;
    for (int left = LONGEST_SEARCH; step && left > 0; step = step->earlier, left--) {
        if (step->deed != DEED_SET_ARGUMENT)
            continue;
        if (find_living_clone(visit, step))
            step->deed = DEED_OTHER;
        step->clone = clone;
        step->clone_made_ticks = ticks;
    }
}

static void take_creation(struct visit *visit, struct step *step, const struct parsed_call *call) {
    uint64_t parent = call->function->parameter_count > 0 ? call->arguments[0] : 0;
    if (call->function->effect == EFFECT_CLONE_KERNEL)
        lend_arguments(visit, parent, call->returned, step->record->ticks);
    struct history *object = add_object(visit, step, call->returned, parent);
    object->is_unbuilt = call->function->return_type == TYPE_PROGRAM;
    add_step(object, step, DEED_OTHER, 0);
}

static void take_argument(struct visit *visit, struct step *step, uint64_t handle, uint64_t index) {
    struct history *kernel = map_insert(&visit->objects, handle, NULL);
    struct step *replaced = remove_step(kernel, DEED_SET_ARGUMENT, index);
    struct history *clone = replaced ? find_living_clone(visit, replaced) : NULL;
    if (clone)
        add_step(clone, replaced, DEED_OTHER, 0);
    else if (replaced)
        replaced->entry->is_cancelled = true;
    add_step(kernel, step, DEED_SET_ARGUMENT, index);
}

/* One record makes them all, so they can only go together with their program. */
static void take_kernels(struct visit *visit, struct step *step, const struct parsed_call *call) {
    struct item kernels = parsed_item(call, ROLE_OUT_LIST);
    struct history *program = find_made(visit, call->arguments[0]);
    step->entry->is_cancelled = item_word_count(kernels) == 0;
    if (!program || step->entry->is_cancelled)
        return;
    program->is_made_here = kernels.size == kernels.whole_size;
    add_step(program, step, DEED_OTHER, 0);
    uint64_t made_ticks = program->made_ticks;
    for (size_t i = 0; i < item_word_count(kernels); i++) {
        struct history *kernel =
            add_object(visit, step, item_word(kernels, i, 0), call->arguments[0]);
        kernel->heir = call->arguments[0];
        kernel->heir_made_ticks = made_ticks;
    }
}

static uint64_t add_to_digest(uint64_t digest, struct item item) {
    return item.size ? map_hash(item.data, item.size, digest) : digest;
}

static uint64_t digest_build(const struct visit *visit, const struct parsed_call *call,
                             uint64_t source_digest) {
    const int64_t kind[] = {call->id, call->status};
    uint64_t digest = map_hash(kind, sizeof kind, source_digest);
    digest = add_to_digest(digest, parsed_item(call, ROLE_STRING));
    digest = add_to_digest(digest, parsed_item(call, ROLE_LIST));
    struct item inputs = parsed_item_at(call, INPUT_PROGRAMS);
    for (size_t i = 0; i < item_word_count(inputs); i++) {
        uint64_t handle = item_word(inputs, i, 0);
        const struct history *input = map_find(&visit->objects, handle);
        digest = map_hash(input && input->digest ? &input->digest : &handle, sizeof handle, digest);
    }
    return digest;
}

/* Each compaction visits the build again, so its entry remembers the answer. */
static bool is_first_build(struct visit *visit, struct step *step, uint64_t digest) {
    bool is_added;
    map_insert(&visit->holdover->builds, digest, &is_added);
    step->entry->is_first_build |= is_added;
    return step->entry->is_first_build;
}

static void take_build(struct visit *visit, struct step *step, const struct parsed_call *call) {
    struct history *program = map_find(&visit->objects, call->arguments[0]);
    bool is_known = program && program->digest;
    uint64_t digest = is_known ? digest_build(visit, call, program->digest) : 0;
    bool is_new = !is_known || is_first_build(visit, step, digest);
    visit->holdover->has_new_build |= is_new;
    if (!program)
        return;
    program->digest = digest;
    program->is_made_here &= !is_new;
    add_step(program, step, DEED_OTHER, 0);
}

static void take_link(struct visit *visit, struct step *step, const struct parsed_call *call) {
    uint64_t digest = digest_build(visit, call, 0);
    bool is_new = is_first_build(visit, step, digest);
    visit->holdover->has_new_build |= is_new;
    step->entry->is_cancelled = !call->returned && !is_new;
    if (!call->returned)
        return;
    struct item parts = parsed_item_at(call, INPUT_PROGRAMS);
    for (size_t i = 0; i < item_word_count(parts); i++) {
        struct history *part = find_made(visit, item_word(parts, i, 0));
        if (!part)
            continue;
        part->is_made_here = !part->heir; /* one with two heirs stays */
        part->heir = call->returned;
        part->heir_made_ticks = step->record->ticks;
    }
    take_creation(visit, step, call);
    struct history *program = map_insert(&visit->objects, call->returned, NULL);
    program->digest = digest;
    program->parts = parts;
    program->is_made_here = !is_new;
}

static void take_release(struct visit *visit, struct step *step, uint64_t handle) {
    struct history *object = map_insert(&visit->objects, handle, NULL);
    if (step->record->start_ticks < object->made_ticks)
        return; /* of the handle's last object */
    step->entry->is_cancelled = cancel_step(object, DEED_RETAIN, 0);
    if (!step->entry->is_cancelled && object->is_made_here) {
        add_step(object, step, DEED_OTHER, 0);
        drop_reference(visit, handle);
    }
}

static void take_mapping(struct visit *visit, struct step *step, const struct parsed_call *call) {
    bool is_map = call->function->effect == EFFECT_MAP;
    uint64_t address =
        is_map && call->returned ? call->returned : parsed_argument(call, ROLE_SOURCE);
    struct history *mappings = map_insert(&visit->mappings, address, NULL);
    if (is_map)
        add_step(mappings, step, DEED_MAP, address);
    else
        step->entry->is_cancelled = cancel_step(mappings, DEED_MAP, address);
}

static void take_call(struct visit *visit, struct step *step, const struct parsed_call *call) {
    uint64_t subject = call->function->parameter_count > 0 ? call->arguments[0] : 0;
    struct history *object;
    switch ((enum api_effect)call->function->effect) {
    case EFFECT_CREATE:
    case EFFECT_CREATE_QUEUE:
    case EFFECT_CLONE_KERNEL:
    case EFFECT_ALLOCATE:
        step->entry->is_cancelled = !call->returned;
        if (call->returned)
            take_creation(visit, step, call);
        break;
    case EFFECT_CREATE_KERNELS:
        take_kernels(visit, step, call);
        break;
    case EFFECT_BUILD:
        (call->id == API_clLinkProgram ? take_link : take_build)(visit, step, call);
        break;
    case EFFECT_RETAIN:
        add_step(map_insert(&visit->objects, subject, NULL), step, DEED_RETAIN, 0);
        break;
    case EFFECT_RELEASE:
        take_release(visit, step, subject);
        break;
    case EFFECT_FREE:
        take_release(visit, step, parsed_argument(call, ROLE_TARGET));
        break;
    case EFFECT_FREE_COMMAND:
        if (item_word_count(parsed_item(call, ROLE_LIST)) == 1)
            take_release(visit, step, item_word(parsed_item(call, ROLE_LIST), 0, 0));
        break;
    case EFFECT_SET_ARGUMENT:
    case EFFECT_SET_POINTER:
        take_argument(visit, step, subject, call->arguments[1]);
        break;
    case EFFECT_MAP:
    case EFFECT_UNMAP:
        take_mapping(visit, step, call);
        break;
    case EFFECT_LIST: /* the info records that come with these are all that counts */
    case EFFECT_PROGRAM_INFO:
        step->entry->is_cancelled = true;
        break;
    default: /* it may depend on any object that it names */
        for (int i = 0; i < call->function->parameter_count; i++)
            if ((object = map_find(&visit->objects, call->arguments[i])) != NULL)
                object->is_made_here = false;
    }
}

static void take_info(struct visit *visit, struct step *step) {
    struct record_info info;
    size_t size = record_words(step->record->header) * sizeof(uint64_t) - sizeof *step->record;
    if (size < sizeof info)
        return;
    memcpy(&info, step->record->body, sizeof info);
    bool is_source = info.kind == INFO_PROGRAM || info.kind == INFO_BINARIES_TAKEN;
    bool is_of_object = is_source || info.kind == INFO_CONTEXT || info.kind == INFO_MEMORY ||
                        info.kind == INFO_BUILD || info.kind == INFO_BINARIES_GIVEN ||
                        info.kind == INFO_KERNEL || info.kind == INFO_CODE;
    struct history *object = is_of_object ? map_find(&visit->objects, info.handle) : NULL;
    if (!object)
        return;
    object->is_unbuilt &= info.kind != INFO_BUILD;
    if (!object->is_made_here)
        return;
    add_step(object, step, DEED_OTHER, 0);
    if (is_source)
        object->digest = map_hash((const char *)step->record->body + sizeof info,
                                  size - sizeof info, object->digest);
}

static void take_step(struct visit *visit, struct step *step) {
    unsigned type = record_type(step->record->header);
    struct parsed_call call;
    if (type == RECORD_INFO) {
        take_info(visit, step);
    } else if (type == RECORD_STALL) {
        step->entry->is_cancelled = true;
    } else if (type == RECORD_THREAD) {
        map_remove(&visit->ranges, step->entry->ring);
    } else if (type == RECORD_RANGE_PUSH) {
        add_step(map_insert(&visit->ranges, step->entry->ring, NULL), step, DEED_PUSH, 0);
    } else if (type == RECORD_RANGE_POP) {
        step->entry->is_cancelled =
            cancel_step(map_insert(&visit->ranges, step->entry->ring, NULL), DEED_PUSH, 0);
    } else if (parsed_call_read(step->record, &call)) {
        step->entry->is_cancelled =
            call.status != CL_SUCCESS && call.function->effect != EFFECT_BUILD;
        if (!step->entry->is_cancelled)
            take_call(visit, step, &call);
    }
}

static int compare_steps(const void *a, const void *b) {
    const struct step *left = a, *right = b;
    if (left->ticks != right->ticks)
        return left->ticks < right->ticks ? -1 : 1;
    return (left->entry > right->entry) - (left->entry < right->entry);
}

/* Another thread can be given a handle before its release has returned, so that counts from its
 * start. */
static uint64_t moment_of(const struct record *record) {
    unsigned id = record_type(record->header) - RECORD_PAUSED_CALL;
    enum api_effect effect = id < API_COUNT ? api_functions[id].effect : EFFECT_CREATE;
    return effect == EFFECT_RELEASE || effect == EFFECT_FREE || effect == EFFECT_UNMAP
               ? record->start_ticks
               : record->ticks;
}

void holdover_cancel(struct holdover *holdover) {
    struct step *steps = alloc_zeroed(holdover->entries.count + 1, sizeof *steps), *end = steps;
    bool is_sorted = true;
    for (size_t i = 0; i < holdover->entries.count; i++) {
        const struct record *record = holdover_record(holdover, i);
        if (record->ticks > holdover->settled_ticks)
            continue;
        *end = (struct step){moment_of(record), .entry = &holdover->entries.items[i],
                             .record = record};
        is_sorted &= end == steps || end[-1].ticks <= end->ticks;
        end++;
    }
    if (!is_sorted)
        qsort(steps, (size_t)(end - steps), sizeof *steps, compare_steps);
    struct visit visit = {.holdover = holdover,
                          .objects = MAP_OF(struct history),
                          .mappings = MAP_OF(struct history),
                          .ranges = MAP_OF(struct history)};
    holdover->has_new_build = holdover->has_unbuilt_program = false;
    for (struct step *step = steps; step < end; step++)
        take_step(&visit, step);
    size_t cursor = 0;
    for (const struct history *object; (object = map_next(&visit.objects, &cursor, NULL));)
        holdover->has_unbuilt_program |= object->is_unbuilt;
    map_free(&visit.objects);
    map_free(&visit.mappings);
    map_free(&visit.ranges);
    free(steps);
}
