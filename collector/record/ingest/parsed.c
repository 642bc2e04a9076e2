#include "record/ingest/parsed.h"

#include "base/alloc.h"
#include "store/rows.h"

#include <string.h>

bool parsed_call_read(const struct record *record, struct parsed_call *call) {
    unsigned type = record_type(record->header), id = type % RECORD_PAUSED_CALL;
    if (type >= RECORD_PADDING || id >= API_COUNT)
        return false;
    const struct api_function *function = &api_functions[id];
    const uint64_t *at = record->body,
                   *end = (const uint64_t *)record + record_words(record->header);
    bool returns_value = api_returns_value(function), enqueues = api_enqueues(function);
    if (end - at < function->parameter_count + returns_value + 2 * enqueues)
        return false;
    call->id = id;
    call->is_paused = type != id;
    call->function = function;
    call->status = record_result(record->header);
    call->depth = (int)record_depth(record->header);
    call->arguments = at;
    at += function->parameter_count;
    call->returned = returns_value ? *at++ : 0;
    call->command = enqueues ? (struct record_command){at[0], at[1]} : (struct record_command){0};
    at += 2 * enqueues;

    for (unsigned rest = function->followed; rest; rest &= rest - 1)
        call->items[__builtin_ctz(rest)] = (struct item){0};
    call->frames = (struct item){0};
    while (at < end) {
        uint64_t word = *at++;
        unsigned parameter = (word >> 16) & 0xffff;
        struct item item = {at, word & 0xffff, (uint32_t)(word >> 32)};
        bool is_followed =
            parameter < function->parameter_count && (function->followed >> parameter & 1);
        if ((!is_followed && parameter != ITEM_FRAMES) ||
            record_words_for(item.size) > (uint64_t)(end - at))
            return false;
        *(is_followed ? &call->items[parameter] : &call->frames) = item;
        at += record_words_for(item.size);
    }
    return true;
}

uint64_t item_number(struct item item) {
    uint64_t number = 0;
    if (item.data && item.size <= sizeof number)
        memcpy(&number, item.data, item.size);
    return number;
}

char *item_text(struct item item) {
    if (!item.data)
        return NULL;
    size_t length = strnlen(item.data, item.size);
    return memcpy(alloc_zeroed(length + 1, 1), item.data, length);
}

bool parsed_info_next(const struct parsed_info *info, size_t *at, uint32_t *query,
                      struct item *answer) {
    struct info_answer head;
    if (info->size - *at < sizeof head)
        return false;
    memcpy(&head, info->answers + *at, sizeof head);
    size_t bytes = record_words_for(head.size) * 8;
    if (bytes > info->size - *at - sizeof head)
        return false;
    *query = head.query;
    *answer = (struct item){info->answers + *at + sizeof head, head.size, head.size};
    *at += sizeof head + bytes;
    return true;
}

struct item parsed_info_find(const struct parsed_info *info, uint32_t query) {
    struct item answer;
    uint32_t found;
    for (size_t at = 0; parsed_info_next(info, &at, &found, &answer);)
        if (found == query)
            return answer;
    return (struct item){0};
}

int64_t parsed_size(uint64_t size) {
    return size < UINT64_C(1) << 56 ? (int64_t)size : UNKNOWN;
}
