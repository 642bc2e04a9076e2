#include "record/ingest/encode.h"

#include "base/alloc.h"

#include <stddef.h>

void encode_value(const struct handles *handles, enum api_type type, uint64_t word, int64_t time_ns,
                  struct buffer *out) {
    if (type == TYPE_INT32) {
        arguments_put(out, VALUE_SIGNED, (uint64_t)(int64_t)(int32_t)word);
        return;
    }
    if (type == TYPE_UINT32 || type == TYPE_UINT64) {
        arguments_put(out, VALUE_UNSIGNED, word);
        return;
    }
    enum object_kind kind = OBJECT_KIND_COUNT;
    int64_t id =
        word && type >= TYPE_PLATFORM ? handles_identify(handles, word, time_ns, &kind) : 0;
    if (id && (kind == handles_kind_of(type) || (kind == OBJECT_USER_EVENT && type == TYPE_EVENT)))
        arguments_put_object(out, kind, id);
    else
        arguments_put(out, word ? VALUE_POINTER : VALUE_NULL, word);
}

static uint64_t read_number(const void *data, size_t offset, size_t bytes) {
    uint64_t number = 0;
    memcpy(&number, (const char *)data + offset, bytes);
    return number;
}

static void encode_list(const struct handles *handles, enum api_type type, struct item item,
                        int64_t time_ns, struct buffer *out) {
    unsigned bytes = api_type_bytes(type);
    if (item.whole_size > item.size)
        arguments_put(out, VALUE_CUT, item.whole_size / bytes);
    arguments_put(out, VALUE_LIST, item.size / bytes);
    for (size_t at = 0; at + bytes <= item.size; at += bytes)
        encode_value(handles, type, read_number(item.data, at, bytes), time_ns, out);
}

static void encode_properties(const struct handles *handles, struct item item, int64_t time_ns,
                              struct buffer *out) {
    arguments_put(out, VALUE_LIST, item_word_count(item));
    for (size_t i = 0; i < item_word_count(item); i++) {
        bool is_platform = i % 2 && item_word(item, i - 1, 0) == CL_CONTEXT_PLATFORM;
        encode_value(handles, is_platform ? TYPE_PLATFORM : TYPE_UINT64, item_word(item, i, 0),
                     time_ns, out);
    }
}

/* The API gives no type for these bytes, but 8 that equal a known handle are that object. */
static void encode_bytes(const struct handles *handles, enum value_type type, struct item item,
                         int64_t time_ns, struct buffer *out) {
    enum object_kind kind = OBJECT_KIND_COUNT;
    int64_t id = type == VALUE_BYTES && item.whole_size == sizeof(uint64_t)
                     ? handles_identify(handles, item_number(item), time_ns, &kind)
                     : 0;
    if (id) {
        arguments_put_object(out, kind, id);
        return;
    }
    if (item.whole_size > item.size)
        arguments_put(out, VALUE_CUT, item.whole_size);
    arguments_put_data(out, type, item.data, item.size);
}

static void encode_image_desc(const struct handles *handles, struct item item, int64_t time_ns,
                              struct buffer *out) {
#define FIELD(name, type)                                                                          \
    { offsetof(cl_image_desc, name), type }
    static const struct {
        size_t offset;
        enum api_type type;
    } fields[] = {
        FIELD(image_type, TYPE_UINT32),        FIELD(image_width, TYPE_UINT64),
        FIELD(image_height, TYPE_UINT64),      FIELD(image_depth, TYPE_UINT64),
        FIELD(image_array_size, TYPE_UINT64),  FIELD(image_row_pitch, TYPE_UINT64),
        FIELD(image_slice_pitch, TYPE_UINT64), FIELD(num_mip_levels, TYPE_UINT32),
        FIELD(num_samples, TYPE_UINT32),       FIELD(buffer, TYPE_MEMORY),
    };
    size_t count = item.size == sizeof(cl_image_desc) ? COUNT_OF(fields) : 0;
    arguments_put(out, VALUE_LIST, count);
    for (size_t i = 0; i < count; i++)
        encode_value(handles, fields[i].type,
                     read_number(item.data, fields[i].offset, api_type_bytes(fields[i].type)),
                     time_ns, out);
}

static void encode_item(const struct handles *handles, const struct parsed_call *call,
                        const struct api_parameter *parameter, struct item item,
                        struct buffer *out) {
    int64_t time_ns = parameter->role >= ROLE_OUT ? call->end_ns : call->start_ns;
    switch ((enum api_role)parameter->role) {
    case ROLE_VALUE:
    case ROLE_ANSWER:
        encode_bytes(handles, VALUE_BYTES, item, time_ns, out);
        break;
    case ROLE_STRING:
        encode_bytes(handles, VALUE_STRING, item, time_ns, out);
        break;
    case ROLE_IMAGE_DESC:
        encode_image_desc(handles, item, time_ns, out);
        break;
    case ROLE_IMAGE_FORMAT:
        encode_list(handles, TYPE_UINT32, item, time_ns, out);
        break;
    case ROLE_PROPERTIES:
        encode_properties(handles, item, time_ns, out);
        break;
    case ROLE_SUBRANGE:
        encode_list(handles, TYPE_UINT64, item, time_ns, out);
        break;
    case ROLE_OUT:
    case ROLE_OUT_COUNT:
    case ROLE_EVENT:
        encode_value(handles, parameter->item_type, item_number(item), time_ns, out);
        break;
    default:
        encode_list(handles, parameter->item_type, item, time_ns, out);
    }
}

void encode_arguments(const struct handles *handles, const struct parsed_call *call,
                      struct buffer *out) {
    const struct api_function *function = call->function;
    for (int i = 0; i < function->parameter_count; i++) {
        const struct api_parameter *parameter = &function->parameters[i];
        struct item item = parsed_item_at(call, i);
        if (item.data)
            encode_item(handles, call, parameter, item, out);
        else if (parameter->role == ROLE_ERRCODE && call->arguments[i])
            encode_value(handles, TYPE_INT32, (uint64_t)call->status, 0, out);
        else
            encode_value(handles, parameter->type, call->arguments[i], call->start_ns, out);
    }
    /* Some drivers return a stale handle beside an error. A failed link's program is real. */
    bool is_real = call->status == CL_SUCCESS || function->effect == EFFECT_BUILD;
    if (api_returns_value(function))
        encode_value(handles, is_real ? function->return_type : TYPE_POINTER, call->returned,
                     call->end_ns, out);
}
