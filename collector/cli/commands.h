/* The list of subcommands, from commands.def. */
#pragma once

#include "cli/command.h"

/* In the order of the help, ending with NULL. */
extern const struct command *const commands[];

const struct command *commands_find(const char *name); /* or NULL */
