/* Errors as values. A function that can fail takes a `struct error *` last, and returns false or
 * NULL after filling it in. */
#pragma once

#include <stdbool.h>

struct error {
    /* Names the file and the cause; no prefix, no final stop. May hold any bytes. */
    char message[1024];
};

/* Both return false, so that `return error_set(...)` ends a function. */
bool error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends ": " and the text for the current errno. */
bool error_set_errno(struct error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
