/* Reading curves, and the cache file. */
#include "unit/file.h"

#include "analysis/calibration.h"
#include "calibration/cache.h"

#include <math.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)

static const struct calibration *recorded(const char *name) {
    static struct calibration calibration;
    char path[4096];
    snprintf(path, sizeof path, TESTS_DIR "/data/calibration/%s.txt", name);
    struct buffer text = file_contents(path);
    assert_true(calibration_parse(text.data, text.size, &calibration));
    buffer_free(&text);
    return &calibration;
}

static struct banks banks_of(const struct calibration *calibration) {
    return reading_banks(&calibration->curves[CURVE_LOCAL_STRIDE],
                         &calibration->curves[CURVE_LOCAL_OFFSET]);
}

TEST(an_h200_has_two_cache_levels_and_32_banks_of_4_bytes) {
    const struct calibration *h200 = recorded("h200");
    struct cache_levels caches = reading_cache_levels(&h200->curves[CURVE_LATENCY]);
    assert_int_equal(caches.count, 2);
    assert_in_range(caches.levels[0].size_bytes, 192 * KIB, 256 * KIB);
    assert_in_range(caches.levels[1].size_bytes, 25 * MIB, 60 * MIB);
    assert_float_equal(caches.memory_latency_ns, 347, 5);
    assert_int_equal(banks_of(h200).count, 32);
    assert_int_equal(banks_of(h200).width_bytes, 4);
}

TEST(a_busy_cpu_still_shows_its_three_caches_and_no_banks) {
    const struct calibration *epyc = recorded("epyc-busy");
    struct cache_levels caches = reading_cache_levels(&epyc->curves[CURVE_LATENCY]);
    assert_int_equal(caches.count, 3);
    assert_in_range(caches.levels[0].size_bytes, 16 * KIB, 64 * KIB);
    assert_in_range(caches.levels[1].size_bytes, 256 * KIB, MIB);
    assert_int_equal(banks_of(epyc).verdict, BANKS_NONE);
}

static int64_t working_set_bytes(int index) {
    return (512 * (int64_t)(4 + index % 4)) << (index / 4);
}

enum { SET_COUNT = 73 };

/* Up to 4% of jitter, and now and then a point that something else made up to 4 times as slow. */
static double disturbed(uint64_t *seed, double value) {
    value *= 1 + (double)random_below(seed, 400) / 1e4;
    return random_below(seed, 12) ? value : value * (1 + (double)random_below(seed, 300) / 100);
}

TEST(modelled_caches_are_found_through_noise) {
    for (uint64_t run = 0; run < 300; run++) {
        uint64_t seed = run;
        size_t count = 1 + run % 3;
        bool is_lru = run % 2;
        int64_t sizes[3];
        double latencies[4] = {1 + (double)random_below(&seed, 30)};
        for (size_t i = 0, index = 12 + random_below(&seed, 6); i < count; i++, index += 20) {
            sizes[i] = working_set_bytes((int)index);
            latencies[i + 1] = latencies[i] * (2.5 + (double)random_below(&seed, 4));
        }
        struct measured_curve curve = {0};
        for (int at = 0; at < SET_COUNT; at++) {
            double bytes = (double)working_set_bytes(at), ns = latencies[0];
            /* Past its size, an LRU cache misses always; a random one keeps a part of the set. */
            for (size_t i = 0; i < count; i++)
                if (bytes > (double)sizes[i])
                    ns += (latencies[i + 1] - latencies[i]) *
                          (is_lru ? 1 : 1 - pow((double)sizes[i] / bytes, 2));
            measured_curve_add(&curve, (int64_t)bytes, disturbed(&seed, ns));
        }
        struct cache_levels caches = reading_cache_levels(&curve);
        assert_int_equal(caches.count, count);
        for (size_t i = 0; i < count; i++) {
            assert_in_range(caches.levels[i].size_bytes, sizes[i] / 2, sizes[i] * 3 / 2);
            assert_float_equal(caches.levels[i].latency_ns, latencies[i], latencies[i] * 0.15);
        }
    }
}

