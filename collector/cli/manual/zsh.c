#include "cli/manual/parts.h"
#include "cli/manual/words.h"

#include <stdio.h>
#include <string.h>

/* For the inside of single quotes, and of a specification for _arguments. */
static void print_text(const char *text, const char *special) {
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", stdout);
        else
            printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_option(const struct command_option *option) {
    const char *equals = !option->value ? "" : option->value_is_optional ? "=-" : "=";
    if (option->letter)
        printf("        '(-%c --%s)'{-%c%s,--%s%s}'[", option->letter, option->name, option->letter,
               option->value ? "+" : "", option->name, equals);
    else
        printf("        '--%s%s[", option->name, equals);
    print_text(option->help, "\\[]");
    putchar(']');
    if (option->value)
        printf("%s:%s:", option->value_is_optional ? ":" : "", option->value);
    if (words_are_listed(option)) {
        putchar('(');
        words_print(option, " ");
        putchar(')');
    }
    puts(words_are_files(option) ? "_files'" : "'");
}

void zsh_print_tables(void) {
    puts("subcommands=(");
    for (const struct command *const *command = commands; *command; command++) {
        printf("    '%s:", (*command)->name);
        print_text((*command)->summary, "\\");
        puts("'");
    }
    puts(")\ncase $line[1] in");
    for (const struct command *const *command = commands; *command; command++) {
        printf("%s)\n    operands=%s specifications=(\n", (*command)->name,
               words_of_operands(*command));
        for (int i = 0; i < command_option_count(*command); i++)
            print_option(&(*command)->options[i]);
        print_option(&command_help_option);
        puts("    ) ;;");
    }
    puts("esac");
}
