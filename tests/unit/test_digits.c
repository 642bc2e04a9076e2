/* The fast paths for numbers and JSON strings, against the C library and a plain definition. */
#include "base/alloc.h"
#include "base/digits.h"
#include "base/text.h"
#include "unit/unit.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void check_integer(uint64_t number) {
    struct buffer actual = {0}, expected = {0};
    digits_append(&actual, number);
    digits_append_hex(&actual, number);
    digits_append_signed(&actual, (int64_t)number);
    digits_append_fixed(&actual, number, 9);
    buffer_format(&expected, "%" PRIu64 "0x%" PRIx64 "%" PRId64 "%" PRIu64 ".%09" PRIu64, number,
                  number, (int64_t)number, number / 1000000000, number % 1000000000);
    assert_string_equal(buffer_text(&actual), buffer_text(&expected));
    buffer_free(&actual);
    buffer_free(&expected);
}

TEST(integers_read_as_printf_writes_them) {
    uint64_t seed = 1, power = 1;
    for (int i = 0; i < 20; i++, power *= 10) {
        check_integer(power - 1);
        check_integer(power);
    }
    check_integer(UINT64_MAX);
    check_integer((uint64_t)INT64_MIN);
    for (uint64_t i = 0; i < 10000; i++) {
        check_integer(i * 10001);
        check_integer(random_next(&seed) >> i % 64);
    }
}

TEST(reals_keep_six_digits_at_any_size) {
    static const struct {
        double number;
        const char *text;
    } cases[] = {{0, "0"},         {-0.375, "-0.375"}, {1.0 / 3, "0.333333"},
                 {0.9999999, "1"}, {2e-9, "2e-9"},     {8589934593, "8589934593"}};
    struct buffer out = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++, out.size = 0) {
        digits_append_real(&out, cases[i].number);
        assert_string_equal(buffer_text(&out), cases[i].text);
    }
    uint64_t seed = 2;
    for (int exponent = -1074; exponent < 1023; exponent++, out.size = 0) {
        double number = ldexp(1 + (double)random_below(&seed, 1000) / 1000, exponent);
        digits_append_real(&out, number);
        assert_true(fabs(strtod(buffer_text(&out), NULL) / number - 1) < 1e-5);
    }
    buffer_free(&out);
}

TEST(every_byte_is_escaped_wherever_it_stands) {
    struct buffer out = {0};
    for (size_t size = 1; size < 20; size++) {
        for (size_t i = 0; i < size * 256; i++, out.size = 0) {
            char text[20];
            int byte = (int)(i % 256);
            memset(text, '~', size);
            text[i / 256] = (char)byte;
            text_append_json(&out, text, size);
            bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
            assert_int_equal(out.size == size + 2 && !memcmp(out.data + 1, text, size), is_plain);
        }
    }
    buffer_free(&out);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_read_as_printf_writes_them),
        cmocka_unit_test(reals_keep_six_digits_at_any_size),
        cmocka_unit_test(every_byte_is_escaped_wherever_it_stands),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
