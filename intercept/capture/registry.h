/* What a capture needs to know of the program's objects and cannot ask the driver. */
#pragma once

#include "intercept/capture/entries.h"

enum known_kind {
    KNOWN_MEMORY,
    KNOWN_SAMPLER,
    KNOWN_ALLOCATION,
    KNOWN_PROGRAM,
    KNOWN_KERNEL,
    KNOWN_NAME, /* this and the next have a digest for their key */
    KNOWN_CODE,
    KNOWN_KIND_COUNT,
};

struct known {
    uint64_t key;
    struct known *next;
    int64_t count; /* a sampler's references; the objects with a memory's handle; a name's or a
                      code's launches */
    union {
        struct {
            struct draft_memory memory;
            cl_context context;
        } allocation;
        struct {
            struct entries origin, built; /* the latter has the options and headers too */
            bool has_binary_per_device;
        } program;
        struct {
            uint64_t serial, name_digest, code_digest;
            bool is_wanted;
        } kernel;
    };
};

/* The other functions need the lock, and their results last as long as it is held. Never call the
 * driver with it. */
void registry_lock(void);
void registry_unlock(void);

struct known *registry_find(enum known_kind kind, uint64_t key);
struct known *registry_add(enum known_kind kind, uint64_t key); /* or finds; NULL without memory */
void registry_remove(enum known_kind kind, uint64_t key);

/* Walks the objects of a kind: start with NULL. */
struct known *registry_next(enum known_kind kind, const struct known *known);

void registry_forget_parent(void);
