#include "base/text.h"

#include <stdio.h>

size_t text_decode(const char *text, size_t size, int32_t *code) {
    static const int32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    *code = TEXT_INVALID;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8 || length > size)
        return 1;
    int32_t value = bytes[0] & (0xff >> (length + 1));
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 1;
        value = value << 6 | (bytes[i] & 0x3f);
    }
    if (value < smallest[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 1;
    *code = value;
    return length;
}

static bool is_control(int32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_append_printable(struct buffer *out, const char *text, size_t size, bool keep_lines) {
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code;
        length = text_decode(text + at, size - at, &code);
        bool is_layout = code == '\n' || code == '\t';
        if (!is_control(code) || (is_layout && keep_lines))
            buffer_append(out, text + at, length);
        else if (is_layout)
            buffer_append_text(out, code == '\n' ? "\\n" : "\\t");
        else
            for (size_t i = 0; i < length; i++)
                buffer_format(out, "\\x%02x", (uint8_t)text[at + i]);
    }
}

void text_format_printable(struct buffer *out, const char *format, va_list arguments) {
    struct buffer text = {0};
    buffer_format_list(&text, format, arguments);
    text_append_printable(out, text.data, text.size, false);
    buffer_free(&text);
}

/* True if a byte of the word is a quote, a backslash or not printable ASCII. A borrow or carry
 * between bytes comes only from a byte that is one of those itself. */
static bool has_special_byte(uint64_t word) {
    const uint64_t ones = 0x0101010101010101;
    return (word | (word + ones) | (word - ' ' * ones) | ((word ^ '"' * ones) - ones) |
            ((word ^ '\\' * ones) - ones)) &
           0x80 * ones;
}

/* Copies `size` bytes, and returns false if any of them may need escaping. An export spends much of
 * its time here, on short names, so it goes by words that may overlap. */
static bool copy_plain(char *to, const char *text, size_t size) {
    uint64_t word = 0x2020202020202020;
    if (size < sizeof word) {
        for (size_t i = 0; i < size; i++)
            word = word << 8 | (uint8_t)(to[i] = text[i]);
        return !has_special_byte(word);
    }
    for (size_t next = 0; next < size; next += sizeof word) {
        size_t at = next + sizeof word <= size ? next : size - sizeof word;
        memcpy(&word, text + at, sizeof word);
        memcpy(to + at, &word, sizeof word);
        if (has_special_byte(word))
            return false;
    }
    return true;
}

void text_append_json(struct buffer *out, const char *text, size_t size) {
    char *room = buffer_reserve(out, size + 2);
    if (copy_plain(room + 1, text, size)) {
        room[0] = room[size + 1] = '"';
        out->size += size + 2;
        return;
    }
    buffer_append_byte(out, '"');
    size_t plain_from = 0;
    for (size_t at = 0, length = 0; at < size; at += length) {
        int32_t code = (uint8_t)text[at];
        length = code < 0x80 ? 1 : text_decode(text + at, size - at, &code);
        bool is_special = code == '"' || code == '\\';
        if (code >= 0x20 && !is_special && (code < 0x7f || code >= 0xa0))
            continue;
        buffer_append(out, text + plain_from, at - plain_from);
        plain_from = at + length;
        if (code <= 0)
            buffer_append_text(out, "\xef\xbf\xbd");
        else if (is_special && (code == '"' || plain_from < size))
            buffer_format(out, "\\%c", code);
        else
            buffer_format(out, "\\u%04x", (unsigned)code);
    }
    if (plain_from < size)
        buffer_append(out, text + plain_from, size - plain_from);
    buffer_append_byte(out, '"');
}

void text_append_shell_word(struct buffer *out, const char *word) {
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=.,:/@%";
    if (*word && word[strspn(word, plain)] == '\0') {
        buffer_append_text(out, word);
        return;
    }
    buffer_append_byte(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_append_text(out, "'\\''");
        else
            buffer_append_byte(out, (uint8_t)*word);
    }
    buffer_append_byte(out, '\'');
}

struct shell_word text_shell_word(const char *word) {
    struct shell_word result;
    struct buffer quoted = {0};
    text_append_shell_word(&quoted, word);
    snprintf(result.text, sizeof result.text, "%s", buffer_text(&quoted));
    buffer_free(&quoted);
    return result;
}
