#include "unit/unit.h"

#include "inspect/advice.h"
#include "inspect/derived.h"
#include "inspect/model/rules.h"
#include "inspect/roofline.h"

#include <math.h>

static struct request_cost passes(const char *architecture, int bytes, enum request_kind kind,
                                  uint64_t (*element)(int lane)) {
    struct memory_rules rules = rules_of_architecture(architecture_named(architecture), 0);
    struct lane_access lanes[RULES_MOST_LANES];
    for (int i = 0; i < rules.warp_width; i++)
        lanes[i] = (struct lane_access){i, element(i) * (uint64_t)bytes};
    return rules_passes(&rules, lanes, rules.warp_width, bytes, kind);
}

static uint64_t consecutive(int lane) {
    return (uint64_t)lane;
}

static uint64_t in_pairs(int lane) {
    return (uint64_t)lane / 2;
}

/* Lanes 0-7 have different banks, but lane 20 has those of lane 0. */
static uint64_t crossed(int lane) {
    return (uint64_t)(lane & 16 ? lane ^ 4 : lane);
}

TEST(wide_accesses_take_the_passes_that_each_vendor_states) {
    assert_int_equal(passes("sm_90", 1, REQUEST_READ, consecutive).actual, 1);
    assert_int_equal(passes("sm_90", 8, REQUEST_READ, consecutive).actual, 2);
    assert_int_equal(passes("sm_90", 16, REQUEST_READ, consecutive).actual, 4);
    assert_int_equal(passes("sm_90", 8, REQUEST_READ, in_pairs).actual, 1);
    assert_int_equal(passes("sm_90", 16, REQUEST_READ, in_pairs).actual, 2);
    assert_int_equal(passes("gfx942", 16, REQUEST_WRITE, crossed).actual, 8);
    assert_int_equal(passes("gfx942", 16, REQUEST_READ, consecutive).actual, 8);
    assert_int_equal(passes("gfx942", 16, REQUEST_READ, crossed).actual, 16);
    assert_int_equal(passes("gfx950", 16, REQUEST_WRITE, crossed).actual, 4);
    assert_int_equal(passes("gfx950", 16, REQUEST_READ, consecutive).actual, 4);
    assert_int_equal(passes("gfx950", 16, REQUEST_READ, crossed).actual, 8);
    assert_int_equal(passes("gen9", 4, REQUEST_READ, in_pairs).actual, 1);
    assert_int_equal(passes("gen9", 4, REQUEST_WRITE, in_pairs).actual, 2);
}

static uint64_t in_far_pairs(int lane) {
    return (uint64_t)lane / 2 * 16;
}

static uint64_t in_pairs_with_gaps(int lane) {
    return (uint64_t)lane & ~2U;
}

TEST(pairs_of_lanes_get_the_counts_of_an_h200) {
    static const struct {
        uint64_t (*index)(int lane);
        int bytes, actual, ideal;
    } counts[] = {{in_pairs, 8, 1, 1},
                  {in_pairs, 16, 2, 2},
                  {in_pairs_with_gaps, 8, 2, 2},
                  {in_pairs_with_gaps, 16, 4, 4},
                  {in_far_pairs, 8, 16, 2}};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct request_cost cost = passes("sm_90", counts[i].bytes, REQUEST_READ, counts[i].index);
        assert_int_equal(cost.actual, counts[i].actual);
        assert_int_equal(cost.ideal, counts[i].ideal);
    }
}

