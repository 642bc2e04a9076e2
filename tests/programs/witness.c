#include "witness.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static bool is_muted;

int64_t witness_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

__attribute__((format(printf, 1, 2))) static void write_line(const char *format, ...) {
    int saved_errno = errno;
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    witness_require(length < (int)sizeof line && write(STDOUT_FILENO, line, length) == length,
                    "writing a line");
    errno = saved_errno;
}

cl_int witness_call(const char *function, cl_int result, int64_t before_ns) {
    if (is_muted)
        return result;
    int64_t after_ns = witness_now_ns();
    write_line("call %d %d %s %d %" PRId64 " %" PRId64 "\n", getpid(), gettid(), function, result,
               before_ns, after_ns);
    return result;
}

void witness_saw(const char *key, const char *format, ...) {
    char value[4000];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    for (char *c = value; *c; c++)
        if (*c == '\n')
            *c = ' ';
    write_line("saw %s %s\n", key, value);
}

void witness_mute(void) {
    is_muted = true;
}

void witness_fail(const char *what) {
    fprintf(stderr, "%s: %s failed\n", program_invocation_short_name, what);
    _exit(99);
}
