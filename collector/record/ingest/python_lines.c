#include "record/ingest/python_lines.h"

/* 3.9: pairs of how far the next line starts, in bytes and in lines. */
static int64_t find_by_starts(const struct python_lines *lines, int64_t offset) {
    int64_t line = lines->first_line, start = 0;
    for (size_t at = 0; at + 1 < lines->size && (start += lines->table[at]) <= offset; at += 2)
        line += (int8_t)lines->table[at + 1];
    return line;
}

/* 3.10: pairs of a range's length in bytes, and how far its line is from the last. */
static int64_t find_by_ranges(const struct python_lines *lines, int64_t offset) {
    enum { NO_LINE = -128 };
    int64_t line = lines->first_line, end = 0;
    for (size_t at = 0; at + 1 < lines->size; at += 2) {
        int step = (int8_t)lines->table[at + 1]; // NOLINT(bugprone-signed-char-misuse)
        line += step == NO_LINE ? 0 : step;
        if ((end += lines->table[at]) > offset)
            return step == NO_LINE ? 0 : line;
    }
    return 0;
}

/* Six bits to a byte, the lowest first, and the sign in the lowest bit. */
static int64_t read_step(const struct python_lines *lines, size_t at) {
    enum { GOES_ON = 64, MOST_BITS = 36 };
    uint64_t number = 0;
    for (unsigned shift = 0; at < lines->size && shift < MOST_BITS; shift += 6) {
        number |= (uint64_t)(lines->table[at] % GOES_ON) << shift;
        if (!(lines->table[at++] & GOES_ON))
            break;
    }
    return number & 1 ? -(int64_t)(number >> 1) : (int64_t)(number >> 1);
}

/* Since 3.11: entries whose first byte has the top bit, a form, and a length in instructions. */
static int64_t find_by_locations(const struct python_lines *lines, int64_t offset) {
    enum { SAME_LINE = 10, NO_COLUMNS = 13, NO_LINE = 15, BEGINS_ENTRY = 0x80 };
    int64_t line = lines->first_line, end = 0;
    for (size_t at = 0; at < lines->size; at++) {
        int head = lines->table[at], form = head >> 3 & 15;
        if (!(head & BEGINS_ENTRY))
            continue;
        if (form >= SAME_LINE && form != NO_LINE)
            line += form >= NO_COLUMNS ? read_step(lines, at + 1) : form - SAME_LINE;
        if ((end += 2L * ((head & 7) + 1)) > offset)
            return form == NO_LINE ? 0 : line;
    }
    return 0;
}

int python_line_at(const struct python_lines *lines, int32_t offset) {
    if (offset == INT32_MIN)
        return 0;
    int64_t line = offset < 0                   ? lines->first_line
                   : lines->minor_version <= 9  ? find_by_starts(lines, offset)
                   : lines->minor_version == 10 ? find_by_ranges(lines, offset)
                                                : find_by_locations(lines, offset);
    return line > 0 && line <= INT32_MAX ? (int)line : 0;
}
