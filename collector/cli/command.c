#include "cli/command.h"

#include "base/buffer.h"
#include "capture/program.h"
#include "cli/message.h"
#include "cli/suggestion.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_LONG_OPTION = 256 };

const struct command_option command_help_option = {"help", 'h', .help = "show this help"};

int command_option_count(const struct command *command) {
    int count = 0;
    while (count < COMMAND_MAX_OPTIONS && command->options[count].name)
        count++;
    return count;
}

static void print_option(const struct command_option *option) {
    struct buffer form = {0};
    if (option->letter)
        buffer_format(&form, "-%c, --%s", option->letter, option->name);
    else
        buffer_format(&form, "    --%s", option->name);
    if (option->value)
        buffer_format(&form, option->value_is_optional ? "[=%s]" : " %s", option->value);
    printf("  %-26s %s\n", buffer_text(&form), option->help);
    buffer_free(&form);
}

static void print_help(const struct command *command) {
    printf("Usage: clprof %s%s%s%s\n%s.\n\n", command->name,
           command_option_count(command) ? " [OPTION...]" : "", *command->operands ? " " : "",
           command->operands, command->summary);
    for (int i = 0; i < command_option_count(command); i++)
        print_option(&command->options[i]);
    print_option(&command_help_option);
    printf("\nExample: %s\n", command->example);
}

int command_misuse(const struct invocation *invocation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message_print_list(format, arguments);
    va_end(arguments);
    fprintf(stderr, "Try 'clprof %s --help'.\n", invocation->command->name);
    return invocation->command->runs_a_program ? EXIT_CLPROF_FAILED : EXIT_MISUSE;
}

static int refuse_option(const struct invocation *invocation, const char *word) {
    struct suggestion suggestion = {.word = word + 2, .length = strcspn(word + 2, "=")};
    for (int i = 0; i < command_option_count(invocation->command); i++)
        suggestion_offer(&suggestion, invocation->command->options[i].name);
    suggestion_offer(&suggestion, "help");
    if (!suggestion.name)
        return command_misuse(invocation, "unknown option %s", word);
    return command_misuse(invocation, "unknown option %s; did you mean --%s?", word,
                          suggestion.name);
}

static int code_of(const struct command *command, int index) {
    return command->options[index].letter ? command->options[index].letter
                                          : FIRST_LONG_OPTION + index;
}

int command_main(const struct command *command, int argc, char **argv) {
    struct invocation invocation = {.command = command};
    struct option options[COMMAND_MAX_OPTIONS + 2] = {{"help", no_argument, NULL, 'h'}};
    char letters[COMMAND_MAX_OPTIONS * 2 + 4] = "+:h";
    int count = command_option_count(command);
    for (int i = 0, length = 3; i < count; i++) {
        const struct command_option *option = &command->options[i];
        int has_value = !option->value              ? no_argument
                        : option->value_is_optional ? optional_argument
                                                    : required_argument;
        options[i + 1] = (struct option){option->name, has_value, NULL, code_of(command, i)};
        if (option->letter)
            letters[length++] = option->letter;
        if (option->letter && option->value)
            letters[length++] = ':';
    }
    for (int code; (code = getopt_long(argc, argv, letters + !command->runs_a_program, options,
                                       NULL)) != -1;) {
        if (code == 'h') {
            print_help(command);
            return EXIT_SUCCESS;
        }
        if (code == ':')
            return command_misuse(&invocation, "%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt && strncmp(argv[optind - 1], "--", 2) != 0)
            return command_misuse(&invocation, "unknown option -%c", optopt);
        if (code == '?')
            return optopt ? command_misuse(&invocation, "%s takes no value", argv[optind - 1])
                          : refuse_option(&invocation, argv[optind - 1]);
        for (int i = 0; i < count; i++)
            if (code == code_of(command, i))
                invocation.values[i] = optarg ? optarg : "";
    }
    invocation.operands = argv + optind;
    invocation.operand_count = argc - optind;
    if (invocation.operand_count < command->min_operands)
        return command_misuse(&invocation, "%s needs %s", command->name, command->operands);
    if (invocation.operand_count > command->max_operands)
        return command_misuse(&invocation, "unexpected argument '%s'",
                              invocation.operands[command->max_operands]);
    return command->run(&invocation);
}
