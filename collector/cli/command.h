/* A subcommand, and the parsing of its options. Each is one file cmd_NAME.c, listed in main.c. */
#pragma once

#include <stdbool.h>

enum { EXIT_MISUSE = 2 };

struct command_option {
    const char *name;  /* without the dashes */
    char letter;       /* or 0 */
    const char *value; /* what the help calls its value, or NULL for a switch */
    const char *help;
    bool value_is_optional; /* then it must follow an equals sign */
};

enum { COMMAND_MAX_OPTIONS = 16 };

struct invocation {
    const struct command *command;
    /* By index into the command's options: NULL if absent, "" if given without a value. */
    const char *values[COMMAND_MAX_OPTIONS];
    char **operands; /* ends with NULL */
    int operand_count;
};

struct command {
    const char *name;
    const char *operands; /* for the help: "[TRACE]" */
    const char *summary;
    const char *example;
    struct command_option options[COMMAND_MAX_OPTIONS]; /* up to the first without a name */
    int min_operands, max_operands;
    /* The first operand ends the options, and misuse exits with 125 so that it cannot be taken for
     * the program's own status. */
    bool runs_a_program;
    int (*run)(const struct invocation *invocation); /* returns the exit status */
};

/* Parses the words after the command's name, which is argv[0], and runs it or prints its help. */
int command_main(const struct command *command, int argc, char **argv);

/* Prints the message and where to find help. Returns the exit status for misuse. */
int command_misuse(const struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
