/* A progress bar on standard error. It shows only on a terminal, and only for work that lasts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress_bar {
    const char *label;
    int64_t next_draw_ns;
    bool is_enabled, is_shown;
};

struct progress_bar progress_bar_start(const char *label);

/* Fits `struct progress`, with the bar as its context. Never cancels. */
bool progress_bar_update(void *bar, double fraction);

/* Likewise, but cancels once cli/interruption.h has noted a signal. */
bool progress_bar_update_unless_interrupted(void *bar, double fraction);

/* Erases the bar. A later update draws it again. */
void progress_bar_clear(struct progress_bar *bar);
