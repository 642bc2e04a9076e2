/* The data is `a` lines of `b` words, linked into one ring in an order that no prefetcher guesses.
 * A line holds the index of the next one's first word, and its own position in the ring. */

/* A permutation of 0..a-1: it scrambles the bits, and does so again while the result is too large. */
uint line_at(uint position, uint a) {
    uint bits = 32 - clz(a - 1), mask = (1u << bits) - 1, shift = (bits + 1) / 2;
    do {
        position = (position * 0x9e3779b1u + 1) & mask;
        position = ((position ^ position >> shift) * 0x85ebca6bu) & mask;
        position ^= position >> shift;
    } while (position >= a);
    return position;
}

PROBE(link_ring, global uint) {
    for (uint position = get_global_id(0); position < a; position += get_global_size(0)) {
        global uint *line = data + line_at(position, a) * b;
        line[0] = line_at(position + 1 < a ? position + 1 : 0, a) * b;
        line[1] = position;
    }
    CHECK(0);
}

/* One group leaves the caches as a whole turn of the ring would, but with many loads in flight. */
PROBE(warm_ring, global uint) {
    uint misplaced = 0;
    for (uint position = get_global_id(0); position < a; position += get_global_size(0))
        misplaced |= data[line_at(position, a) * b + 1] ^ position;
    CHECK(misplaced);
}

/* One work-item makes 8 loads a round, each of which needs the one before. It goes on from where
 * the last launch stopped, whose position is `expected` less those loads. */
PROBE(follow_ring, global uint) {
    uint at = line_at((expected + a - rounds * 8 % a) % a, a) * b;
    for (uint round = 0; round < rounds; round++) {
        TIMES_4(at = data[at]; at = data[at];)
    }
    CHECK(data[at + 1]);
}
