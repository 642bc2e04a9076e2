/* The TRACE operand and the --from and --to options that the reading commands share. */
#pragma once

#include "cli/command.h"
#include "store/scan.h"

/* Opens `path`, or if that is NULL the newest trace in the current folder, and then says which.
 * Prints the error and returns NULL on failure. */
struct trace *trace_operand_open(const char *path);

/* `from` and `to` may be NULL. Prints the misuse and returns false if they make no range. */
bool trace_operand_range(const struct invocation *invocation, const char *from, const char *to,
                         struct time_range *range);
