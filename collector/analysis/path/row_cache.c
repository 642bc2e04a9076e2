#include "analysis/path/row_cache.h"

#include "analysis/amount.h"
#include "base/alloc.h"

#include <stdlib.h>

enum { HELD_BLOCKS = 32, MOST_DEPENDENCIES = 16 * BLOCK_ROWS };

struct listed_block {
    struct block block;
    /* For calls, the earliest start from this block on. For commands, the latest end before it. */
    int64_t bound_ns;
};

struct dependency {
    int64_t command_id, waits_for_id;
};

struct held_block {
    const struct listed_block *listed;
    struct block_rows rows;
    int64_t latest_end_ns[BLOCK_ROWS];
    bool has_dependencies;
    ARRAY(struct dependency) dependencies;
};

struct row_table {
    ARRAY(struct listed_block) blocks;
    struct held_block *held[HELD_BLOCKS];
    size_t last; /* the block that was asked for last */
};

struct row_cache {
    struct trace *trace;
    struct block_reader *reader;
    sqlite3_stmt *dependencies, *arguments;
    struct row_table calls, commands;
    int64_t last_command_id;
    struct error *error;
    bool has_failed;
};

static bool list_blocks(struct row_cache *cache, struct row_table *table, const char *sql) {
    sqlite3_stmt *rows = trace_prepare(cache->trace, sql, cache->error);
    while (rows && sqlite3_step(rows) == SQLITE_ROW) {
        int64_t id = sqlite3_column_int64(rows, 0);
        struct time_range times = {sqlite3_column_int64(rows, 1), sqlite3_column_int64(rows, 2)};
        if (id >= 0 && id < AMOUNT_MAX >> BLOCK_SHIFT)
            *ARRAY_PUSH(table->blocks) =
                (struct listed_block){.block = {times, id << BLOCK_SHIFT, table == &cache->calls}};
    }
    return rows && trace_finalize(cache->trace, rows, cache->error);
}

struct row_cache *row_cache_open(struct trace *trace, struct error *error) {
    struct row_cache *cache = alloc_zeroed(1, sizeof *cache);
    *cache = (struct row_cache){trace, block_reader_open(trace, WHOLE_RUN, error), .error = error};
    cache->dependencies = trace_prepare(trace,
                                        "SELECT command_id, waits_for_id FROM dependency WHERE "
                                        "command_id BETWEEN ? AND ? ORDER BY command_id",
                                        error);
    cache->arguments = trace_prepare(trace, "SELECT arguments FROM call WHERE id = ?", error);
    cache->has_failed = !cache->reader || !cache->dependencies || !cache->arguments ||
                        !list_blocks(cache, &cache->calls,
                                     "SELECT id, start_ns, end_ns FROM call_block ORDER BY 1") ||
                        !list_blocks(cache, &cache->commands,
                                     "SELECT id, start_ns, end_ns FROM command_block ORDER BY 1");
    int64_t start_ns = INT64_MAX, end_ns = 0;
    for (size_t i = cache->calls.blocks.count; i-- > 0;) {
        struct listed_block *listed = &cache->calls.blocks.items[i];
        listed->bound_ns = start_ns = amount_min(start_ns, listed->block.times.from_ns);
    }
    for (size_t i = 0; i < cache->commands.blocks.count; i++) {
        cache->commands.blocks.items[i].bound_ns = end_ns;
        end_ns = amount_max(end_ns, cache->commands.blocks.items[i].block.times.to_ns);
    }
    return cache;
}

static void free_table(struct row_table *table) {
    for (size_t i = 0; i < HELD_BLOCKS; i++) {
        if (table->held[i])
            free(table->held[i]->dependencies.items);
        free(table->held[i]);
    }
    free(table->blocks.items);
}

bool row_cache_close(struct row_cache *cache) {
    bool ok = !cache->has_failed;
    free_table(&cache->calls);
    free_table(&cache->commands);
    block_reader_close(cache->reader);
    sqlite3_finalize(cache->dependencies);
    sqlite3_finalize(cache->arguments);
    free(cache);
    return ok;
}

static struct held_block *hold(struct row_cache *cache, struct row_table *table, size_t index) {
    const struct listed_block *listed = &table->blocks.items[index];
    struct held_block **place = &table->held[index % HELD_BLOCKS];
    struct held_block *held = *place = *place ? *place : alloc_zeroed(1, sizeof **place);
    table->last = index;
    if (held->listed == listed)
        return held;
    held->listed = listed;
    held->has_dependencies = false;
    cache->has_failed = cache->has_failed || !block_reader_read(cache->reader, &listed->block,
                                                                &held->rows, cache->error);
    if (cache->has_failed)
        held->rows.count = 0;
    int64_t end_ns = listed->bound_ns;
    for (size_t i = 0; !listed->block.has_calls && i < held->rows.count; i++)
        held->latest_end_ns[i] = end_ns = amount_max(end_ns, held->rows.commands[i].end_ns);
    return held;
}

