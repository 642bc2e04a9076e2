#include "base/alloc.h"
#include "cli/command.h"
#include "cli/message.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COMMAND(name) extern const struct command name##_command;
#include "cli/commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "cli/commands.def" // NOLINT(readability-duplicate-include)
#undef COMMAND
    NULL,
};

static void print_help(FILE *out) {
    fputs("Usage: clprof COMMAND [OPTION...]\nAn OpenCL profiler.\n\n", out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\nStart with 'clprof run ./app'. 'clprof COMMAND --help' lists a command's options.\n",
          out);
}

/* Insertions, deletions and replacements that turn a word into a command's name. */
static size_t edit_distance(const char *word, const char *name) {
    size_t row[32], length = strnlen(name, COUNT_OF(row) - 1);
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *word; word++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (*word != name[j - 1]);
            size_t other = (row[j] < row[j - 1] ? row[j] : row[j - 1]) + 1;
            diagonal = row[j];
            row[j] = replace < other ? replace : other;
        }
    }
    return row[length];
}

static int refuse(const char *word) {
    const char *nearest = NULL;
    size_t least = 3;
    for (const struct command *const *command = commands; *command; command++) {
        size_t distance = edit_distance(word, (*command)->name);
        if (distance < least) {
            least = distance;
            nearest = (*command)->name;
        }
    }
    if (strchr(word, '/'))
        message_print("unknown command '%s'; to profile it, type 'clprof run %s'", word, word);
    else if (nearest)
        message_print("unknown command '%s'; did you mean '%s'?", word, nearest);
    else
        message_print("unknown command '%s'; 'clprof --help' lists the commands", word);
    return EXIT_MISUSE;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_MISUSE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (!strcmp(argv[1], "--version")) {
        puts("clprof " CLPROF_VERSION);
        return EXIT_SUCCESS;
    }
    for (const struct command *const *command = commands; *command; command++)
        if (!strcmp(argv[1], (*command)->name))
            return command_main(*command, argc - 1, argv + 1);
    return refuse(argv[1]);
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_SUCCESS) {
        message_print("cannot write to standard output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
