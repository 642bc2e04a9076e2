#include "unit/unit.h"

#include "intercept/capture/piece.h"
#include "replay/changed_parts.h"
#include "replay/tuning.h"

#include <math.h>
#include <stdlib.h>

static double noisy(unsigned *seed) {
    double number = rand_r(seed) / (double)RAND_MAX;
    return 1 + 3 * number * number * number;
}

static int count_verdicts(double true_speedup, size_t rounds, enum verdict verdict) {
    unsigned seed = 7;
    int count = 0;
    for (int race = 0; race < 2000; race++) {
        double ratios[301];
        for (size_t i = 0; i < rounds; i++)
            ratios[i] = true_speedup * noisy(&seed) / noisy(&seed);
        count += speedup_of(ratios, rounds, 0).verdict == verdict;
    }
    return count;
}

static void noise_alone_wins_one_race_in_a_thousand_at_most(void **state) {
    (void)state;
    for (size_t rounds = 11; rounds < 300; rounds *= 3)
        assert_in_range(count_verdicts(1, rounds, VERDICT_SAME), 1994, 2000);
    assert_in_range(count_verdicts(1.5, 301, VERDICT_FASTER), 1990, 2000);
    assert_in_range(count_verdicts(0.6, 301, VERDICT_SLOWER), 1990, 2000);
}

static enum match match_of(const char *type, const void *expected, const void *actual,
                           size_t size) {
    struct comparison comparison = {.type = element_type_named(type)};
    comparison_add(&comparison, expected, actual, size);
    return comparison.match;
}

static void elements_are_compared_by_their_type(void **state) {
    (void)state;
    const float base[4] = {1, 2, 3, 4};
    assert_int_equal(match_of("float*", base, (float[]){1, 2, 3, 4.0001F}, 16), MATCH_CLOSE);
    assert_int_equal(match_of("int*", base, (float[]){1, 2, 3, 4.0001F}, 16), MATCH_DIFFERS);
    assert_int_equal(match_of("float*", base, (float[]){1, 2, 3, 4.01F}, 16), MATCH_DIFFERS);
    assert_int_equal(match_of("float*", base, (float[]){1, NAN, 3, 4}, 16), MATCH_DIFFERS);
    assert_int_equal(match_of("float3*", base, (float[]){1, 2, 3, 9}, 16), MATCH_EXACT);
    assert_int_equal(match_of("half*", (uint16_t[]){0x3c00}, (uint16_t[]){0x3c01}, 2), MATCH_CLOSE);
}

static void pieces_cover_an_image_once_and_in_order(void **state) {
    (void)state;
    static const size_t shapes[][3] = {
        {5, 1, 1}, {3000000, 2, 2}, {1000, 3000, 3}, {100, 100, 500}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const size_t *whole = shapes[i];
        size_t done = 0;
        for (struct piece piece = piece_first(whole, 16); piece.size_bytes; piece_next(&piece)) {
            assert_int_equal(
                (piece.origin[2] * whole[1] + piece.origin[1]) * whole[0] + piece.origin[0], done);
            assert_in_range(piece.size_bytes, 1, PIECE_MOST_BYTES);
            done += piece.region[0] * piece.region[1] * piece.region[2];
        }
        assert_int_equal(done, whole[0] * whole[1] * whole[2]);
    }
}

/* Returns the bytes that it copied. */
static size_t restore_changes(struct piece piece, const char *input, char *data) {
    struct changed_parts parts;
    changed_parts_init(&parts, &piece);
    for (; piece.size_bytes; piece_next(&piece))
        changed_parts_add(&parts, &piece, input + piece.offset_bytes, data + piece.offset_bytes);
    size_t cursor = 0, copied = 0;
    for (struct piece box; changed_parts_next(&parts, &cursor, &box); copied += box.size_bytes) {
        const size_t *whole = box.whole, *origin = box.origin, *region = box.region;
        assert_int_equal(box.offset_bytes,
                         ((origin[2] * whole[1] + origin[1]) * whole[0] + origin[0]) *
                             box.pixel_bytes);
        assert_int_equal(box.size_bytes, region[0] * region[1] * region[2] * box.pixel_bytes);
        for (int i = 0; i < 3; i++)
            assert_true(origin[i] + region[i] <= whole[i]);
        memcpy(data + box.offset_bytes, input + box.offset_bytes, box.size_bytes);
    }
    return copied;
}

