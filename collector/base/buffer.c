#include "base/buffer.h"

#include "base/alloc.h"

#include <stdio.h>
#include <stdlib.h>

void buffer_grow(struct buffer *buffer, size_t extra_bytes) {
    size_t needed = buffer->size + extra_bytes + 1;
    size_t doubled = buffer->capacity * 2 + 64;
    buffer->capacity = needed > doubled ? needed : doubled;
    buffer->data = alloc_resize(buffer->data, buffer->capacity, 1);
}

void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments) {
    for (size_t room = 64;;) {
        char *end = buffer_reserve(buffer, room);
        va_list attempt;
        va_copy(attempt, arguments);
        int length = vsnprintf(end, room + 1, format, attempt);
        va_end(attempt);
        if (length < 0)
            return;
        if ((size_t)length <= room) {
            buffer->size += (size_t)length;
            return;
        }
        room = (size_t)length;
    }
}

void buffer_format(struct buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_format_list(buffer, format, arguments);
    va_end(arguments);
}

const char *buffer_text(struct buffer *buffer) {
    *buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

void buffer_free(struct buffer *buffer) {
    free(buffer->data);
    *buffer = (struct buffer){0};
}
