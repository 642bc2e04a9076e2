/* The tables in which Python's code objects keep their line numbers. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct python_lines {
    int32_t minor_version, first_line;
    const uint8_t *table; /* may hold anything */
    size_t size;
};

/* The line of the instruction so many bytes into the code, or 0 if it has none. An offset of
 * INT32_MIN is unknown, and has none. */
int python_line_at(const struct python_lines *lines, int32_t offset);
