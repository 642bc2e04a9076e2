#include "cli/manual/parts.h"
#include "cli/manual/words.h"

#include <stdio.h>

static void print_command(const struct command *command) {
    printf("    %s) operands=%s options='", command->name, words_of_operands(command));
    for (int i = 0; i < command_option_count(command); i++)
        printf("--%s ", command->options[i].name);
    puts("--help' ;;");
}

static void print_value(const struct command *command, const struct command_option *option) {
    printf("    '%s --%s='", command->name, option->name);
    if (!option->value_is_optional)
        printf(" | '%s --%s'", command->name, option->name);
    if (option->letter)
        printf(" | '%s -%c'", command->name, option->letter);
    printf(") values='%s", words_are_files(option) ? "FILE" : "");
    words_print(option, " ");
    puts("' ;;");
}

void bash_print_tables(void) {
    fputs("_clprof_commands='", stdout);
    for (const struct command *const *command = commands; *command; command++)
        printf("%s%s", command == commands ? "" : " ", (*command)->name);
    puts("'\n\n_clprof_command() {\n    case $1 in");
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
    puts("    *) return 1 ;;\n    esac\n}\n\n_clprof_takes_value() {\n    case \"$1 $2\" in");
    for (const struct command *const *command = commands; *command; command++)
        for (int i = 0; i < command_option_count(*command); i++)
            if ((*command)->options[i].value)
                print_value(*command, &(*command)->options[i]);
    puts("    *) return 1 ;;\n    esac\n}");
}
