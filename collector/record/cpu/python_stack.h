/* The Python stack of a thread in another process, read while that thread runs on. */
#pragma once

#include "base/map.h"
#include "intercept/site/python_frames.h"
#include "record/cpu/entry.h"
#include "record/cpu/remote_memory.h"

struct python_stack {
    size_t count;
    struct python_frame frames[SITE_MAX_PYTHON_FRAMES];
};

/* The quick part, which follows the frames. There are none if that fails. */
void python_stack_capture(struct python_stack *stack, const struct wire_python *thread,
                          struct remote_memory *memory);

/* For a stack that was read too long after its moment. Keeps the outer frames that one from before
 * that moment has too. The innermost of those loses its line, unless that is also the same. */
void python_stack_keep_shared(struct python_stack *stack, const struct python_stack *earlier);

/* Reads the frames' code objects, which last. `codes` starts as MAP_OF(uint64_t), and is for one
 * process. A code object that it lacks is described in `out`. */
void python_stack_resolve(const struct python_stack *stack, const struct wire_python *thread,
                          struct remote_memory *memory, struct map *codes, struct cpu_words *words,
                          struct buffer *out);
