/* What an output can show, and text laid out for it. Text given here is printable UTF-8. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stdio.h>

enum { TERMINAL_UNLIMITED = 1 << 20 };

struct terminal {
    int width;  /* in columns; TERMINAL_UNLIMITED for a file or pipe, unless COLUMNS is set */
    int height; /* in lines; TERMINAL_UNLIMITED if it is not known */
    bool has_color, has_unicode;
};

struct terminal terminal_detect(FILE *stream);

enum style { STYLE_PLAIN, STYLE_TITLE, STYLE_BOLD, STYLE_DIM, STYLE_ACCENT, STYLE_WARNING };

void terminal_append(const struct terminal *terminal, struct buffer *out, enum style style,
                     const char *text);

/* The columns that the text takes. */
int terminal_width(const char *text);

/* Appends the text, with its middle left out if it is wider than `width`. Returns its width. */
int terminal_append_shortened(const struct terminal *terminal, struct buffer *out, const char *text,
                              int width);

/* Appends whole lines, indented, broken between words where they are too wide. */
void terminal_append_wrapped(const struct terminal *terminal, struct buffer *out, enum style style,
                             int indent, const char *text);

/* Likewise for formatted text, which may hold any bytes. */
void terminal_format_wrapped(const struct terminal *terminal, struct buffer *out, enum style style,
                             int indent, const char *format, ...)
    __attribute__((format(printf, 5, 6)));

/* Appends a bar that fills this fraction of `width` columns, padded to them. */
void terminal_append_bar(const struct terminal *terminal, struct buffer *out, double fraction,
                         int width);
