#include "picture.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MARGIN = MAX_RADIUS };

/* A grey picture whose outermost pixels repeat into a margin. */
struct plane {
    uint8_t rows[HEIGHT + 2 * MARGIN][WIDTH + 2 * MARGIN];
};

void picture_draw(struct picture *picture, int scene) {
    uint32_t seed = (uint32_t)scene + 1;
    for (int i = 0; i < PIXELS; i++) {
        int x = i % WIDTH - 300 * (scene + 1), y = i / WIDTH - HEIGHT / 2;
        int ring = (x * x + y * y) / 9000;
        seed = seed * 1664525 + 1013904223;
        for (int channel = 0; channel < 4; channel++)
            picture->rgba[i][channel] = (uint8_t)(ring % (channel + 2) * 56 + (int)(seed >> 27));
    }
}

static void fill_margin(struct plane *plane) {
    for (int y = MARGIN; y < MARGIN + HEIGHT; y++) {
        memset(plane->rows[y], plane->rows[y][MARGIN], MARGIN);
        memset(plane->rows[y] + MARGIN + WIDTH, plane->rows[y][MARGIN + WIDTH - 1], MARGIN);
    }
    for (int y = 0; y < MARGIN; y++) {
        memcpy(plane->rows[y], plane->rows[MARGIN], sizeof plane->rows[y]);
        memcpy(plane->rows[MARGIN + HEIGHT + y], plane->rows[MARGIN + HEIGHT - 1],
               sizeof plane->rows[y]);
    }
}

static void to_grey(const struct picture *picture, struct plane *grey) {
    for (int i = 0; i < PIXELS; i++) {
        const uint8_t *pixel = picture->rgba[i];
        grey->rows[MARGIN + i / WIDTH][MARGIN + i % WIDTH] =
            (uint8_t)((77 * pixel[0] + 150 * pixel[1] + 29 * pixel[2]) >> 8);
    }
    fill_margin(grey);
}

/* A whole row at a time, which compilers turn into vector code. */
static void denoise(const struct plane *grey, int radius, struct plane *smooth) {
    for (int y = MARGIN; y < MARGIN + HEIGHT; y++) {
        const uint8_t *centres = grey->rows[y] + MARGIN;
        uint16_t sums[WIDTH] = {0}, counts[WIDTH] = {0};
        for (int row = y - radius; row <= y + radius; row++) {
            for (int shift = MARGIN - radius; shift <= MARGIN + radius; shift++) {
                const uint8_t *values = grey->rows[row] + shift;
                for (int x = 0; x < WIDTH; x++) {
                    int is_alike = abs(values[x] - centres[x]) <= NOISE;
                    sums[x] += is_alike * values[x];
                    counts[x] += is_alike;
                }
            }
        }
        for (int x = 0; x < WIDTH; x++) {
            assert(counts[x] > 0); /* a pixel is like itself */
            smooth->rows[y][MARGIN + x] = (uint8_t)(sums[x] / counts[x]);
        }
    }
    fill_margin(smooth);
}

static uint8_t sobel(const struct plane *smooth, int x, int y) {
    int across = 0, down = 0;
    for (int i = -1; i <= 1; i++) {
        int weight = i == 0 ? 2 : 1;
        across += weight * (smooth->rows[y + i][x + 1] - smooth->rows[y + i][x - 1]);
        down += weight * (smooth->rows[y + 1][x + i] - smooth->rows[y - 1][x + i]);
    }
    return (uint8_t)((abs(across) + abs(down)) / 8);
}

void picture_find_edges(const struct picture *picture, int radius, struct answer *answer) {
    static struct plane grey, smooth;
    to_grey(picture, &grey);
    denoise(&grey, radius, &smooth);
    memset(answer->histogram, 0, sizeof answer->histogram);
    for (int i = 0; i < PIXELS; i++) {
        answer->edges[i] = sobel(&smooth, MARGIN + i % WIDTH, MARGIN + i / WIDTH);
        answer->histogram[answer->edges[i]]++;
    }
}
