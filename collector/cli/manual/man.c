#include "cli/manual/parts.h"

#include <ctype.h>
#include <stdio.h>

/* Plain - and ' would be typeset as characters that a shell does not take. */
static void print_text(const char *text) {
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\'')
            fputs("\\(aq", stdout);
        else if (*text == '\\')
            fputs("\\e", stdout);
        else
            putchar(*text);
}

/* The \& keeps a leading full stop from being read as a request. */
static void print_line(const char *text) {
    fputs("\\&", stdout);
    print_text(text);
    putchar('\n');
}

static void print_in_font(char font, const char *prefix, const char *text) {
    printf("\\f%c%s", font, prefix);
    print_text(text);
    fputs("\\fR", stdout);
}

static void print_title(const char *prefix, const char *name) {
    printf(".TH %s", prefix);
    for (; *name; name++)
        putchar(toupper((unsigned char)*name));
    puts(" 1 \"\" \"clprof " CLPROF_VERSION "\" \"clprof manual\"\n.nh\n.ad l");
}

void man_print_title(const char *page) {
    print_title("", page);
}

void man_print_commands(void) {
    for (const struct command *const *command = commands; *command; command++) {
        printf(".TP\n.BR clprof\\-%s (1)\n", (*command)->name);
        print_line((*command)->summary);
    }
}

void man_print_head(const struct command *command) {
    print_title("CLPROF-", command->name);
    printf(".SH NAME\nclprof\\-%s \\- %c", command->name,
           tolower((unsigned char)*command->summary));
    print_text(command->summary + 1);
    printf("\n.SH SYNOPSIS\n.B clprof %s\n", command->name);
    if (command_option_count(command) > 0)
        puts("[OPTION...]");
    if (*command->operands)
        print_line(command->operands);
}

static void print_option(const struct command_option *option) {
    puts(".TP");
    if (option->letter)
        printf("\\fB\\-%c\\fR, ", option->letter);
    print_in_font('B', "\\-\\-", option->name);
    if (option->value) {
        fputs(option->value_is_optional ? "[=" : " ", stdout);
        print_in_font('I', "", option->value);
        fputs(option->value_is_optional ? "]" : "", stdout);
    }
    putchar('\n');
    print_line(option->help);
    if (option->choice) {
        puts(".IP\nAll values:");
        for (size_t i = 0; option->choice(i); i++) {
            print_text(option->choice(i));
            puts(option->choice(i + 1) ? "," : ".");
        }
    }
}

void man_print_options(const struct command *command) {
    puts(".SH OPTIONS");
    for (int i = 0; i < command_option_count(command); i++)
        print_option(&command->options[i]);
    print_option(&command_help_option);
}

void man_print_example(const struct command *command) {
    puts(".SH EXAMPLES\n.nf");
    print_line(command->example);
    puts(".fi");
}
