/* A hash table from 64-bit keys to values of one size, held in the table itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct map {
    size_t value_size, count, capacity;
    uint64_t *slots;
};

#define MAP_OF(type) ((struct map){.value_size = sizeof(type)})

/* Adds a zeroed value for a key that is not there. A pointer to a value is valid until the next
 * insertion or removal. */
void *map_add(struct map *map, uint64_t key) __attribute__((returns_nonnull));

void map_remove(struct map *map, uint64_t key);

/* Walks the values in no order: start with `*cursor` at 0, stop at NULL. `key` may be NULL. */
void *map_next(const struct map *map, size_t *cursor, uint64_t *key);

/* Leaves an empty map that can be used again. */
void map_free(struct map *map);

static inline uint64_t map_mix(uint64_t value) {
    value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15U;
    return value ^ (value >> 29);
}

/* Linear probing. A slot is a word that says whether it is used, the key, and the value. */
enum { MAP_SLOT_USED, MAP_SLOT_KEY, MAP_SLOT_VALUE };

static inline size_t map_slot_words(const struct map *map) {
    return MAP_SLOT_VALUE + (map->value_size + 7) / 8;
}

static inline uint64_t *map_slot_at(const struct map *map, size_t index) {
    return map->slots + index * map_slot_words(map);
}

static inline size_t map_home_of(const struct map *map, uint64_t key) {
    return (map_mix(key) >> 16) & (map->capacity - 1);
}

/* The slot that holds the key, or else the free one where it belongs. */
static inline size_t map_probe(const struct map *map, uint64_t key) {
    size_t index = map_home_of(map, key);
    while (map_slot_at(map, index)[MAP_SLOT_USED] && map_slot_at(map, index)[MAP_SLOT_KEY] != key)
        index = (index + 1) & (map->capacity - 1);
    return index;
}

static inline void *map_find(const struct map *map, uint64_t key) {
    if (map->count == 0)
        return NULL;
    uint64_t *slot = map_slot_at(map, map_probe(map, key));
    return slot[MAP_SLOT_USED] ? slot + MAP_SLOT_VALUE : NULL;
}

/* Finds the value, or adds a zeroed one. `added` may be NULL. */
static inline void *map_insert(struct map *map, uint64_t key, bool *added) {
    void *value = map_find(map, key);
    if (added)
        *added = !value;
    return value ? value : map_add(map, key);
}

/* A key for bytes. Pass an earlier result as `seed` to hash several parts. */
static inline uint64_t map_hash(const void *data, size_t size, uint64_t seed) {
    uint64_t hash = map_mix(seed + size + 1), word;
    size_t at = 0;
    for (; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, (const char *)data + at, sizeof word);
        hash = map_mix(map_mix(hash ^ word));
    }
    if (at == size)
        return hash;
    word = 0;
    memcpy(&word, (const char *)data + at, size - at);
    return map_mix(map_mix(hash ^ word));
}
