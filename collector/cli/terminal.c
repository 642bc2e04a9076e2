#include "cli/terminal.h"

#include "base/text.h"
#include "base/units.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

enum { NARROWEST = 20, USUAL_WIDTH = 80, TAB_WIDTH = 4 };

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static int detect_width(int descriptor, struct winsize size) {
    struct error ignored;
    int64_t width = isatty(descriptor) ? USUAL_WIDTH : TERMINAL_UNLIMITED;
    if (size.ws_col > 0)
        width = size.ws_col;
    const char *columns = variable("COLUMNS");
    if (columns)
        units_parse_integer(columns, 1, TERMINAL_UNLIMITED, &width, &ignored);
    return width < NARROWEST ? NARROWEST : (int)width;
}

static bool detect_unicode(void) {
    const char *locale = variable("LC_ALL");
    locale = locale ? locale : variable("LC_CTYPE");
    locale = locale ? locale : variable("LANG");
    return locale && (strcasestr(locale, "UTF-8") || strcasestr(locale, "UTF8"));
}

struct terminal terminal_detect(FILE *stream) {
    const char *type = variable("TERM");
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    return (struct terminal){
        .width = detect_width(fileno(stream), size),
        .height = size.ws_row ? size.ws_row : TERMINAL_UNLIMITED,
        .has_color =
            isatty(fileno(stream)) && !variable("NO_COLOR") && type && strcmp(type, "dumb") != 0,
        .has_unicode = detect_unicode(),
    };
}

void terminal_append(const struct terminal *terminal, struct buffer *out, enum style style,
                     const char *text) {
    static const char *const codes[] = {NULL, "1;36", "1", "2", "36", "33"};
    if (terminal->has_color && codes[style] && *text)
        buffer_format(out, "\033[%sm%s\033[0m", codes[style], text);
    else
        buffer_append_text(out, text);
}

/* Returns the bytes of the first character. */
static size_t next_character(const char *text, int *width) {
    static locale_t unicode;
    int32_t code;
    size_t length = text_decode(text, strnlen(text, 4), &code);
    *width = code == '\t' ? TAB_WIDTH : 1;
    if (code >= 0x80 && !unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (code >= 0x80 && unicode) {
        locale_t previous = uselocale(unicode);
        *width = abs(wcwidth((wchar_t)code));
        uselocale(previous);
    }
    return length;
}

int terminal_width(const char *text) {
    int total = 0;
    for (int width; *text && total < TERMINAL_UNLIMITED; total += width)
        text += next_character(text, &width);
    return total;
}

/* The bytes of the longest start that fits. */
static size_t fitting_bytes(const char *text, int room) {
    size_t size = 0;
    while (text[size] && text[size] != '\n') {
        int width;
        size_t length = next_character(text + size, &width);
        if ((room -= width) < 0)
            break;
        size += length;
    }
    return size;
}

int terminal_append_shortened(const struct terminal *terminal, struct buffer *out, const char *text,
                              int width) {
    int full_width = terminal_width(text);
    if (full_width <= width) {
        buffer_append_text(out, text);
        return full_width;
    }
    /* Names that start alike usually end differently. */
    const char *gap = terminal->has_unicode ? "…" : "..";
    int room = width - terminal_width(gap), tail_room = room * 2 / 5;
    const char *tail = text + fitting_bytes(text, full_width - tail_room);
    for (int ignored; terminal_width(tail) > tail_room && *tail;)
        tail += next_character(tail, &ignored);
    size_t start = out->size;
    buffer_append(out, text, fitting_bytes(text, room - tail_room));
    buffer_format(out, "%s%s", gap, tail);
    return terminal_width(buffer_text(out) + start);
}

void terminal_append_wrapped(const struct terminal *terminal, struct buffer *out, enum style style,
                             int indent, const char *text) {
    struct buffer line = {0};
    while (*text) {
        size_t size = fitting_bytes(text, terminal->width - indent), word_end = size;
        while (word_end > 0 && text[word_end] && !strchr(" \n", text[word_end]))
            word_end--;
        size = word_end ? word_end : size;
        line.size = 0;
        for (size_t i = 0; i < size; i++) {
            if (text[i] == '\t')
                buffer_format(&line, "%*s", TAB_WIDTH, "");
            else
                buffer_append_byte(&line, (uint8_t)text[i]);
        }
        buffer_format(out, "%*s", size ? indent : 0, "");
        terminal_append(terminal, out, style, buffer_text(&line));
        buffer_append_byte(out, '\n');
        text += size;
        text += *text == ' ' || *text == '\n';
    }
    buffer_free(&line);
}

void terminal_format_wrapped(const struct terminal *terminal, struct buffer *out, enum style style,
                             int indent, const char *format, ...) {
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_printable(&text, format, arguments);
    va_end(arguments);
    terminal_append_wrapped(terminal, out, style, indent, buffer_text(&text));
    buffer_free(&text);
}

void terminal_append_bar(const struct terminal *terminal, struct buffer *out, double fraction,
                         int width) {
    static const char *const eighths[] = {" ", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long left = lround(fmin(fmax(fraction, 0), 1) * width * 8);
    for (int i = 0; i < width; i++, left -= 8) {
        long filled = left < 0 ? 0 : left > 8 ? 8 : left;
        buffer_append_text(out, terminal->has_unicode ? eighths[filled] : filled >= 4 ? "#" : " ");
    }
}
