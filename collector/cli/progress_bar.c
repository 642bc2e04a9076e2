#include "cli/progress_bar.h"

#include "base/monotonic.h"
#include "cli/interruption.h"

#include <stdio.h>
#include <unistd.h>

enum { FIRST_DRAW_NS = 300000000, REDRAW_NS = 100000000 };

struct progress_bar progress_bar_start(const char *label) {
    return (struct progress_bar){label, monotonic_ns() + FIRST_DRAW_NS, isatty(STDERR_FILENO),
                                 false};
}

bool progress_bar_update(void *context, double fraction) {
    static const char full[] = "##############################";
    const int width = sizeof full - 1;
    struct progress_bar *bar = context;
    if (!bar->is_enabled || monotonic_ns() < bar->next_draw_ns)
        return true;
    bar->next_draw_ns = monotonic_ns() + REDRAW_NS;
    bar->is_shown = true;
    int percent = fraction > 1 ? 100 : fraction > 0 ? (int)(fraction * 100) : 0;
    fprintf(stderr, "\r%s [%-*.*s] %3d%%\033[K", bar->label, width, percent * width / 100, full,
            percent);
    return true;
}

bool progress_bar_update_unless_interrupted(void *bar, double fraction) {
    return !interruption_is_pending() && progress_bar_update(bar, fraction);
}

void progress_bar_clear(struct progress_bar *bar) {
    if (bar->is_shown)
        fputs("\r\033[K", stderr);
    bar->is_shown = false;
}
