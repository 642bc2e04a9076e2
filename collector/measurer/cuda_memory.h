/* One of a capture's memories in CUDA: a buffer, or an array for an image. */
#pragma once

#include "inspect/measured/ptx_cuda.h"
#include "replay/changed_parts.h"
#include "replay/compare.h"

struct cuda_memory {
    const struct capture *capture;
    const struct capture_memory *captured;
    uint64_t address; /* of a buffer */
    void *array;      /* of an image */
    uint64_t copy;    /* of the input, once it was restored and if there is room */
    bool is_written;  /* a run changes it */
    struct changed_parts changed;
};

/* Allocates it and loads the input. */
bool cuda_memory_create(struct cuda_memory *memory, const struct capture *capture, size_t index,
                        struct error *error);

/* Notes where it now differs from the input, in addition to what earlier calls found. */
bool cuda_memory_find_changes(struct cuda_memory *memory, struct error *error);

/* Restores the parts that were found to change. The copies may still be in the queue. */
bool cuda_memory_restore(struct cuda_memory *memory, struct error *error);

/* Compares it with the captured output, and sets `is_written`. */
bool cuda_memory_compare(struct cuda_memory *memory, struct comparison *comparison,
                         struct error *error);

/* Makes a texture or a surface of an image. */
bool cuda_memory_bind(const struct cuda_memory *memory, const struct ptx_binding *binding,
                      uint64_t *object, struct error *error);