/* How many blocks begin at or below the id. */
static size_t count_blocks(const struct row_table *table, int64_t id) {
    size_t low = 0, high = table->blocks.count;
    if (high && table->blocks.items[table->last].block.first_id >> BLOCK_SHIFT == id >> BLOCK_SHIFT)
        return table->last + 1;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->blocks.items[middle].block.first_id <= id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int64_t id_at(const struct held_block *held, size_t row) {
    return held->listed->block.has_calls ? held->rows.calls[row].id : held->rows.commands[row].id;
}

/* How many rows have this id or a lower one. Ids seldom have holes, so the first guess is right. */
static size_t count_rows(const struct held_block *held, int64_t id) {
    size_t count = held->rows.count;
    if (count == 0 || id < id_at(held, 0))
        return 0;
    count = (size_t)amount_min((int64_t)count - 1, id - id_at(held, 0)) + 1;
    while (id_at(held, count - 1) > id)
        count--;
    return count;
}

static struct held_block *search(struct row_cache *cache, struct row_table *table, int64_t id,
                                 int direction, size_t *row) {
    id = amount_min(amount_max(id, 0), AMOUNT_MAX);
    size_t count = count_blocks(table, id);
    /* Going down, the index wraps round past the first block. */
    for (size_t index = count - (count > 0 || direction < 0);
         index < table->blocks.count && !cache->has_failed; index += (size_t)direction) {
        struct held_block *held = hold(cache, table, index);
        *row = direction < 0 ? count_rows(held, id) - 1 : count_rows(held, id - 1);
        if (*row < held->rows.count)
            return held;
    }
    return NULL;
}

/* Nearly always the row exists, in a full block that was also asked for last. */
static inline struct held_block *find(struct row_cache *cache, struct row_table *table, int64_t id,
                                      int direction, size_t *row) {
    struct held_block *held = table->held[table->last % HELD_BLOCKS];
    *row = (uint64_t)id % BLOCK_ROWS;
    return held && held->rows.count == BLOCK_ROWS && id_at(held, *row) == id && !cache->has_failed
               ? held
               : search(cache, table, id, direction, row);
}

struct call_row row_cache_call(struct row_cache *cache, int64_t id, int direction) {
    size_t row;
    const struct held_block *held = find(cache, &cache->calls, id, direction, &row);
    return held ? held->rows.calls[row] : (struct call_row){0};
}

struct command_row row_cache_command(struct row_cache *cache, int64_t id, int direction) {
    size_t row;
    const struct held_block *held = find(cache, &cache->commands, id, direction, &row);
    return held ? held->rows.commands[row] : (struct command_row){0};
}

int64_t row_cache_last_call_id(const struct row_cache *cache, int64_t time_ns) {
    size_t count = cache->calls.blocks.count;
    while (count > 0 && cache->calls.blocks.items[count - 1].bound_ns > time_ns)
        count--;
    return count ? cache->calls.blocks.items[count - 1].block.first_id + BLOCK_ROWS - 1 : 0;
}

static bool is_enqueued_by(struct row_cache *cache, int64_t id, int64_t call_id) {
    size_t row;
    const struct held_block *held = find(cache, &cache->commands, id, 1, &row);
    return held && held->rows.commands[row].call_id <= call_id;
}

/* The answer is mostly near the last, so the search widens from there. */
int64_t row_cache_last_command_id(struct row_cache *cache, int64_t call_id) {
    int64_t low = cache->last_command_id, high = low + 1;
    for (int64_t step = 1; low > 0 && !is_enqueued_by(cache, low, call_id); step *= 2) {
        high = low;
        low = amount_max(low - step, 0);
    }
    for (int64_t step = 1; high < AMOUNT_MAX && is_enqueued_by(cache, high, call_id); step *= 2) {
        low = high;
        high += step;
    }
    while (high - low > 1) {
        int64_t middle = low + (high - low) / 2;
        *(is_enqueued_by(cache, middle, call_id) ? &low : &high) = middle;
    }
    return cache->last_command_id = low;
}

int64_t row_cache_latest_end_ns(struct row_cache *cache, int64_t id) {
    size_t row;
    const struct held_block *held = find(cache, &cache->commands, id, -1, &row);
    return held ? held->latest_end_ns[row] : 0;
}

static void end_query(struct row_cache *cache, sqlite3_stmt *query) {
    if (sqlite3_reset(query) != SQLITE_OK && !cache->has_failed)
        cache->has_failed = !trace_fail(cache->trace, cache->error);
}

static void read_dependencies(struct row_cache *cache, struct held_block *held) {
    sqlite3_stmt *rows = cache->dependencies;
    held->has_dependencies = true;
    held->dependencies.count = 0;
    sqlite3_bind_int64(rows, 1, held->listed->block.first_id);
    sqlite3_bind_int64(rows, 2, held->listed->block.first_id + BLOCK_ROWS - 1);
    while (held->dependencies.count < MOST_DEPENDENCIES && sqlite3_step(rows) == SQLITE_ROW)
        *ARRAY_PUSH(held->dependencies) =
            (struct dependency){sqlite3_column_int64(rows, 0), sqlite3_column_int64(rows, 1)};
    end_query(cache, rows);
}

size_t row_cache_wait_list(struct row_cache *cache, int64_t id, int64_t *ids, size_t room) {
    size_t row, count = 0, low = 0;
    struct held_block *held = find(cache, &cache->commands, id, -1, &row);
    if (!held)
        return 0;
    if (!held->has_dependencies)
        read_dependencies(cache, held);
    const struct dependency *all = held->dependencies.items;
    for (size_t high = held->dependencies.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (all[middle].command_id < id)
            low = middle + 1;
        else
            high = middle;
    }
    for (; count < room && low < held->dependencies.count && all[low].command_id == id; low++)
        ids[count++] = all[low].waits_for_id;
    return count;
}

const uint8_t *row_cache_arguments(struct row_cache *cache, int64_t call_id, size_t *size) {
    *size = 0;
    if (cache->has_failed)
        return NULL;
    end_query(cache, cache->arguments);
    sqlite3_bind_int64(cache->arguments, 1, call_id);
    if (sqlite3_step(cache->arguments) != SQLITE_ROW) {
        end_query(cache, cache->arguments);
        return NULL;
    }
    const uint8_t *data = sqlite3_column_blob(cache->arguments, 0);
    *size = (size_t)sqlite3_column_bytes(cache->arguments, 0);
    return data;
}
