/* Numbers as text, several times faster than printf and whatever the locale. */
#pragma once

#include "base/buffer.h"

void digits_append(struct buffer *out, uint64_t number);
void digits_append_signed(struct buffer *out, int64_t number);
void digits_append_hex(struct buffer *out, uint64_t number); /* with 0x */

/* `number` / 10^`decimals`, with all those decimals; there may be 1 to 18. */
void digits_append_fixed(struct buffer *out, uint64_t number, int decimals);

/* Six significant digits, or all before the point; a valid JSON number if `number` is finite. */
void digits_append_real(struct buffer *out, double number);
