/* Builds and sends a fact: what the collector should know beyond a call's arguments. */
#pragma once

#include "route.h"

#include <stddef.h>

struct fact {
    struct route *route;
    enum fact_kind kind;
    void *handle;
    cl_device_id device;
    char *data;
    size_t size, capacity;
};

/* Asks the driver about the fact's handle and device, as clGet*Info does. */
typedef cl_int fact_query(const struct fact *fact, cl_uint query, size_t capacity, void *value,
                          size_t *size_ret);

/* Both add an answer and return it, followed by a NUL and valid until the next one is added; or
 * NULL if there is none. `size_ret` may be NULL. */
const void *fact_ask(struct fact *fact, fact_query *ask, cl_uint query, size_t *size_ret);
const void *fact_add(struct fact *fact, cl_uint query, const void *value, size_t size);

/* fact_ask for an answer of up to 8 bytes; 0 if there is none. */
uint64_t fact_ask_number(struct fact *fact, fact_query *ask, cl_uint query);

/* Sends it, and frees what it holds. */
void fact_send(struct fact *fact);

void fact_send_text(enum fact_kind kind, const char *text);
void fact_send_list(enum fact_kind kind, const void *items, size_t size);