TEST(sectors_are_those_that_the_bytes_fall_in) {
    enum { MEMORY_BYTES = 2048 };
    uint64_t seed = 21;
    size_t count;
    const struct architecture *all = architecture_list(&count);
    for (int round = 0; round < 2000; round++) {
        struct memory_rules rules = rules_of_architecture(&all[(size_t)round % count], 0);
        struct lane_access lanes[RULES_MOST_LANES];
        bool bytes_seen[MEMORY_BYTES] = {0}, sectors_seen[MEMORY_BYTES] = {0};
        int bytes = 1 + (int)random_below(&seed, 16), used = 0, sectors = 0;
        int64_t spread = 1 + random_below(&seed, MEMORY_BYTES - 16);
        for (int i = 0; i < rules.warp_width; i++) {
            lanes[i] = (struct lane_access){i, (uint64_t)random_below(&seed, spread)};
            for (uint64_t at = lanes[i].address; at < lanes[i].address + bytes; at++) {
                used += !bytes_seen[at];
                sectors += !sectors_seen[at / rules.sector_bytes];
                bytes_seen[at] = sectors_seen[at / rules.sector_bytes] = true;
            }
        }
        struct request_cost cost = rules_sectors(&rules, lanes, rules.warp_width, bytes);
        assert_int_equal(cost.actual, sectors);
        assert_int_equal(cost.ideal, (int)ceil((double)used / rules.sector_bytes));
    }
}

/* A millisecond on a device of 1,000 GFLOP/s, 100 in double precision, and 100 GB/s. */
static void start_modelled(struct inspection *inspection, double single, double doubles,
                           double bytes) {
    inspection_init(inspection);
    double *figures = inspection->figures;
    figures[KERNEL_TIME_NS] = 1e6;
    figures[KERNEL_SAMPLED_GROUPS] = 1;
    figures[KERNEL_WARP_WIDTH] = figures[KERNEL_SECTOR_BYTES] = 32;
    figures[KERNEL_PEAK_SINGLE_GFLOPS] = 1000;
    figures[KERNEL_PEAK_DOUBLE_GFLOPS] = figures[KERNEL_PEAK_GLOBAL_GB_PER_S] = 100;
    figures[KERNEL_FOOTPRINT_BYTES] = bytes;
    figures = inspection_line(inspection, "a.cl", 1)->figures;
    memset(figures, 0, LINE_SAMPLING_ERROR * sizeof *figures);
    figures[LINE_SINGLE_FLOPS] = single;
    figures[LINE_DOUBLE_FLOPS] = doubles;
}

