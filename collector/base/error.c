#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_set(struct error *error, const char *format, ...) {
    /* Formatted apart, since an argument may be the message that is being replaced. */
    struct error next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof next.message, format, arguments);
    va_end(arguments);
    *error = next;
    return false;
}

bool error_set_errno(struct error *error, const char *format, ...) {
    char text[128];
    const char *cause = strerror_r(errno, text, sizeof text);
    char subject[sizeof error->message - sizeof text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(subject, sizeof subject, format, arguments);
    va_end(arguments);
    return error_set(error, "%s: %s", subject, cause);
}
