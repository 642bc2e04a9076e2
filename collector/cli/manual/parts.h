/* The generated parts of the man pages and completions. A template names one in a line such as
 * @man_options@. Each prints to standard output, and those of a command's page take the command. */
#pragma once

#include "cli/commands.h"

void man_print_title(const char *page);
void man_print_commands(void);
void man_print_head(const struct command *command); /* title, name and synopsis */
void man_print_options(const struct command *command);
void man_print_example(const struct command *command);

void bash_print_tables(void);
void zsh_print_tables(void);
void fish_print_tables(void);
