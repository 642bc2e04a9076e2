/* Numbers as text, several times faster than printf and whatever the locale. */
#pragma once

#include "base/buffer.h"

enum { DIGITS_ROOM_BYTES = 20 };

/* Returns the end of the number. It may write to all of DIGITS_ROOM_BYTES. */
char *digits_put(char *at, uint64_t number);

static inline void digits_append(struct buffer *out, uint64_t number) {
    char *start = buffer_reserve(out, DIGITS_ROOM_BYTES);
    out->size += (size_t)(digits_put(start, number) - start);
}

void digits_append_signed(struct buffer *out, int64_t number);
void digits_append_hex(struct buffer *out, uint64_t number); /* with 0x */

/* `number` / 10^`decimals`, with all those decimals; there may be 1 to 9. */
void digits_append_fixed(struct buffer *out, uint64_t number, int decimals);

/* Six significant digits, or all before the point; a valid JSON number if `number` is finite. */
void digits_append_real(struct buffer *out, double number);