TEST(a_curve_with_no_clear_step_has_no_levels) {
    for (uint64_t seed = 0, run = 0; run < 100; run++) {
        struct measured_curve flat = {0}, slope = {0}, falling = {0};
        for (int at = 0; at < SET_COUNT; at++) {
            int64_t bytes = working_set_bytes(at);
            measured_curve_add(&flat, bytes, disturbed(&seed, 100));
            measured_curve_add(&slope, bytes, pow((double)bytes, 0.05 + (double)run / 200));
            measured_curve_add(&falling, bytes, at < 30 ? 100 : 10);
        }
        assert_int_equal(reading_cache_levels(&flat).count, 0);
        assert_int_equal(reading_cache_levels(&slope).count, 0);
        assert_int_equal(reading_cache_levels(&falling).count, 0);
        assert_true(isnan(reading_cache_levels(&flat).memory_latency_ns));
    }
    assert_int_equal(reading_cache_levels(&(struct measured_curve){0}).count, 0);
    assert_int_equal(reading_cache_levels(&(struct measured_curve){1, {{4096, 1}}}).count, 0);
}

struct bank_model {
    int banks, width_bytes, lanes;
};

/* The most different words that the lanes of one access ask of one bank. */
static double conflicts(struct bank_model model, int stride_bytes, int offset_bytes) {
    int words[64] = {0}, most = 0;
    for (int lane = 0, last = -1; lane < model.lanes; lane++) {
        int word = (lane * stride_bytes + lane % 2 * offset_bytes) / model.width_bytes;
        words[word % model.banks] += word != last;
        most = words[word % model.banks] > most ? words[word % model.banks] : most;
        last = word;
    }
    return most;
}

/* At the strides and offsets that the probe used on the recorded GPU. */
static struct calibration modelled(struct bank_model model, double overhead) {
    struct calibration calibration = *recorded("h200");
    struct measured_curve *stride = &calibration.curves[CURVE_LOCAL_STRIDE];
    struct measured_curve *offset = &calibration.curves[CURVE_LOCAL_OFFSET];
    for (size_t i = 0; i < stride->count; i++)
        stride->points[i].y = overhead + conflicts(model, (int)stride->points[i].x_bytes, 0);
    for (size_t i = 0; i < offset->count; i++)
        offset->points[i].y = overhead + conflicts(model, 512, (int)offset->points[i].x_bytes);
    return calibration;
}

TEST(modelled_banks_are_found_also_with_fewer_lanes_than_banks) {
    const struct bank_model models[] = {{32, 4, 32}, {32, 8, 32}, {16, 4, 16}, {16, 4, 8},
                                        {32, 4, 16}, {64, 4, 32}, {8, 8, 16}};
    for (size_t i = 0; i < 2 * sizeof models / sizeof *models; i++) {
        struct calibration calibration = modelled(models[i / 2], i % 2 ? 0.8 : 0);
        struct banks banks = banks_of(&calibration);
        assert_int_equal(banks.verdict, BANKS_FOUND);
        assert_int_equal(banks.count, models[i / 2].banks);
        assert_int_equal(banks.width_bytes, models[i / 2].width_bytes);
    }
}

TEST(costs_that_banks_do_not_explain_are_not_determined) {
    /* The banks repeat only at the last stride, so no ceiling shows. */
    struct calibration calibration = modelled((struct bank_model){64, 8, 32}, 0);
    assert_int_equal(banks_of(&calibration).verdict, BANKS_NOT_DETERMINED);

    /* Cache lines: the cost climbs just so, but padding does not help. */
    calibration = *recorded("h200");
    struct measured_curve *stride = &calibration.curves[CURVE_LOCAL_STRIDE];
    for (size_t i = 0; i < stride->count; i++)
        stride->points[i].y = fmin((double)stride->points[i].x_bytes / 4, 32);
    assert_int_equal(banks_of(&calibration).verdict, BANKS_NOT_DETERMINED);

    for (uint64_t seed = 0, run = 0; run < 200; run++) {
        for (size_t i = 0; i < stride->count; i++)
            stride->points[i].y = 1 + (double)random_below(&seed, 32);
        assert_int_equal(banks_of(&calibration).verdict, BANKS_NOT_DETERMINED);
    }
    stride->count = 0;
    assert_int_equal(banks_of(&calibration).verdict, BANKS_NOT_DETERMINED);
}

