#include "record/cpu/python_stack.h"

#include <stdlib.h>

enum { MAX_KNOWN_CODES = 1 << 14, ATTEMPTS = 3 };

struct remote_python {
    struct python python;
    struct remote_memory *memory;
    char bytes[PYTHON_MAX_VIEW_BYTES];
};

static const char *view(void *context, uint64_t address, size_t size) {
    struct remote_python *remote = context;
    return remote_memory_read(remote->memory, address, remote->bytes, size) ? remote->bytes : NULL;
}

static struct python_reader open_reader(struct remote_python *remote,
                                        const struct wire_python *thread,
                                        struct remote_memory *memory) {
    remote->python = (struct python){python_layout_find(thread->version), thread->code_type,
                                     thread->string_type};
    remote->memory = memory;
    return (struct python_reader){&remote->python, view, remote};
}

void python_stack_capture(struct python_stack *stack, const struct wire_python *thread,
                          struct remote_memory *memory) {
    struct remote_python remote;
    struct python_reader reader = open_reader(&remote, thread, memory);
    stack->count = 0;
    for (int attempt = 0; remote.python.layout && attempt < ATTEMPTS && !stack->count; attempt++) {
        remote_memory_reset(memory, memory->tid);
        struct python_walk walk = python_walk_start(reader, thread->thread_state);
        while (stack->count < SITE_MAX_PYTHON_FRAMES &&
               python_walk_next(reader, &walk, &stack->frames[stack->count]))
            stack->count++;
        stack->count = walk.has_failed ? 0 : stack->count;
    }
}

void python_stack_keep_shared(struct python_stack *stack, const struct python_stack *earlier) {
    const uint64_t nowhere = UINT64_C(1) << 61; /* in no code, as an address or as an offset */
    size_t first = stack->count;
    for (size_t other = earlier->count; first > 0 && other-- > 0;) {
        struct python_frame *frame = &stack->frames[first - 1];
        if (frame->code != earlier->frames[other].code)
            break;
        first--;
        if (frame->instruction != earlier->frames[other].instruction) {
            frame->instruction = nowhere;
            break;
        }
    }
    stack->count -= first;
    memmove(stack->frames, stack->frames + first, stack->count * sizeof *stack->frames);
}

/* 0 if the code makes no sense. */
static uint64_t identify(struct python_reader reader, const struct python_code *code,
                         struct map *codes, struct buffer *out) {
    uint64_t key = map_hash(code, sizeof *code, 0), *known = map_find(codes, key);
    if (known)
        return *known;
    size_t size;
    uint64_t identity = python_code_identify(reader, code);
    struct python_description *description = identity ? python_describe(reader, code, &size) : NULL;
    if (!description)
        return 0;
    cpu_entry_put_code(out, identity, description, size);
    free(description);
    if (codes->count == MAX_KNOWN_CODES)
        map_free(codes);
    return *(uint64_t *)map_insert(codes, key, NULL) = identity;
}

void python_stack_resolve(const struct python_stack *stack, const struct wire_python *thread,
                          struct remote_memory *memory, struct map *codes, struct cpu_words *words,
                          struct buffer *out) {
    struct remote_python remote;
    struct python_reader reader = open_reader(&remote, thread, memory);
    words->count = 0;
    for (const struct python_frame *frame = stack->frames; frame < stack->frames + stack->count;
         frame++) {
        struct python_code code;
        uint64_t identity =
            python_code_read(reader, frame->code, &code) ? identify(reader, &code, codes, out) : 0;
        if (!identity)
            continue;
        words->items[words->count++] = identity;
        words->items[words->count++] =
            python_frame_word(frame, python_frame_offset(reader, frame, &code));
    }
}
