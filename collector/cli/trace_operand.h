/* The TRACE operand and the --from and --to options that the reading commands share. */
#pragma once

#include "analysis/analysis.h"
#include "cli/command.h"

/* Opens `path`, or if that is NULL the newest trace in the current folder, and then says which.
 * Prints the error and returns NULL on failure. */
struct trace *trace_operand_open(const char *path);

/* Prints the misuse and returns false if the two options make no range. */
bool trace_operand_range(const struct invocation *invocation, int from_option, int to_option,
                         struct time_range *range);

/* Shows its progress. Prints the error and returns NULL on failure. */
struct analysis *trace_operand_analyse(struct trace *trace, struct time_range range);