TEST(a_kernel_that_strays_from_its_first_runs_writes_is_restored_whole) {
    enum { SIZE = 1000003 };
    static char input[SIZE], data[SIZE];
    struct piece piece = piece_first((size_t[]){SIZE, 1, 1}, 1), box;
    struct changed_parts parts;
    changed_parts_init(&parts, &piece);
    data[0] = 1;
    changed_parts_add(&parts, &piece, input, data);
    const struct changed_parts first = parts;
    data[1] = 1;
    changed_parts_add(&parts, &piece, input, data);
    assert_false(changed_parts_widen(&parts, &first));
    data[SIZE / 2] = 1;
    changed_parts_add(&parts, &piece, input, data);
    assert_true(changed_parts_widen(&parts, &first));
    assert_true(changed_parts_next(&parts, &(size_t){0}, &box));
    assert_int_equal(box.size_bytes, SIZE);
}

TEST(a_restore_copies_every_change_and_little_else) {
    enum { CHANGES = 5, MOST_PART_BYTES = 128 << 10 };
    static const size_t shapes[][4] = {{1, 1, 1, 1},       {70000001, 1, 1, 1}, {65536, 1, 1, 1},
                                       {100003, 1, 1, 16}, {2999, 1501, 1, 4},  {101, 77, 333, 8},
                                       {5000, 1, 99, 4}};
    unsigned seed = 3;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        size_t size = shapes[i][0] * shapes[i][1] * shapes[i][2] * shapes[i][3];
        char *input = alloc_zeroed(size, 1), *data = alloc_zeroed(size, 1);
        struct piece piece = piece_first(shapes[i], shapes[i][3]);
        assert_int_equal(restore_changes(piece, input, data), 0);
        data[0] = data[size - 1] = 1;
        for (int change = 2; change < CHANGES; change++)
            data[(size_t)rand_r(&seed) % size] = 1;
        assert_in_range(restore_changes(piece, input, data), 1, CHANGES * MOST_PART_BYTES);
        assert_int_equal(memcmp(input, data, size), 0);
        free(input);
        free(data);
    }
}

static enum group_use use_of(const char *source) {
    struct capture capture = {.kernel = "k"};
    struct code_part part = {.kind = PART_SOURCE, .text = {(char *)source, strlen(source), 0}};
    return group_use_of(&(struct program_code){.capture = &capture, .parts = {&part, 1, 1}});
}

static void dependence_on_the_group_is_followed_through_calls_and_macros(void **state) {
    (void)state;
    assert_int_equal(use_of("kernel void j() { barrier(0); } kernel void k() { /* local */ }"),
                     GROUP_USE_NONE);
    assert_int_equal(
        use_of("#define ID get_local_id(0)\nint f() { return ID; }\nkernel void k() { f(); }"),
        GROUP_USE_QUERIES);
    assert_int_equal(use_of("kernel __attribute__((x(1))) void k(local int *p) {}"),
                     GROUP_USE_SHARING);
    assert_int_equal(use_of("kernel void NAME(k)() { barrier(0); }"), GROUP_USE_SHARING);
}

static void the_sizes_to_try_divide_the_launch_and_start_with_whole_waves(void **state) {
    (void)state;
    struct capture_range range = {2, {0}, {1920, 1080, 1}, {2, 2, 1}};
    range_list sizes = {0};
    tuning_list_sizes(&range, &(struct variant_resources){.most_group_size = 256, .multiple = 32},
                      &sizes);
    assert_int_equal(sizes.count, 65);
    assert_memory_equal(sizes.items[0].local, ((size_t[]){128, 1, 1}), sizeof range.local);
    for (size_t i = 0; i < 64; i++) {
        const size_t *local = sizes.items[i].local;
        assert_true(1920 % local[0] == 0 && 1080 % local[1] == 0 && local[0] * local[1] <= 256);
    }
    free(sizes.items);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_alone_wins_one_race_in_a_thousand_at_most),
        cmocka_unit_test(elements_are_compared_by_their_type),
        cmocka_unit_test(pieces_cover_an_image_once_and_in_order),
        cmocka_unit_test(a_restore_copies_every_change_and_little_else),
        cmocka_unit_test(a_kernel_that_strays_from_its_first_runs_writes_is_restored_whole),
        cmocka_unit_test(dependence_on_the_group_is_followed_through_calls_and_macros),
        cmocka_unit_test(the_sizes_to_try_divide_the_launch_and_start_with_whole_waves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