TEST(bandwidth_at_any_size_follows_a_fixed_cost_and_a_rate) {
    struct calibration calibration;
    calibration_clear(&calibration);
    for (int64_t bytes = KIB; bytes <= 64 * MIB; bytes *= 4) {
        double size = (double)bytes;
        calibration_add(&calibration, "host_to_device_pinned", bytes, size / (5000 + size / 20));
        calibration_add(&calibration, "host_to_device_pageable", bytes, bytes == 4 * KIB ? 30 : 5);
    }
    const enum direction in = DIRECTION_HOST_TO_DEVICE;
    assert_float_equal(calibration_gb_per_s(&calibration, in, HOST_MEMORY_PINNED, 100000), 10,
                       1e-4);
    assert_float_equal(calibration_gb_per_s(&calibration, in, HOST_MEMORY_PAGEABLE, 256), 1.25,
                       1e-4);
    assert_float_equal(calibration_gb_per_s(&calibration, in, HOST_MEMORY_NONE, 1024 * MIB), 20,
                       0.1);
    assert_float_equal(calibration_peak_gb_per_s(&calibration, in, 0), 30, 1e-4);
    assert_float_equal(calibration_peak_gb_per_s(&calibration, in, 100000), 20, 0.1);
    assert_true(isnan(calibration_gb_per_s(&calibration, in, HOST_MEMORY_MAPPED, MIB)));
    assert_true(isnan(calibration_peak_gb_per_s(&calibration, DIRECTION_DEVICE_TO_HOST, MIB)));
    assert_true(isnan(calibration_peak_gb_per_s(NULL, in, MIB)));
}

TEST(a_cache_file_reads_back_whole_and_not_at_all_when_cut_short) {
    struct buffer file = file_contents(TESTS_DIR "/data/calibration/h200.txt"), text = {0};
    calibration_format(recorded("h200"), &text);
    assert_string_equal(buffer_text(&text), buffer_text(&file));
    struct calibration calibration;
    for (size_t size = 0; size < text.size; size += size + 20 < text.size ? 7 : 1)
        assert_false(calibration_parse(text.data, size, &calibration));
    buffer_free(&text);
    buffer_free(&file);
}

static bool parses(const char *lines) {
    char text[256];
    struct calibration calibration;
    snprintf(text, sizeof text, "clprof calibration 1\n5\n%s\nend\n", lines);
    return calibration_parse(text, strlen(text), &calibration);
}

TEST(values_that_cannot_be_right_spoil_a_cache_file) {
    assert_true(parses("latency 4 1.5\nlatency 8 2\nshares_host_memory 0 0\nfrom_later 0 1"));
    const char *const faults[] = {
        "latency 4 nan",
        "latency 4 inf",
        "latency 4 -1",
        "latency 0 1",
        "latency 4",
        "latency 4 1,5",
        "latency 8 1\nlatency 4 1",
        "fp32_gflops 4 1",
        "fp32_gflops 0 0",
        "shares_host_memory 0 2",
        "end\nlatency 4 1",
        "",
    };
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        assert_false(parses(faults[i]));
}

TEST(each_host_device_and_driver_has_a_file_of_its_own_inside_the_cache) {
    setenv("XDG_CACHE_HOME", "relative", true);
    setenv("HOME", "/home/me", true);
    const struct device_identity devices[] = {
        {.name = "../GPU\n", .driver = "1"},
        {.name = "../GPU\n", .driver = "2"},
        {.name = "../GPU\t", .driver = "1"},
        {.name = "../GPU\n", .driver = "1", .units = 2},
        {.name = "../GPU\n", .driver = "1", .uuid = {[15] = 1}},
        {.name = "../GPU\n", .driver = "1", .pci_address = {[4] = 1}},
    };
    enum { COUNT = 2 * sizeof devices / sizeof *devices };
    const char start[] = "/home/me/.cache/clprof/calibration/a-b-gpu-";
    char *paths[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        paths[i] = calibration_cache_path(i % 2 ? "a/b" : "a.b", &devices[i / 2]);
        assert_memory_equal(paths[i], start, strlen(start));
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(paths[i], paths[j]);
    }
    for (size_t i = 0; i < COUNT; i++)
        free(paths[i]);
    unsetenv("HOME");
    assert_null(calibration_cache_path("a", devices));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_h200_has_two_cache_levels_and_32_banks_of_4_bytes),
        cmocka_unit_test(a_busy_cpu_still_shows_its_three_caches_and_no_banks),
        cmocka_unit_test(modelled_caches_are_found_through_noise),
        cmocka_unit_test(a_curve_with_no_clear_step_has_no_levels),
        cmocka_unit_test(modelled_banks_are_found_also_with_fewer_lanes_than_banks),
        cmocka_unit_test(costs_that_banks_do_not_explain_are_not_determined),
        cmocka_unit_test(bandwidth_at_any_size_follows_a_fixed_cost_and_a_rate),
        cmocka_unit_test(a_cache_file_reads_back_whole_and_not_at_all_when_cut_short),
        cmocka_unit_test(values_that_cannot_be_right_spoil_a_cache_file),
        cmocka_unit_test(each_host_device_and_driver_has_a_file_of_its_own_inside_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
