/* Text from a program, a driver or a trace may hold any bytes. These make it safe to show. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TEXT_INVALID = -1 };

/* Reads one UTF-8 character from `size` > 0 bytes and returns its length. For a malformed one,
 * returns 1 and sets `*code` to TEXT_INVALID. */
size_t text_decode(const char *text, size_t size, int32_t *code);

/* Appends valid UTF-8 with no control or text-direction codes: those become \n, \x1b and so on.
 * With `keep_lines`, newlines and tabs stay as they are. */
void text_append_printable(struct buffer *out, const char *text, size_t size, bool keep_lines);

/* Likewise for formatted text, on one line. */
void text_format_printable(struct buffer *out, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Appends a JSON string with its quotes. Malformed UTF-8 and NUL become U+FFFD. A final backslash
 * becomes \u005c, since Perfetto v52 takes the usual form for an escaped quote. */
void text_append_json(struct buffer *out, const char *text, size_t size);

/* Appends a word, quoted if a POSIX shell would not read it back as it is. */
void text_append_shell_word(struct buffer *out, const char *word);

/* The same for a message, and cut to a message's length: text_shell_word(path).text. */
struct shell_word {
    char text[1024];
};
struct shell_word text_shell_word(const char *word);
