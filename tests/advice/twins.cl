/* Each work-item takes `rounds` steps for each of its share of the first `count` values. */
kernel void churn(global float *data, int count, int rounds) {
    for (int i = get_global_id(0); i < count; i += get_global_size(0)) {
        float value = data[i];
        for (int round = 0; round < rounds; round++)
            value = value * 0.999f + 0.5f;
        data[i] = value;
    }
}

/* Waits on memory, and needs only a little of the local memory that it is given. */
kernel void gather(global float *data, int count, int rounds, local float *scratch) {
    uint at = get_global_id(0);
    float sum = 0;
    for (int round = 0; round < rounds; round++) {
        float value = data[(at + round * 4096) % (count / 2)];
        at += value > 1e30f;
        sum += value;
    }
    scratch[get_local_id(0)] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    data[count / 2 + get_global_id(0)] = scratch[get_local_size(0) - 1 - get_local_id(0)];
}

#ifdef LIVE
/* Keeps LIVE values at once. */
kernel void juggle(global float *data, int count, int rounds) {
    float values[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        values[i] = data[(get_global_id(0) + i) % count];
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            values[i] = values[i] * 0.5f + values[(i + 7) % LIVE] * 0.25f;
    }
    float sum = 0;
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        sum += values[i];
    data[get_global_id(0)] = sum;
}
#endif
