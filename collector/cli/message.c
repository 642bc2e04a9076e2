#include "cli/message.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void message_print_list(const char *format, va_list arguments) {
    struct buffer line = {0};
    text_format_printable(&line, format, arguments);
    fprintf(stderr, "clprof: %s\n", buffer_text(&line));
    buffer_free(&line);
}

void message_print(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    message_print_list(format, arguments);
    va_end(arguments);
}

int message_fail(const struct error *error) {
    message_print("%s", error->message);
    return EXIT_FAILURE;
}
