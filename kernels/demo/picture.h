/* The demo's input, and the answer that the device must give for it, worked out on the host. */
#pragma once

#include <stdint.h>

enum {
    WIDTH = 1280,
    HEIGHT = 720,
    PIXELS = WIDTH * HEIGHT,
    MAX_RADIUS = 7, /* of the neighbourhood that denoising averages */
    NOISE = 24,     /* neighbours that differ by more are left out of that average */
    BINS = 256,
};

struct picture {
    uint8_t rgba[PIXELS][4];
};

struct answer {
    uint8_t edges[PIXELS];
    uint32_t histogram[BINS];
};

/* Noisy rings, in a place that depends on `scene`. */
void picture_draw(struct picture *picture, int scene);

/* Not reentrant. */
void picture_find_edges(const struct picture *picture, int radius, struct answer *answer);
