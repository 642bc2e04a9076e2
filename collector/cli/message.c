#include "cli/message.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void message_print(const char *format, ...) {
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct buffer line = {0};
    text_append_printable(&line, text, strlen(text), false);
    fprintf(stderr, "clprof: %s\n", buffer_text(&line));
    buffer_free(&line);
}

int message_fail(const struct error *error) {
    message_print("%s", error->message);
    return EXIT_FAILURE;
}
