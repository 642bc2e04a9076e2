/* What clprof says on standard error. Control codes in a message are escaped. */
#pragma once

#include "base/error.h"

#include <stdarg.h>

/* Prints "clprof: ", the message and a newline. */
void message_print(const char *format, ...) __attribute__((format(printf, 1, 2)));
void message_print_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

/* Prints the error. Returns EXIT_FAILURE. */
int message_fail(const struct error *error);
