#include "timeline/viewport.h"

#include <math.h>

static double shortest_ns(struct viewport viewport) {
    return fmax(20, fabs(viewport.to_ns) * 0x1p-44);
}

struct viewport viewport_clamp(struct viewport viewport, struct time_range run) {
    double length = fmin(viewport_length(viewport), (double)(run.to_ns - run.from_ns));
    length = fmax(length, shortest_ns(viewport_of(run)));
    double from_ns = viewport_time(viewport, 0.5) - length / 2;
    from_ns = fmax(fmin(from_ns, (double)run.to_ns - length), (double)run.from_ns);
    return (struct viewport){from_ns, from_ns + length};
}

struct viewport viewport_zoom(struct viewport viewport, double factor, double share) {
    double length = fmax(viewport_length(viewport) / factor, shortest_ns(viewport));
    double from_ns = viewport_time(viewport, share) - length * share;
    return (struct viewport){from_ns, from_ns + length};
}

struct viewport viewport_pan(struct viewport viewport, double share) {
    return (struct viewport){viewport_time(viewport, share), viewport_time(viewport, 1 + share)};
}

struct viewport viewport_around(struct time_range range, double share) {
    struct viewport viewport = viewport_of(range);
    return viewport_zoom(viewport, share, 0.5);
}

double round_step(double least) {
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}
