/* What clprof says on standard error. Control codes in a message are escaped. */
#pragma once

#include "base/error.h"

/* Prints "clprof: ", the message and a newline. */
void message_print(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the error. Returns EXIT_FAILURE. */
int message_fail(const struct error *error);
