/* A temporary copy of a trace's calls and commands. The statistics read each row several times, and
 * the copy gives it back ten times as fast as SQLite. A writer fills it as it stores the rows, and
 * a reader in its first pass over them. It holds only full blocks, without the calls' arguments;
 * for the rest, ask SQLite. */
#pragma once

#include "store/row_codec.h"

#include <endian.h>
#include <string.h>

enum copied_table { COPIED_CALLS, COPIED_COMMANDS, COPIED_TABLE_COUNT };

/* Each value is `width` bytes long, and holds its distance from `base`. */
struct copied_column {
    int64_t base;
    uint64_t mask, null_code;
    uint32_t offset, width;
};

struct copied_block {
    struct copied_column columns[COMMAND_INTEGERS];
    uint8_t data[(COMMAND_INTEGERS * BLOCK_ROWS + 1) * sizeof(int64_t)];
};

static inline int64_t copied_value(const struct copied_block *block,
                                   const struct copied_column *column, size_t row) {
    uint64_t code;
    memcpy(&code, block->data + column->offset + row * column->width, sizeof code);
    code = le64toh(code) & column->mask;
    return code == column->null_code ? UNKNOWN : (int64_t)((uint64_t)column->base + code);
}

struct block_copy;

/* Its file has no name. Blocks that would take it past `most_bytes` get no copy. */
struct block_copy *block_copy_create(const char *folder, int64_t most_bytes);
void block_copy_free(struct block_copy *copy); /* accepts NULL */

/* For another thread: it holds the blocks that `copy` has now, and takes no more. */
struct block_copy *block_copy_share(const struct block_copy *copy);

/* These take what row_encode_call or row_encode_command gave: for one row, or for each row of a
 * block in turn. */
void block_copy_add_row(struct block_copy *copy, enum copied_table table, const int64_t *values);
void block_copy_add_block(struct block_copy *copy, enum copied_table table, int64_t block_id,
                          const int64_t *values);

/* These accept NULL, which holds and wants nothing. Reading is false if the block has no copy. */
bool block_copy_is_empty(const struct block_copy *copy);
bool block_copy_wants(const struct block_copy *copy, enum copied_table table, int64_t block_id);
bool block_copy_read(const struct block_copy *copy, enum copied_table table, int64_t block_id,
                     struct copied_block *block);
