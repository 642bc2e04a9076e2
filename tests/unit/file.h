/* Reads a test's input file. */
#pragma once

#include "base/buffer.h"
#include "unit/unit.h"

#include <stdio.h>
#include <stdlib.h>

/* Ends the program if the file cannot be read. The caller frees the buffer. */
static inline struct buffer file_contents(const char *path) {
    enum { CHUNK_BYTES = 65536 };
    struct buffer contents = {0};
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    for (size_t got; (got = fread(buffer_reserve(&contents, CHUNK_BYTES), 1, CHUNK_BYTES, file));)
        contents.size += got;
    fclose(file);
    return contents;
}
