#include "base/map.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

static void grow(struct map *map) {
    struct map old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 8;
    map->slots = alloc_zeroed(map->capacity, map_slot_words(map) * 8);
    for (size_t i = 0; i < old.capacity; i++) {
        const uint64_t *slot = map_slot_at(&old, i);
        if (slot[MAP_SLOT_USED])
            memcpy(map_slot_at(map, map_probe(map, slot[MAP_SLOT_KEY])), slot,
                   map_slot_words(map) * 8);
    }
    free(old.slots);
}

void *map_add(struct map *map, uint64_t key) {
    if (map->count * 4 >= map->capacity * 3)
        grow(map);
    uint64_t *slot = map_slot_at(map, map_probe(map, key));
    slot[MAP_SLOT_USED] = 1;
    slot[MAP_SLOT_KEY] = key;
    memset(slot + MAP_SLOT_VALUE, 0, map->value_size);
    map->count++;
    return slot + MAP_SLOT_VALUE;
}

void map_remove(struct map *map, uint64_t key) {
    if (map->count == 0)
        return;
    size_t mask = map->capacity - 1, hole = map_probe(map, key);
    if (!map_slot_at(map, hole)[MAP_SLOT_USED])
        return;
    /* Move back every later slot of the run that a search could not reach across the hole. */
    for (size_t i = (hole + 1) & mask; map_slot_at(map, i)[MAP_SLOT_USED]; i = (i + 1) & mask) {
        if (((i - map_home_of(map, map_slot_at(map, i)[MAP_SLOT_KEY])) & mask) >=
            ((i - hole) & mask)) {
            memcpy(map_slot_at(map, hole), map_slot_at(map, i), map_slot_words(map) * 8);
            hole = i;
        }
    }
    map_slot_at(map, hole)[MAP_SLOT_USED] = 0;
    map->count--;
}

void *map_next(const struct map *map, size_t *cursor, uint64_t *key) {
    while (*cursor < map->capacity) {
        uint64_t *slot = map_slot_at(map, (*cursor)++);
        if (slot[MAP_SLOT_USED]) {
            if (key)
                *key = slot[MAP_SLOT_KEY];
            return slot + MAP_SLOT_VALUE;
        }
    }
    return NULL;
}

void map_free(struct map *map) {
    free(map->slots);
    *map = (struct map){.value_size = map->value_size};
}
