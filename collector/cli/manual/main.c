/* clprof-manual TEMPLATE PAGE, run by the build: prints a template from share/man or
 * share/completion with its generated parts filled in. PAGE is a name such as clprof-run. */
#include "base/alloc.h"
#include "cli/manual/parts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAGE_PREFIX "clprof-"

static const struct {
    const char *line;
    void (*print)(void);
    void (*print_command)(const struct command *command);
} parts[] = {
    {"@man_commands@\n", .print = man_print_commands},
    {"@man_head@\n", .print_command = man_print_head},
    {"@man_options@\n", .print_command = man_print_options},
    {"@man_example@\n", .print_command = man_print_example},
    {"@bash_tables@\n", .print = bash_print_tables},
    {"@zsh_tables@\n", .print = zsh_print_tables},
    {"@fish_tables@\n", .print = fish_print_tables},
};

static bool print_part(const char *line, const char *page) {
    if (strcmp(line, "@man_title@\n") == 0) {
        man_print_title(page);
        return true;
    }
    size_t prefix = strlen(PAGE_PREFIX);
    const struct command *command =
        strncmp(page, PAGE_PREFIX, prefix) == 0 ? commands_find(page + prefix) : NULL;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcmp(line, parts[i].line) != 0)
            continue;
        if (parts[i].print)
            parts[i].print();
        else if (command)
            parts[i].print_command(command);
        return parts[i].print || command;
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("Usage: clprof-manual TEMPLATE PAGE\n", stderr);
        return EXIT_MISUSE;
    }
    FILE *template = fopen(argv[1], "re");
    if (!template) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    bool ok = true;
    char *line = NULL;
    for (size_t capacity = 0; ok && getline(&line, &capacity, template) > 0;)
        if (line[0] != '@')
            fputs(line, stdout);
        else
            ok = print_part(line, argv[2]);
    if (!ok)
        fprintf(stderr, "%s: %s has no part %s", argv[1], argv[2], line);
    free(line);
    ok &= !ferror(template);
    fclose(template);
    return ok && fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
}
