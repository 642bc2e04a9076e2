/* What a shell can offer for an option's value or a command's operands. */
#pragma once

#include "cli/command.h"

bool words_are_files(const struct command_option *option);
bool words_are_listed(const struct command_option *option);

/* Prints the listed values, if any. They are plain words that need no quoting. */
void words_print(const struct command_option *option, const char *separator);

/* "program", "traces" or "none". */
const char *words_of_operands(const struct command *command);
