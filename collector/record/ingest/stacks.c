#include "record/ingest/stacks.h"

#include <stdlib.h>

/* Stacks share their outer frames, through a table of all that were stored. Once that is full, a
 * new stack keeps only its innermost frames, of which there are far fewer kinds. */
enum { MAX_KNOWN_FRAMES = 1 << 18, FRAMES_KEPT_WHEN_FULL = 4, MAX_DEPTH = 1024 };

struct stack_state {
    ARRAY(struct frame) native, woven;
    struct map known; /* hash of a frame and its caller -> its id */
};

struct stack_state *stacks_create(void) {
    struct stack_state *state = alloc_zeroed(1, sizeof *state);
    state->known = MAP_OF(int64_t);
    return state;
}

void stacks_free(struct stack_state *state) {
    if (!state)
        return;
    free(state->native.items);
    free(state->woven.items);
    map_free(&state->known);
    free(state);
}

void stacks_push(struct run *run, struct frame frame) {
    if (run->stacks->native.count < MAX_DEPTH)
        *ARRAY_PUSH(run->stacks->native) = frame;
}

void stacks_push_address(struct run *run, struct module_file *file, uint64_t offset,
                         enum frame_use use) {
    struct stack_state *state = run->stacks;
    struct frame_list frames = frames_at(run, file, offset, use);
    for (const struct frame *frame = frames.items; frame < frames.items + frames.count; frame++) {
        bool is_repeat = !frame->routine->name && state->native.count > 0 &&
                         state->native.items[state->native.count - 1].routine == frame->routine;
        if (use == FOR_CALL || !is_repeat)
            stacks_push(run, *frame);
    }
}

/* Adds the frames that one call of the interpreter's loop runs, or else all that are left. Returns
 * how many words it took. */
static size_t add_python(struct run *run, const uint64_t *words, size_t count, bool takes_all) {
    size_t at = 0;
    for (; at + 1 < count && (at == 0 || takes_all || !(words[at + 1] & FRAME_BEGINS_RUN));
         at += 2) {
        struct frame frame = frames_of_python(run, words + at);
        if (frame.routine && run->stacks->woven.count < MAX_DEPTH)
            *ARRAY_PUSH(run->stacks->woven) = frame;
    }
    return at;
}

static void weave(struct run *run, const uint64_t *python, size_t word_count) {
    struct stack_state *state = run->stacks;
    size_t loops = 0, at = 0;
    for (size_t i = 0; i < state->native.count; i++)
        loops += state->native.items[i].routine->runs_python;
    state->woven.count = 0;
    for (size_t i = 0; i < state->native.count; i++) {
        struct frame frame = state->native.items[i];
        if (frame.routine->runs_python && at + 1 < word_count)
            at += add_python(run, python + at, word_count - at, --loops == 0);
        else if (!frame.routine->runs_python || word_count == 0)
            *ARRAY_PUSH(state->woven) = frame;
    }
    add_python(run, python + at, word_count - at, true);
    state->native.count = 0;
}

/* With `may_add` false, 0 unless the whole stack is known. */
static int64_t find_stack(struct run *run, size_t depth, bool may_add) {
    struct stack_state *state = run->stacks;
    int64_t id = 0;
    while (depth-- > 0) {
        const struct frame *frame = &state->woven.items[depth];
        const int64_t parts[] = {id, (intptr_t)frame->routine, frame->line};
        uint64_t key = map_hash(parts, sizeof parts, frame->is_inlined);
        int64_t *known =
            may_add ? map_insert(&state->known, key, NULL) : map_find(&state->known, key);
        if (!known)
            return 0;
        if (!*known)
            *known = stacks_add_frame(run->writer, id, frames_routine_id(run, frame->routine),
                                      frame->line, frame->is_inlined);
        id = *known;
    }
    return id;
}

/* Keeps the frames that say whose time it is, and the innermost few. */
static size_t shorten(struct stack_state *state) {
    size_t count = 0;
    bool has_own = false;
    for (size_t i = 0; i < state->woven.count; i++) {
        struct frame frame = state->woven.items[i];
        enum routine_origin origin = frame.routine->origin;
        frame.line = 0;
        if (i < FRAMES_KEPT_WHEN_FULL || (origin != ROUTINE_LIBRARY && !has_own))
            state->woven.items[count++] = frame;
        has_own |= routine_is_own(origin);
    }
    return count;
}

int64_t stacks_store(struct run *run, const uint64_t *python, size_t word_count) {
    struct stack_state *state = run->stacks;
    weave(run, python, word_count);
    int64_t id = find_stack(run, state->woven.count, state->known.count < MAX_KNOWN_FRAMES);
    if (id || state->known.count < MAX_KNOWN_FRAMES)
        return id;
    run_notice(run, "limit",
               "The program's stacks have more than %d different frames. Later stacks keep only "
               "their innermost functions.",
               MAX_KNOWN_FRAMES);
    if (state->known.count >= MAX_KNOWN_FRAMES + MAX_KNOWN_FRAMES / 2)
        map_free(&state->known);
    return find_stack(run, shorten(state), true);
}
