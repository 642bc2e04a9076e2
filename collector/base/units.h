/* Times, sizes and counts as people type and read them. Nothing here depends on the locale. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Returned by value, so that `units_duration(ns).text` can be an argument of printf. */
struct unit_text {
    char text[32];
};

struct unit_text units_duration(int64_t ns);  /* "850 ns", "12.3 us", "1.50 s" */
struct unit_text units_bytes(int64_t bytes);  /* "512 B", "48.0 KiB" */
struct unit_text units_count(int64_t number); /* "1,234,567" */

/* "250ms", "1.5s": ns, us, ms, s, m or min, h. Only 0 may go without a unit. */
bool units_parse_duration(const char *text, int64_t *ns, struct error *error);

/* "4096", "48KiB", "1.5GB". K, M, G and T alone are powers of 1024. */
bool units_parse_bytes(const char *text, int64_t *bytes, struct error *error);

/* "5", "2.5" or "5%", as a share of 1. */
bool units_parse_percent(const char *text, double *share, struct error *error);

/* A whole number within the bounds. */
bool units_parse_integer(const char *text, int64_t least, int64_t most, int64_t *number,
                         struct error *error);
