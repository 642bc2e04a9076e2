/* Edge detection in four steps. All arithmetic is on integers, so the host can check it exactly.
 * The sizes in capitals come from the build options in main.c. */

__kernel void to_grey(__global const uchar4 *colour, __global uchar *grey) {
    size_t i = get_global_id(0);
    uchar4 pixel = colour[i];
    grey[i] = (77 * pixel.x + 150 * pixel.y + 29 * pixel.z) >> 8;
}

int pixel_at(__global const uchar *picture, int x, int y) {
    return picture[clamp(y, 0, HEIGHT - 1) * WIDTH + clamp(x, 0, WIDTH - 1)];
}

/* Averages each pixel with those neighbours that are about as bright, which keeps edges sharp. */
__kernel __attribute__((reqd_work_group_size(TILE_WIDTH, TILE_HEIGHT, 1)))
void denoise(__global const uchar *grey, __global uchar *smooth) {
    __local int tile[TILE_HEIGHT + 2 * RADIUS][TILE_WIDTH + 2 * RADIUS];
    int x = get_local_id(0), y = get_local_id(1);
    int left = (int)get_group_id(0) * TILE_WIDTH - RADIUS;
    int top = (int)get_group_id(1) * TILE_HEIGHT - RADIUS;
    for (int row = y; row < TILE_HEIGHT + 2 * RADIUS; row += TILE_HEIGHT)
        for (int column = x; column < TILE_WIDTH + 2 * RADIUS; column += TILE_WIDTH)
            tile[row][column] = pixel_at(grey, left + column, top + row);
    barrier(CLK_LOCAL_MEM_FENCE);

    int centre = tile[y + RADIUS][x + RADIUS], sum = 0, count = 0;
#pragma unroll
    for (int row = 0; row <= 2 * RADIUS; row++) {
#pragma unroll
        for (int column = 0; column <= 2 * RADIUS; column++) {
            int value = tile[y + row][x + column];
            int is_alike = (uint)(value - centre + NOISE) <= 2 * NOISE;
            sum += is_alike * value;
            count += is_alike;
        }
    }
    smooth[get_global_id(1) * WIDTH + get_global_id(0)] = sum / count;
}

__kernel void sobel(__global const uchar *smooth, __global uchar *edges) {
    int x = get_global_id(0), y = get_global_id(1), across = 0, down = 0;
#pragma unroll
    for (int i = -1; i <= 1; i++) {
        int weight = i == 0 ? 2 : 1;
        across += weight * (pixel_at(smooth, x + 1, y + i) - pixel_at(smooth, x - 1, y + i));
        down += weight * (pixel_at(smooth, x + i, y + 1) - pixel_at(smooth, x + i, y - 1));
    }
    edges[y * WIDTH + x] = (abs(across) + abs(down)) / 8;
}

/* Each group counts into local memory, then adds its counts to the result. */
__kernel void histogram(__global const uchar *edges, __global uint *bins, __local uint *own) {
    for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        own[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < WIDTH * HEIGHT; i += get_global_size(0))
        atomic_inc(&own[edges[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t bin = get_local_id(0); bin < BINS; bin += get_local_size(0))
        if (own[bin])
            atomic_add(&bins[bin], own[bin]);
}
