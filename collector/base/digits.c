#include "base/digits.h"

#include <endian.h>
#include <math.h>

/* The eight digits of a number below 10^8 as the values of a word's bytes, the first one lowest.
 * Each step splits every part in two, and divides by multiplying. */
static inline uint64_t spread(uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
    return tens | (twos - tens * 10) << 8;
}

static char *put_spread(char *at, uint64_t digits, int skipped) {
    uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * skipped);
    memcpy(at, &text, sizeof text);
    return at + 8 - skipped;
}

char *digits_put(char *at, uint64_t number) {
    enum { EIGHT_DIGITS = 100000000 };
    if (number < 10) {
        *at = (char)('0' + number);
        return at + 1;
    }
    if (number >= EIGHT_DIGITS)
        return put_spread(digits_put(at, number / EIGHT_DIGITS), spread(number % EIGHT_DIGITS), 0);
    uint64_t digits = spread((uint32_t)number);
    return put_spread(at, digits, __builtin_ctzll(digits) / 8);
}

void digits_append_signed(struct buffer *out, int64_t number) {
    if (number < 0)
        buffer_append_byte(out, '-');
    digits_append(out, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
}

void digits_append_hex(struct buffer *out, uint64_t number) {
    char *at = buffer_reserve(out, 18);
    *at++ = '0';
    *at++ = 'x';
    for (int shift = (63 - __builtin_clzll(number | 1)) & ~3; shift >= 0; shift -= 4)
        *at++ = "0123456789abcdef"[number >> shift & 15];
    out->size = (size_t)(at - out->data);
}

static uint64_t power_of_ten(int exponent) {
    static const uint64_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    return powers[exponent];
}

void digits_append_fixed(struct buffer *out, uint64_t number, int decimals) {
    uint64_t scale = power_of_ten(decimals);
    digits_append(out, number / scale);
    /* The leading 1 keeps the zeros after it, and then makes way for the point. */
    size_t point = out->size;
    digits_append(out, scale + number % scale);
    out->data[point] = '.';
}

/* For a number from 1e-4 to 1e18. */
static void append_plain(struct buffer *out, double number) {
    int decimals = 0;
    while (decimals < 9 && number * (double)power_of_ten(decimals) < 1e5)
        decimals++;
    uint64_t scaled = (uint64_t)llrint(number * (double)power_of_ten(decimals));
    for (; decimals > 0 && scaled % 10 == 0; decimals--)
        scaled /= 10;
    if (decimals > 0)
        digits_append_fixed(out, scaled, decimals);
    else
        digits_append(out, scaled);
}

void digits_append_real(struct buffer *out, double number) {
    if (number < 0)
        buffer_append_byte(out, '-');
    number = fabs(number);
    if (number == 0 || !isfinite(number)) {
        buffer_append_text(out, number == 0 ? "0" : isnan(number) ? "nan" : "inf");
    } else if (number >= 1e-4 && number < 1e18) {
        append_plain(out, number);
    } else {
        int exponent = (int)floor(log10(number));
        append_plain(out, (double)(number / powl(10, exponent)));
        buffer_append_byte(out, 'e');
        digits_append_signed(out, exponent);
    }
}
