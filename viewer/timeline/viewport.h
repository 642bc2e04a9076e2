/* A stretch of time, as it is laid across the screen. A double holds every nanosecond of a run of a
 * hundred days. */
#pragma once

#include "store/scan.h"

struct viewport {
    double from_ns, to_ns;
};

static inline double viewport_length(struct viewport viewport) {
    return viewport.to_ns - viewport.from_ns;
}

/* `share` runs from 0 at the left edge to 1 at the right. */
static inline double viewport_time(struct viewport viewport, double share) {
    return viewport.from_ns + viewport_length(viewport) * share;
}

static inline double viewport_share(struct viewport viewport, double time_ns) {
    return (time_ns - viewport.from_ns) / viewport_length(viewport);
}

static inline struct viewport viewport_of(struct time_range range) {
    return (struct viewport){(double)range.from_ns, (double)range.to_ns};
}

/* The nearest that lies within the run and is not absurdly short. */
struct viewport viewport_clamp(struct viewport viewport, struct time_range run);

/* A `factor` above 1 zooms in. The time at `share` stays where it is. */
struct viewport viewport_zoom(struct viewport viewport, double factor, double share);

struct viewport viewport_pan(struct viewport viewport, double share);

/* The range in the middle, taking up `share` of the width. */
struct viewport viewport_around(struct time_range range, double share);

/* The least of 1, 2 or 5 times a power of ten that is at least `least`. */
double round_step(double least);
