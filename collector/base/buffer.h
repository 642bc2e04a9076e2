/* A growable run of bytes or text. A zeroed buffer is empty and ready to use. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra_bytes);

/* Returns room for `bytes` more at the end; the caller adds to `size` what it used. */
static inline char *buffer_reserve(struct buffer *buffer, size_t bytes) {
    if (!buffer->data || buffer->capacity - buffer->size <= bytes)
        buffer_grow(buffer, bytes);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t bytes) {
    if (bytes == 0)
        return;
    memcpy(buffer_reserve(buffer, bytes), data, bytes);
    buffer->size += bytes;
}

static inline void buffer_append_byte(struct buffer *buffer, uint8_t byte) {
    *buffer_reserve(buffer, 1) = (char)byte;
    buffer->size++;
}

static inline void buffer_append_text(struct buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

void buffer_format(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_format_list(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* The contents with a NUL after them; valid until the buffer next changes. */
const char *buffer_text(struct buffer *buffer);

void buffer_free(struct buffer *buffer);
