#include "analysis/patterns/examples.h"

#include "base/map.h"

/* One instance in each run of 2^halvings is kept, at a place that differs from run to run so that
 * it cannot fall into step with the program's loop. */
void examples_add(struct examples *examples, struct example example) {
    int64_t mask = (INT64_C(1) << examples->halvings) - 1;
    int64_t run = examples->seen >> examples->halvings, place = examples->seen++ & mask;
    if (place != (int64_t)(map_hash(&run, sizeof run, 0) & (uint64_t)mask))
        return;
    examples->items[examples->count++] = example;
    if (examples->count < EXAMPLES_KEPT)
        return;
    uint64_t coins = map_hash(&examples->seen, sizeof examples->seen, 0);
    examples->count /= 2;
    for (int i = 0; i < examples->count; i++)
        examples->items[i] = examples->items[2 * i + (int)(coins >> i & 1)];
    examples->halvings++;
    examples->seen = (int64_t)examples->count << examples->halvings;
}

bool examples_choose(const struct examples *examples, struct trace *trace,
                     struct pattern_statistics *record, struct error *error) {
    sqlite3_stmt *select = trace_prepare(
        trace,
        "SELECT id, name_id, site_id FROM call "
        "WHERE id = coalesce(nullif(?1, 0), (SELECT call_id FROM command WHERE id = ?2))",
        error);
    if (!select)
        return false;
    struct {
        int64_t id, name_id, site_id;
    } calls[EXAMPLES_KEPT] = {{0}};
    for (int i = 0; i < examples->count; i++) {
        sqlite3_bind_int64(select, 1, examples->items[i].call_id);
        sqlite3_bind_int64(select, 2, examples->items[i].command_id);
        if (sqlite3_step(select) == SQLITE_ROW) {
            calls[i].id = trace_column_integer(select, 0);
            calls[i].name_id = trace_column_integer(select, 1);
            calls[i].site_id = sqlite3_column_int64(select, 2);
        }
        if (sqlite3_reset(select) != SQLITE_OK) {
            sqlite3_finalize(select);
            return trace_fail(trace, error);
        }
    }
    int most_votes = 0;
    /* From the middle on, since the first instances are often warm-up. */
    for (int step = 0; step < examples->count; step++) {
        int i = (step + examples->count / 2) % examples->count, votes = 0;
        for (int other = 0; other < examples->count; other++)
            votes += calls[other].site_id == calls[i].site_id &&
                     calls[other].name_id == calls[i].name_id;
        if (votes <= most_votes)
            continue;
        most_votes = votes;
        record->call_id = calls[i].id > 0 ? calls[i].id : 0;
        record->command_id = examples->items[i].command_id;
        record->from_ns = examples->items[i].from_ns;
        record->to_ns = examples->items[i].to_ns;
    }
    return trace_finalize(trace, select, error);
}
