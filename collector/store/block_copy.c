#include "store/block_copy.h"

#include "base/alloc.h"
#include "base/map.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Commands come when they end, so rows of several blocks are mixed. A block gets no copy if it is
 * still not full when rows come from this many blocks later. */
enum { GATHERED_BLOCKS = 8 };

static const int column_counts[] = {CALL_INTEGERS, COMMAND_INTEGERS};

_Static_assert((int)CALL_INTEGERS <= COMMAND_INTEGERS, "a copied block has room for a call");

struct gathered_block {
    int64_t id;
    size_t count;
    int64_t values[]; /* row by row */
};

struct copied_extent {
    int64_t offset, size;
};

struct block_copy {
    char *folder;
    int file;
    int64_t size, most_bytes;
    struct gathered_block *gathered[COPIED_TABLE_COUNT][GATHERED_BLOCKS];
    struct map extents; /* by key_of */
    struct copied_block *packed;
};

static uint64_t key_of(enum copied_table table, int64_t block_id) {
    return (uint64_t)block_id * COPIED_TABLE_COUNT + table;
}

struct block_copy *block_copy_create(const char *folder, int64_t most_bytes) {
    struct block_copy *copy = alloc_zeroed(1, sizeof *copy);
    copy->folder = alloc_string(folder);
    copy->most_bytes = most_bytes;
    copy->file = -1;
    copy->extents = MAP_OF(struct copied_extent);
    return copy;
}

struct block_copy *block_copy_share(const struct block_copy *copy) {
    struct block_copy *shared = block_copy_create(copy->folder, 0);
    shared->file = fcntl(copy->file, F_DUPFD_CLOEXEC, 0);
    size_t cursor = 0;
    uint64_t key;
    for (const struct copied_extent *extent; (extent = map_next(&copy->extents, &cursor, &key));)
        *(struct copied_extent *)map_insert(&shared->extents, key, NULL) = *extent;
    return shared;
}

void block_copy_free(struct block_copy *copy) {
    if (!copy)
        return;
    for (int table = 0; table < COPIED_TABLE_COUNT; table++)
        for (int i = 0; i < GATHERED_BLOCKS; i++)
            free(copy->gathered[table][i]);
    if (copy->file >= 0)
        close(copy->file);
    map_free(&copy->extents);
    free(copy->packed);
    free(copy->folder);
    free(copy);
}

/* A column takes as few bytes as tell its values apart. NULL gets the code after the largest. */
static struct copied_column pack_column(const int64_t *values, size_t stride, uint8_t *data,
                                        uint32_t offset) {
    int64_t least = INT64_MAX, most = UNKNOWN;
    bool has_null = false;
    size_t first = 0; /* most columns have one value */
    while (first + 1 < BLOCK_ROWS && values[(first + 1) * stride] == *values)
        first++;
    for (size_t row = first; row < BLOCK_ROWS; row++) {
        int64_t value = values[row * stride];
        has_null |= value == UNKNOWN;
        least = value != UNKNOWN && value < least ? value : least;
        most = value > most ? value : most;
    }
    uint64_t null_code = most == UNKNOWN ? 0 : (uint64_t)most - (uint64_t)least + 1;
    struct copied_column column = {least, 0, null_code, offset, 0};
    for (; column.mask < null_code - !has_null; column.width++)
        column.mask = column.mask << 8 | 0xff;
    for (size_t row = 0; column.width > 0 && row < BLOCK_ROWS; row++) {
        int64_t value = values[row * stride];
        uint64_t code = htole64(value == UNKNOWN ? null_code : (uint64_t)value - (uint64_t)least);
        memcpy(data + offset + row * column.width, &code, sizeof code);
    }
    return column;
}

void block_copy_add_block(struct block_copy *copy, enum copied_table table, int64_t block_id,
                          const int64_t *values) {
    if (!block_copy_wants(copy, table, block_id))
        return;
    if (!copy->packed) {
        copy->packed = alloc_zeroed(1, sizeof *copy->packed);
        copy->file = open(copy->folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        if (copy->file < 0)
            return;
    }
    struct copied_block *block = copy->packed;
    uint32_t used = 0;
    for (int i = 0; i < column_counts[table]; i++) {
        block->columns[i] =
            pack_column(values + i, (size_t)column_counts[table], block->data, used);
        used += block->columns[i].width * BLOCK_ROWS;
    }
    size_t size = sizeof block->columns + used;
    if (pwrite(copy->file, block, size, copy->size) == (ssize_t)size) {
        *(struct copied_extent *)map_insert(&copy->extents, key_of(table, block_id), NULL) =
            (struct copied_extent){copy->size, (int64_t)size};
        copy->size += (int64_t)size;
    } else {
        /* The disk is full, and the trace needs the room more. */
        close(copy->file);
        copy->file = -1;
        map_free(&copy->extents);
    }
}

void block_copy_add_row(struct block_copy *copy, enum copied_table table, const int64_t *values) {
    size_t columns = (size_t)column_counts[table];
    int64_t block_id = values[0] >> BLOCK_SHIFT;
    struct gathered_block **place = &copy->gathered[table][(uint64_t)block_id % GATHERED_BLOCKS];
    if (!*place)
        *place = alloc_zeroed(1, sizeof **place + BLOCK_ROWS * columns * sizeof *values);
    struct gathered_block *gathered = *place;
    if (block_id < gathered->id)
        return;
    if (block_id > gathered->id)
        *gathered = (struct gathered_block){.id = block_id};
    memcpy(gathered->values + (values[0] & (BLOCK_ROWS - 1)) * columns, values,
           columns * sizeof *values);
    if (++gathered->count == BLOCK_ROWS)
        block_copy_add_block(copy, table, block_id, gathered->values);
}

bool block_copy_is_empty(const struct block_copy *copy) {
    return !copy || copy->extents.count == 0;
}

bool block_copy_wants(const struct block_copy *copy, enum copied_table table, int64_t block_id) {
    bool has_failed = copy && copy->packed && copy->file < 0;
    return copy && !has_failed && copy->size + (int64_t)sizeof *copy->packed <= copy->most_bytes &&
           !map_find(&copy->extents, key_of(table, block_id));
}

bool block_copy_read(const struct block_copy *copy, enum copied_table table, int64_t block_id,
                     struct copied_block *block) {
    const struct copied_extent *extent =
        copy ? map_find(&copy->extents, key_of(table, block_id)) : NULL;
    return extent && pread(copy->file, block, (size_t)extent->size, extent->offset) == extent->size;
}
