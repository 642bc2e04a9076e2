#include "cli/manual/parts.h"
#include "cli/manual/words.h"

#include <stdio.h>

static void print_description(const char *text) {
    fputs(" -d '", stdout);
    for (; *text; text++)
        printf("%s%c", *text == '\'' || *text == '\\' ? "\\" : "", *text);
    puts("'");
}

static void print_option(const struct command *command, const struct command_option *option) {
    printf("complete -c clprof -n '__clprof_takes_options %s' -l %s", command->name, option->name);
    if (option->letter)
        printf(" -s %c", option->letter);
    if (option->value && !option->value_is_optional)
        fputs(words_are_files(option) ? " -rF" : " -x", stdout);
    if (words_are_listed(option)) {
        fputs(" -a '", stdout);
        words_print(option, " ");
        putchar('\'');
    }
    print_description(option->help);
}

/* The options as argparse takes them, so that the completion can tell where the program starts. */
static void print_specification(const struct command *command) {
    printf("set -g __clprof_options_%s h/help", command->name);
    for (int i = 0; i < command_option_count(command); i++) {
        const struct command_option *option = &command->options[i];
        fputs(" '", stdout);
        if (option->letter)
            printf("%c/", option->letter);
        printf("%s%s'", option->name, !option->value ? "" : option->value_is_optional ? "=?" : "=");
    }
    putchar('\n');
}

static void print_command(const struct command *command) {
    printf("\ncomplete -c clprof -n __clprof_takes_command -a %s", command->name);
    print_description(command->summary);
    if (command->runs_a_program)
        print_specification(command);
    if (command->max_operands > 0)
        printf("complete -c clprof -n '__clprof_is %s' -ka '(__clprof_%s)'\n", command->name,
               words_of_operands(command));
    for (int i = 0; i < command_option_count(command); i++)
        print_option(command, &command->options[i]);
    print_option(command, &command_help_option);
}

void fish_print_tables(void) {
    for (const struct command *const *command = commands; *command; command++)
        print_command(*command);
}
