/* Kernels whose effect on each hardware counter can be told beforehand. All take the same arguments,
 * and store a result only under a condition that never holds, which the compiler cannot know. */
#define KERNEL(name) kernel void name(global uint4 *data, uint count, uint rounds)
#define KEEP(sum) if ((sum).x + (sum).y + (sum).z + (sum).w == 0x12345678) data[0] = (sum)

KERNEL(stream_read) {
    uint4 sum = 0;
    for (uint round = 0; round < rounds; round++)
        for (uint i = get_global_id(0); i < count; i += get_global_size(0))
            sum = sum * 3 + data[i];
    KEEP(sum);
}

KERNEL(stream_write) {
    for (uint round = 0; round < rounds; round++)
        for (uint i = get_global_id(0); i < count; i += get_global_size(0))
            data[i] = (uint4)(i * 2654435761u, i * 40503u, ~i * 97u, round);
}

/* Each group walks over a small array again and again, in an order of its own. */
void reread(global uint4 *data, uint count, uint rounds) {
    uint4 sum = 0;
    uint at = get_global_id(0), step = (get_group_id(0) * 2 + 1) * 256;
    for (uint round = 0; round < rounds; round++, at += step)
        sum += data[at & (count - 1)];
    KEEP(sum);
}

KERNEL(l2_resident) { reread(data, count, rounds); }
KERNEL(l1_resident) { reread(data, count, rounds); }

/* The 32 work-items of a warp read words that lie `stride` apart. */
void stride_through(volatile local uint *words, uint stride, global uint4 *data, uint rounds) {
    for (uint i = get_local_id(0); i < 2048; i += get_local_size(0))
        words[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint4 sum = 0;
    for (uint round = 0; round < rounds; round++)
        sum.x += words[get_local_id(0) % 32 * stride + round % 512];
    KEEP(sum);
}

#define STRIDE(n) KERNEL(stride_##n) { local uint words[2048]; stride_through(words, n, data, rounds); }
STRIDE(2)
STRIDE(32)
STRIDE(33)

void compute(global uint4 *data, uint seed, uint rounds) {
    uint4 sum = seed;
    for (uint round = 0; round < rounds; round++)
        sum.x = sum.x * sum.x + round;
    KEEP(sum);
}

KERNEL(high_occupancy) { compute(data, get_global_id(0), rounds); }
KERNEL(few_groups) { compute(data, get_global_id(0), rounds); }
KERNEL(brief) { compute(data, get_global_id(0), rounds); }

/* Its local memory lets only a few small groups share a compute unit. */
KERNEL(low_occupancy) {
    volatile local uint words[11000];
    words[get_local_id(0)] = get_global_id(0);
    compute(data, words[get_local_id(0)], rounds);
}
