/* What benchmarks share. Each is a program that gives up at its first failure. */
#pragma once

#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static struct error error;

static inline void require(bool ok) {
    if (ok)
        return;
    fprintf(stderr, "%s: %s\n", program_invocation_short_name, error.message);
    exit(EXIT_FAILURE);
}

static inline double cpu_seconds(const struct rusage *usage) {
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

/* True in a new process, which has its own peak of memory. The parent waits for it, and gets what
 * it used in `*usage` unless that is NULL. */
static inline bool in_child(struct rusage *usage) {
    fflush(stdout);
    pid_t child = fork();
    int status = 1;
    if (child != 0 && (wait4(child, &status, 0, usage) != child || status != 0))
        exit(EXIT_FAILURE);
    return child == 0;
}
