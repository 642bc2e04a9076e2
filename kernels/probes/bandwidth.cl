/* A round reads 8 vectors of the type WORDS. Each four words of the data add up to 1. */
DEFINE_SUM(words_sum, WORDS, uint)

/* The words differ, so that memory cannot compress them. Each work-item writes `rounds` fours. */
PROBE(fill_words, global uint4) {
    uint at = get_group_id(0) * get_local_size(0) * rounds + get_local_id(0);
    for (uint round = 0; round < rounds; round++, at += get_local_size(0)) {
        uint x = at * 0x9e3779b1u, y = (x ^ x >> 15) * 0x85ebca6bu;
        data[at] = (uint4)(x, y, x ^ y, 1 - x - y - (x ^ y));
    }
    CHECK(a);
}

/* Each group reads a stretch of its own, and neighbouring work-items read neighbouring vectors. */
PROBE(read_global, global const WORDS) {
    uint size = get_local_size(0);
    data += get_group_id(0) * size * rounds * 8 + get_local_id(0);
    WORDS sum = 0;
    for (uint round = 0; round < rounds; round++, data += size * 8) {
#define READ(i) sum += data[i * size];
        EACH_OF_8(READ)
#undef READ
    }
    CHECK(words_sum(sum));
}

/* All work-items read the same vector, as constant memory is meant to be used. The place moves by
 * `a` within the mask `b`, so no load can be taken out of the loop. */
PROBE(read_constant, constant WORDS) {
    WORDS sum = 0;
    for (uint round = 0, at = 0; round < rounds; round++, at = (at + a) & b) {
#define READ(i) sum += data[at + i];
        EACH_OF_8(READ)
#undef READ
    }
    CHECK(words_sum(sum));
}

/* Likewise, but each work-item reads its own vector. There are up to 256 of them, and `b` < 32. */
PROBE(read_local, global const WORDS) {
    local WORDS table[512];
    for (uint i = get_local_id(0); i < 512; i += get_local_size(0))
        table[i] = data[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    local const WORDS *own = table + get_local_id(0);
    WORDS sum = 0;
    for (uint round = 0, at = 0; round < rounds; round++, at = (at + a) & b) {
#define READ(i) sum += own[at + i * 32];
        EACH_OF_8(READ)
#undef READ
    }
    CHECK(words_sum(sum));
}
