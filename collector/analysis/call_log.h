/* A trace as lines in the manner of strace. docs/log.md describes them. */
#pragma once

#include "store/trace.h"

/* Is given one or more whole lines, as UTF-8 with no control codes but their newlines. Returns
 * false, with the error set, to stop. */
typedef bool log_writer(void *context, const char *text, size_t size, struct error *error);

bool call_log_write(struct trace *trace, log_writer *write, void *context, struct error *error);
