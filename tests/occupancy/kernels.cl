/* Kernels with different needs. Each takes a buffer, and `staged` a __local argument too. */

kernel void plain(global float *data) {
    data[get_global_id(0)] *= 2;
}

kernel void tiled(global float *data) {
    local float tile[4096];
    size_t i = get_local_id(0);
    tile[i * 16] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = tile[(int)data[i + 1] & 4095];
}

kernel void staged(global float *data, local float *stage) {
    size_t i = get_local_id(0);
    stage[i] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[i] = stage[i ^ 1];
}

#ifdef LIVE
/* Keeps LIVE values in registers across a loop. */
kernel void heavy(global float *data) {
    size_t i = get_global_id(0);
    float values[LIVE];
#pragma unroll
    for (int j = 0; j < LIVE; j++)
        values[j] = data[i + j];
#pragma unroll 1
    for (int round = 0; round < 2 + ((int)data[0] & 1); round++) {
#pragma unroll
        for (int j = 0; j < LIVE; j++)
            values[j] = values[j] * values[(j + 7) % LIVE] + 1;
    }
#pragma unroll
    for (int j = 0; j < LIVE; j++)
        data[i + j * 3] = values[j];
}
#endif
