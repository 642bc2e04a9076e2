#include "base/units.h"

#include "base/alloc.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    int64_t factor;
};

/* Three significant digits in the largest unit that leaves a whole part. */
static struct unit_text scaled(int64_t amount, const char *const *names, size_t count, int step) {
    struct unit_text result;
    double value = fabs((double)amount);
    size_t unit = 0;
    for (; unit + 1 < count && value >= step - 0.5; unit++)
        value /= step;
    int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    long long scale = decimals == 2 ? 100 : decimals == 1 ? 10 : 1;
    long long digits = llround(value * (double)scale);
    snprintf(result.text, sizeof result.text, "%s%lld%s%.*d %s", amount < 0 ? "-" : "",
             digits / scale, decimals ? "." : "", decimals, (int)(digits % scale), names[unit]);
    return result;
}

struct unit_text units_duration(int64_t ns) {
    static const char *const names[] = {"ns", "us", "ms", "s"};
    return scaled(ns, names, COUNT_OF(names), 1000);
}

struct unit_text units_bytes(int64_t bytes) {
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    return scaled(bytes, names, COUNT_OF(names), 1024);
}

struct unit_text units_count(int64_t number) {
    struct unit_text result = {0};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, number);
    for (int i = 0, out = 0; i < length; i++) {
        if (i > (number < 0) && (length - i) % 3 == 0)
            result.text[out++] = ',';
        result.text[out++] = digits[i];
    }
    return result;
}

static bool parse_scaled(const char *text, const struct unit *units, size_t count,
                         const char *expected, int64_t *amount, struct error *error) {
    long double digits = 0, divisor = 1;
    bool has_digit = false, has_point = false;
    const char *at = text;
    for (; (*at >= '0' && *at <= '9') || (*at == '.' && !has_point); at++) {
        if (*at == '.') {
            has_point = true;
        } else {
            has_digit = true;
            digits = digits * 10 + (*at - '0');
            divisor *= has_point ? 10 : 1;
        }
    }
    at += *at == ' ';
    for (size_t i = 0; has_digit && i < count; i++) {
        if (strcasecmp(at, units[i].name) != 0 && !(digits == 0 && *at == '\0'))
            continue;
        long double value = digits * (long double)units[i].factor / divisor;
        if (!(value < 0x1p62L))
            return error_set(error, "'%s' is too large", text);
        *amount = llroundl(value);
        return true;
    }
    return error_set(error, "'%s' is not %s", text, expected);
}

bool units_parse_duration(const char *text, int64_t *ns, struct error *error) {
    static const struct unit units[] = {
        {"ns", 1},         {"us", 1000},       {"µs", 1000},         {"ms", 1000000},
        {"s", 1000000000}, {"m", 60000000000}, {"min", 60000000000}, {"h", 3600000000000},
    };
    return parse_scaled(text, units, COUNT_OF(units), "a time with a unit, such as 250ms or 1.5s",
                        ns, error);
}

bool units_parse_bytes(const char *text, int64_t *bytes, struct error *error) {
    static const struct unit units[] = {
        {"", 1},
        {"B", 1},
        {"K", 1 << 10},
        {"KiB", 1 << 10},
        {"kB", 1000},
        {"M", 1 << 20},
        {"MiB", 1 << 20},
        {"MB", 1000000},
        {"G", 1 << 30},
        {"GiB", 1 << 30},
        {"GB", 1000000000},
        {"T", 1LL << 40},
        {"TiB", 1LL << 40},
        {"TB", 1000000000000},
    };
    return parse_scaled(text, units, COUNT_OF(units), "a size, such as 4096 or 48KiB", bytes,
                        error);
}

bool units_parse_percent(const char *text, double *share, struct error *error) {
    enum { PARTS = 1000000000 };
    static const struct unit units[] = {{"", PARTS / 100}, {"%", PARTS / 100}};
    int64_t parts = 0;
    if (!parse_scaled(text, units, COUNT_OF(units), "a percentage, such as 5 or 2.5", &parts,
                      error))
        return false;
    *share = (double)parts / PARTS;
    return true;
}

bool units_parse_integer(const char *text, int64_t least, int64_t most, int64_t *number,
                         struct error *error) {
    char *end;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno || end == text || *end || value < least || value > most)
        return error_set(error, "'%s' is not a whole number from %" PRId64 " to %" PRId64, text,
                         least, most);
    *number = value;
    return true;
}
