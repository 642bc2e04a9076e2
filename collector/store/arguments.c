#include "store/arguments.h"

#include "base/varint.h"

/* The low four bits hold a number below this, or this to say that a varint follows. */
enum { NUMBER_FOLLOWS = 15 };

static void put(struct buffer *out, unsigned type, unsigned small, bool follows, uint64_t number) {
    uint8_t *start = (uint8_t *)buffer_reserve(out, 1 + VARINT_MAX_BYTES);
    *start = (uint8_t)(type << 4 | small);
    out->size += follows ? (size_t)(varint_put(start + 1, number) - start) : 1;
}

void arguments_put(struct buffer *out, enum value_type type, uint64_t number) {
    if (type == VALUE_SIGNED)
        number = zigzag_encode((int64_t)number);
    bool follows = number >= NUMBER_FOLLOWS;
    put(out, type, follows ? NUMBER_FOLLOWS : (unsigned)number, follows, number);
}

void arguments_put_object(struct buffer *out, enum object_kind kind, int64_t id) {
    put(out, VALUE_OBJECT, kind, true, (uint64_t)id);
}

void arguments_put_data(struct buffer *out, enum value_type type, const void *data, size_t size) {
    arguments_put(out, type, size);
    buffer_append(out, data, size);
}

bool arguments_next(const uint8_t **at, const uint8_t *end, struct value *value) {
    if (*at >= end)
        return false;
    unsigned type = **at >> 4, small = **at & 15;
    ++*at;
    if (type >= VALUE_TYPE_COUNT || (type == VALUE_OBJECT && small >= OBJECT_KIND_COUNT))
        return false;
    *value = (struct value){.type = type, .number = small};
    if (type == VALUE_OBJECT)
        value->object_kind = small;
    if ((type == VALUE_OBJECT || small == NUMBER_FOLLOWS) && !varint_get(at, end, &value->number))
        return false;
    if (type == VALUE_SIGNED)
        value->number = (uint64_t)zigzag_decode(value->number);
    if (type == VALUE_STRING || type == VALUE_BYTES) {
        if (value->number > (uint64_t)(end - *at))
            return false;
        value->data = *at;
        *at += value->number;
    }
    return true;
}