TEST(the_roofline_names_the_nearest_roof) {
    static const struct {
        double single, doubles, bytes, share;
        const char *bound_by;
    } cases[] = {{8e7, 0, 8e7, 0.8, "memory"},
                 {7e8, 0, 1e6, 0.7, "arithmetic"},
                 {1e8, 5e7, 1e6, 0.6, "arithmetic"},
                 {1e8, 0, 2e7, 0.2, "neither"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct inspection inspection;
        start_modelled(&inspection, cases[i].single, cases[i].doubles, cases[i].bytes);
        struct roofline roofline = roofline_of(&inspection);
        assert_string_equal(roofline.bound_by, cases[i].bound_by);
        assert_true(fabs(roofline.roof_share - cases[i].share) < 1e-9);
        inspection.figures[KERNEL_L2_BUSY] = 0.9;
        assert_string_equal(roofline_of(&inspection).bound_by, "cache");
        inspection_free(&inspection);
    }
}

TEST(data_that_stays_in_the_cache_has_no_bandwidth) {
    struct inspection inspection;
    start_modelled(&inspection, 1e8, 0, 1e6);
    inspection.figures[KERNEL_L2_BYTES] = 1e6;
    inspection.figures[KERNEL_DRAM_READ_BYTES] = inspection.figures[KERNEL_DRAM_WRITE_BYTES] = 0;
    assert_string_equal(roofline_of(&inspection).place,
                        "Roofline: 100 GFLOP/s of 1,000; its data stays in the caches.");
    inspection_free(&inspection);
}

static void expect_advice(const struct inspection *inspection, const char *rule, int line) {
    line_advice_list list = line_advice_find(inspection);
    assert_int_equal(list.count, rule != NULL);
    for (size_t i = 0; i < list.count; i++) {
        assert_string_equal(list.items[i].rule, rule);
        assert_int_equal(list.items[i].line ? list.items[i].line->line : 0, line);
    }
    line_advice_free(&list);
}

TEST(a_stall_is_blamed_on_the_line_that_causes_it) {
    struct inspection inspection;
    start_modelled(&inspection, 1, 0, 1);
    double *figures = inspection_line(&inspection, "a.cl", 5)->figures;
    figures[LINE_COUNTED_GLOBAL_REQUESTS] = 100;
    figures[LINE_COUNTED_SECTORS] = 3200;
    figures[LINE_COUNTED_IDEAL_SECTORS] = 400;
    inspection_line(&inspection, "a.cl", 6)->stalls[STALL_GLOBAL] = 0.8;
    expect_advice(&inspection, "strided_access", 5);
    inspection_line(&inspection, "a.cl", 6)->stalls[STALL_GLOBAL] = 0.01;
    expect_advice(&inspection, NULL, 0);
    inspection_free(&inspection);
}

TEST(the_hardware_overrules_the_model) {
    struct inspection inspection;
    start_modelled(&inspection, 1, 0, 1);
    struct inspected_line *line = inspection.lines.items;
    line->figures[LINE_SECTORS] = 1600;
    line->global_culprit =
        (struct culprit){USE_READ, .bytes = 4, .requests = 100, .cost = 16, .ideal = 4};
    expect_advice(&inspection, "strided_access", 1);
    line->figures[LINE_COUNTED_SECTORS] = line->figures[LINE_COUNTED_IDEAL_SECTORS] = 400;
    expect_advice(&inspection, NULL, 0);
    inspection_free(&inspection);
}

TEST(doubles_are_named_where_they_are_slow) {
    struct inspection inspection;
    start_modelled(&inspection, 0, 1e6, 1);
    inspection.lines.items->figures[LINE_DOUBLE_BYTES] = 8;
    inspection.figures[KERNEL_DOUBLE_COST] = 2;
    expect_advice(&inspection, NULL, 0);
    inspection.figures[KERNEL_DOUBLE_COST] = 64;
    expect_advice(&inspection, "double_precision", 1);
    inspection_free(&inspection);
}

TEST(spills_and_small_launches_are_named) {
    struct inspection inspection;
    start_modelled(&inspection, 1, 0, 1);
    double *figures = inspection.figures;
    figures[KERNEL_SPILL_BYTES] = 64;
    expect_advice(&inspection, "register_spill", 0);
    figures[KERNEL_SPILL_BYTES] = 0;
    figures[KERNEL_UNITS] = 132;
    figures[KERNEL_GROUPS] = 4;
    expect_advice(&inspection, "parallelism", 0);
    figures[KERNEL_GROUPS] = 1000;
    figures[KERNEL_ACHIEVED_OCCUPANCY] = 0.1;
    expect_advice(&inspection, "parallelism", 0);
    figures[KERNEL_GROUP_ITEMS] = 4;
    expect_advice(&inspection, "partial_warps", 0);
    figures[KERNEL_GROUP_ITEMS] = 64;
    figures[KERNEL_DRAM_BUSY] = 0.9;
    expect_advice(&inspection, NULL, 0);
    inspection_free(&inspection);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wide_accesses_take_the_passes_that_each_vendor_states),
        cmocka_unit_test(pairs_of_lanes_get_the_counts_of_an_h200),
        cmocka_unit_test(sectors_are_those_that_the_bytes_fall_in),
        cmocka_unit_test(the_roofline_names_the_nearest_roof),
        cmocka_unit_test(data_that_stays_in_the_cache_has_no_bandwidth),
        cmocka_unit_test(a_stall_is_blamed_on_the_line_that_causes_it),
        cmocka_unit_test(the_hardware_overrules_the_model),
        cmocka_unit_test(doubles_are_named_where_they_are_slow),
        cmocka_unit_test(spills_and_small_launches_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
