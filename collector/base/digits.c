#include "base/digits.h"

#include <math.h>

enum { MAX_DIGITS = 20 };

static const uint64_t powers_of_ten[MAX_DIGITS] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

static int count_digits(uint64_t number) {
    int guess = (64 - __builtin_clzll(number | 1)) * 1233 >> 12; /* 1233 / 4096 is log10(2) */
    return guess + ((number | 1) >= powers_of_ten[guess]);
}

/* Writes the last `count` digits so that they end before `end`, and returns those left over. */
static uint64_t put_digits(char *end, uint64_t number, int count) {
    static const char pairs[] = "00010203040506070809101112131415161718192021222324"
                                "25262728293031323334353637383940414243444546474849"
                                "50515253545556575859606162636465666768697071727374"
                                "75767778798081828384858687888990919293949596979899";
    for (; count >= 2; count -= 2, number /= 100)
        memcpy(end -= 2, pairs + number % 100 * 2, 2);
    if (count == 0)
        return number;
    end[-1] = (char)('0' + number % 10);
    return number / 10;
}

void digits_append(struct buffer *out, uint64_t number) {
    int count = count_digits(number);
    put_digits(buffer_reserve(out, MAX_DIGITS) + count, number, count);
    out->size += (size_t)count;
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

void digits_append_fixed(struct buffer *out, uint64_t number, int decimals) {
    int count = count_digits(number), whole = count > decimals ? count - decimals : 1;
    char *point = buffer_reserve(out, MAX_DIGITS + 1) + whole;
    put_digits(point, put_digits(point + 1 + decimals, number, decimals), whole);
    *point = '.';
    out->size += (size_t)(whole + 1 + decimals);
}

/* For a number from 1e-4 to 1e18. */
static void append_plain(struct buffer *out, double number) {
    int decimals = 0;
    while (number * (double)powers_of_ten[decimals] < 1e5)
        decimals++;
    uint64_t scaled = (uint64_t)llrint(number * (double)powers_of_ten[decimals]);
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
