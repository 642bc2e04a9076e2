/* Usage: fuzz_NAME [SEED...]
 * Stands in for libFuzzer where there is none. It runs the target on each seed and on seeded random
 * changes to them, or with no seeds on random bytes. */
#include "base/alloc.h"
#include "fuzz/fuzz.h"
#include "unit/file.h"

#include <stdlib.h>

enum { RUNS = 4000, MAX_CHANGES = 8, RANDOM_BYTES = 512 };

static void change(uint8_t *bytes, size_t size, uint64_t *seed) {
    static const uint32_t edges[] = {0, 1, 8, 0x7f, 0xff, 0xffff, INT32_MAX, UINT32_MAX};
    size_t at = (size_t)random_below(seed, (int64_t)size);
    size_t from = (size_t)random_below(seed, (int64_t)size);
    size_t room = size - (at > from ? at : from);
    switch (random_below(seed, 3)) {
    case 0:
        bytes[at] = (uint8_t)random_next(seed);
        break;
    case 1:
        if (size - at >= sizeof *edges)
            memcpy(bytes + at / 4 * 4, &edges[random_below(seed, COUNT_OF(edges))], sizeof *edges);
        break;
    default:
        memmove(bytes + at, bytes + from, room < 32 ? room : 32);
    }
}

static void run_changed(const struct buffer *original, int runs, uint64_t *seed) {
    LLVMFuzzerTestOneInput((const uint8_t *)original->data, original->size);
    for (int run = 0; run < runs && original->size > 0; run++) {
        size_t size = run % 8 ? original->size : 1 + random_next(seed) % original->size;
        /* Of the exact size, so that a sanitizer sees a read past the end. */
        uint8_t *bytes = memcpy(alloc_resize(NULL, size, 1), original->data, size);
        for (int64_t left = random_below(seed, MAX_CHANGES); left >= 0; left--)
            change(bytes, size, seed);
        LLVMFuzzerTestOneInput(bytes, size);
        free(bytes);
    }
}

int main(int argc, char **argv) {
    uint64_t seed = 1;
    for (int i = 1; i < argc; i++) {
        struct buffer original = file_contents(argv[i]);
        run_changed(&original, RUNS / (argc - 1), &seed);
        buffer_free(&original);
    }
    struct buffer noise = {0};
    while (noise.size < RANDOM_BYTES)
        buffer_append_byte(&noise, (uint8_t)random_next(&seed));
    run_changed(&noise, argc > 1 ? RUNS / 20 : RUNS, &seed);
    buffer_free(&noise);
    return EXIT_SUCCESS;
}
