#include "fact.h"

#include "ring.h"

#include <stdlib.h>
#include <string.h>

/* Zeroed room for an answer and a NUL after it. */
static void *make_room(struct fact *fact, size_t size) {
    size_t needed = sizeof(struct fact_answer) + record_words_for(size + 1) * 8;
    if (!fact->data || needed > fact->capacity - fact->size) {
        size_t capacity = fact->size + needed + 1024;
        char *data = realloc(fact->data, capacity);
        if (!data)
            return NULL;
        fact->data = data;
        fact->capacity = capacity;
    }
    memset(fact->data + fact->size, 0, needed);
    return fact->data + fact->size + sizeof(struct fact_answer);
}

static void keep(struct fact *fact, cl_uint query, size_t size) {
    struct fact_answer answer = {query, (uint32_t)size};
    memcpy(fact->data + fact->size, &answer, sizeof answer);
    fact->size += sizeof answer + record_words_for(size) * 8;
}

const void *fact_add(struct fact *fact, cl_uint query, const void *value, size_t size) {
    if (size > FACT_MAX_ANSWER_BYTES) {
        fact_add(fact, ANSWER_TOO_LARGE, &query, sizeof query);
        return NULL;
    }
    void *room = make_room(fact, size);
    if (room) {
        memcpy(room, value, size);
        keep(fact, query, size);
    }
    return room;
}

const void *fact_ask(struct fact *fact, fact_query *ask, cl_uint query, size_t *size_ret) {
    size_t size = 0;
    if (ask(fact, query, 0, NULL, &size) != CL_SUCCESS || size == 0)
        return NULL;
    if (size > FACT_MAX_ANSWER_BYTES)
        return fact_add(fact, query, "", size);
    void *room = make_room(fact, size);
    if (!room || ask(fact, query, size, room, NULL) != CL_SUCCESS)
        return NULL;
    keep(fact, query, size);
    if (size_ret)
        *size_ret = size;
    return room;
}

uint64_t fact_ask_number(struct fact *fact, fact_query *ask, cl_uint query) {
    uint64_t number = 0;
    size_t size = 0;
    const void *answer = fact_ask(fact, ask, query, &size);
    if (answer && size <= sizeof number)
        memcpy(&number, answer, size);
    return number;
}

void fact_send(struct fact *fact) {
    enum { PIECE_BYTES = 16384 };
    struct record_fact piece = {fact->kind, (uintptr_t)fact->handle, (uintptr_t)fact->device, 0,
                                (uint32_t)fact->size};
    while (piece.offset < piece.whole_size) {
        size_t rest = fact->size - piece.offset, size = rest < PIECE_BYTES ? rest : PIECE_BYTES;
        unsigned words = RECORD_HEAD_WORDS + (unsigned)((sizeof piece + size) / 8);
        struct record *record = ring_reserve(words);
        if (!record)
            break;
        uint64_t now = session_ticks();
        *record = (struct record){record_header(words, RECORD_FACT, 0, 0), now, now};
        memcpy(record->body, &piece, sizeof piece);
        memcpy((char *)record->body + sizeof piece, fact->data + piece.offset, size);
        ring_commit(words);
        piece.offset += (uint32_t)size;
    }
    free(fact->data);
    fact->data = NULL;
    fact->size = fact->capacity = 0;
}

static void send_one(enum fact_kind kind, cl_uint query, const void *value, size_t size) {
    struct fact fact = {.kind = kind};
    fact_add(&fact, query, value, size);
    fact_send(&fact);
}

void fact_send_text(enum fact_kind kind, const char *text) {
    send_one(kind, ANSWER_TEXT, text, strlen(text));
}

void fact_send_list(enum fact_kind kind, const void *items, size_t size) {
    send_one(kind, ANSWER_LIST, items, size);
}
