/* Each of 32 neighbouring work-items reads one byte, 16 times a round: `a` bytes after its
 * neighbour's, and `b` more if it is odd. Every byte is 1. */
PROBE(read_banks, global const uint) {
    enum { WORD_COUNT = 32 * 520 / 4 };
    local uint table[WORD_COUNT];
    for (uint i = get_local_id(0); i < WORD_COUNT; i += get_local_size(0))
        table[i] = 0x01010101;
    barrier(CLK_LOCAL_MEM_FENCE);
    uint lane = get_local_id(0) % 32, sum = 0;
    volatile local uchar *byte = (volatile local uchar *)table + lane * a + lane % 2 * b;
    for (uint round = 0; round < rounds; round++) {
        TIMES_4(TIMES_4(sum += *byte;))
    }
    CHECK(sum);
}
