#include "cli/commands.h"

#include <string.h>

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def" // NOLINT(readability-duplicate-include)
#undef COMMAND
    NULL,
};

const struct command *commands_find(const char *name) {
    const struct command *const *command = commands;
    while (*command && strcmp(name, (*command)->name) != 0)
        command++;
    return *command;
}
