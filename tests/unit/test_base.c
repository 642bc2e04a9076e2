#include "base/map.h"
#include "base/text.h"
#include "base/units.h"
#include "unit/unit.h"

TEST(a_map_agrees_with_an_array) {
    enum { KEYS = 500 };
    int64_t expected[KEYS] = {0};
    struct map map = MAP_OF(int64_t);
    uint64_t seed = 1;
    for (int step = 1; step < 100000; step++) {
        uint64_t key = (uint64_t)random_below(&seed, KEYS);
        const int64_t *found = map_find(&map, key << 12);
        assert_int_equal(found ? *found : 0, expected[key]);
        expected[key] = random_below(&seed, 2) ? step : 0;
        if (expected[key])
            *(int64_t *)map_insert(&map, key << 12, NULL) = step;
        else
            map_remove(&map, key << 12);
    }
    map_free(&map);
}

TEST(units_keep_three_digits) {
    assert_string_equal(units_duration(850).text, "850 ns");
    assert_string_equal(units_duration(12345).text, "12.3 us");
    assert_string_equal(units_duration(999700).text, "1.00 ms");
    assert_string_equal(units_duration(-1050000000).text, "-1.05 s");
    assert_string_equal(units_bytes(49152).text, "48.0 KiB");
    assert_string_equal(units_count(-1234567).text, "-1,234,567");
    assert_string_equal(units_count(-123).text, "-123");
}

TEST(times_need_a_unit_and_sizes_do_not) {
    struct error error;
    int64_t value = 0;
    assert_true(units_parse_duration("1.5s", &value, &error));
    assert_int_equal(value, 1500000000);
    assert_true(units_parse_bytes("48KiB", &value, &error));
    assert_int_equal(value, 49152);
    assert_true(units_parse_bytes("4096", &value, &error));
    assert_int_equal(value, 4096);
    const char *bad[] = {"5", "", "-1s", "1..5s", "s", "1e3s", "99999999999h", NULL};
    for (const char **text = bad; *text; text++)
        assert_false(units_parse_duration(*text, &value, &error));
}

TEST(a_percentage_is_a_share) {
    struct error error;
    double share = 0;
    assert_true(units_parse_percent("5", &share, &error) && share == 0.05);
    assert_true(units_parse_percent("2.5%", &share, &error) && share == 0.025);
    assert_false(units_parse_percent("%", &share, &error));
}

TEST(hostile_text_is_escaped) {
    static const char text[] = "a\033[2J\n\"\xff\xc2\x9b\xf0\x9f\x98\x80";
    struct buffer out = {0};
    text_append_printable(&out, text, sizeof text - 1, false);
    assert_string_equal(buffer_text(&out), "a\\x1b[2J\\n\"\\xff\\xc2\\x9b\xf0\x9f\x98\x80");
    out.size = 0;
    text_append_json(&out, text, sizeof text - 1);
    assert_string_equal(buffer_text(&out),
                        "\"a\\u001b[2J\\u000a\\\"\xef\xbf\xbd\\u009b\xf0\x9f\x98\x80\"");
    out.size = 0;
    text_append_shell_word(&out, "it's");
    assert_string_equal(buffer_text(&out), "'it'\\''s'");
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_agrees_with_an_array),
        cmocka_unit_test(units_keep_three_digits),
        cmocka_unit_test(times_need_a_unit_and_sizes_do_not),
        cmocka_unit_test(a_percentage_is_a_share),
        cmocka_unit_test(hostile_text_is_escaped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
