#include "store/merge/translation.h"

#include "store/arguments.h"
#include "store/rows.h"

#define ID_LIMIT (INT64_C(1) << 53)

void translation_next(struct translation *translation, int64_t origin_ns) {
    translation->origin_ns = origin_ns;
    for (int space = 0; space < SHARED_SPACE_COUNT; space++) {
        map_free(&translation->shared[space]);
        translation->shared[space] = MAP_OF(int64_t);
    }
    for (int space = SHARED_SPACE_COUNT; space < SPACE_COUNT; space++) {
        int64_t last = translation->highest[space];
        /* A block with the end of one input and the start of the next would span the whole run. */
        bool has_blocks = last && (space == SPACE_CALL || space == SPACE_COMMAND);
        translation->bases[space] = has_blocks ? ((last >> BLOCK_SHIFT) + 1) << BLOCK_SHIFT : last;
    }
}

void translation_free(struct translation *translation) {
    for (int space = 0; space < SHARED_SPACE_COUNT; space++)
        map_free(&translation->shared[space]);
}

void translation_share(struct translation *translation, enum id_space space, int64_t id,
                       int64_t merged_id) {
    *(int64_t *)map_insert(&translation->shared[space], (uint64_t)id, NULL) = merged_id;
}

int64_t translate_id(struct translation *translation, enum id_space space, int64_t id) {
    if (id == 0)
        return 0;
    if (space < SHARED_SPACE_COUNT) {
        const int64_t *merged_id = map_find(&translation->shared[space], (uint64_t)id);
        translation->has_failed |= !merged_id;
        return merged_id ? *merged_id : 0;
    }
    if (id < 0 || id >= ID_LIMIT - translation->bases[space]) {
        translation->has_failed = true;
        return 0;
    }
    id += translation->bases[space];
    if (id > translation->highest[space])
        translation->highest[space] = id;
    return id;
}

int64_t translate_time(struct translation *translation, int64_t time_ns) {
    return time_ns == UNKNOWN ? UNKNOWN : time_ns + translation->origin_ns;
}

void translate_arguments(struct translation *translation, const void *arguments, size_t size,
                         struct buffer *out) {
    static const enum id_space spaces[] = {
        [OBJECT_PLATFORM] = SPACE_PLATFORM,
        [OBJECT_DEVICE] = SPACE_DEVICE,
        [OBJECT_CONTEXT] = SPACE_CONTEXT,
        [OBJECT_QUEUE] = SPACE_QUEUE,
        [OBJECT_MEMORY] = SPACE_MEMORY,
        [OBJECT_PROGRAM] = SPACE_PROGRAM,
        [OBJECT_KERNEL] = SPACE_KERNEL,
        [OBJECT_EVENT] = SPACE_COMMAND,
        [OBJECT_USER_EVENT] = SPACE_USER_EVENT,
        [OBJECT_SAMPLER] = SPACE_SAMPLER,
        [OBJECT_COMMAND_BUFFER] = SPACE_COMMAND_BUFFER,
        [OBJECT_SEMAPHORE] = SPACE_SEMAPHORE,
    };
    _Static_assert(sizeof spaces / sizeof *spaces == OBJECT_KIND_COUNT, "a space for each kind");
    if (size == 0)
        return;
    const uint8_t *at = arguments, *end = at + size, *copied = at;
    while (at < end) {
        const uint8_t *start = at;
        struct value value;
        if (!arguments_next(&at, end, &value)) {
            translation->has_failed = true;
            return;
        }
        if (value.type != VALUE_OBJECT)
            continue;
        buffer_append(out, copied, (size_t)(start - copied));
        arguments_put_object(
            out, value.object_kind,
            translate_id(translation, spaces[value.object_kind], (int64_t)value.number));
        copied = at;
    }
    buffer_append(out, copied, (size_t)(end - copied));
}
