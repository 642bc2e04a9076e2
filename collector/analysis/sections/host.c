/* The functions that the host was in, by the CPU samples. */
#include "analysis/section.h"

#include "analysis/amount.h"
#include "analysis/host.h"
#include "base/units.h"
#include "store/stack_reader.h"

#include <stdlib.h>

static const struct column columns[] = {
    COLUMN("function", NULL, TEXT),
    COLUMN(NULL, "Host function", TEXT),
    COLUMN("file", NULL, TEXT),
    COLUMN("line", NULL, NUMBER),
    COLUMN("module", NULL, TEXT),
    COLUMN("origin", NULL, TEXT),
    COLUMN(NULL, "Where", TEXT, .optional = 2),
    COLUMN("device_idle_ns", "Device idle", DURATION),
    COLUMN("own_ns", "Own", DURATION, .optional = 4),
    COLUMN("self_ns", "Self", DURATION, .optional = 1),
    COLUMN("total_ns", "Total", DURATION),
    COLUMN("running_ns", "Running", DURATION, .optional = 5),
    COLUMN("sleeping_ns", "Asleep", DURATION, .optional = 3),
    COLUMN("total_device_idle_ns", NULL, DURATION),
};

static int compare_functions(const void *a, const void *b, void *knows_idle) {
    const struct function_statistics *left = *(const struct function_statistics *const *)a,
                                     *right = *(const struct function_statistics *const *)b;
    bool by_idle = *(const bool *)knows_idle;
    const int64_t keys[][2] = {{by_idle ? left->idle_ns : 0, by_idle ? right->idle_ns : 0},
                               {left->own_ns, right->own_ns},
                               {left->self_ns, right->self_ns},
                               {left->running_ns, right->running_ns},
                               {left->sleeping_ns, right->sleeping_ns},
                               {left->routine_id, right->routine_id}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] > keys[i][1] ? -1 : 1;
    return 0;
}

static void add_row(struct table *table, const struct function_statistics *function,
                    const struct routine_row *routine, bool knows_idle) {
    static const char *const origins[ROUTINE_ORIGIN_COUNT] = {"library", "program", "program",
                                                              "opencl", "clprof"};
    struct buffer title = {0}, where = {0};
    routine_append_title(routine, &title);
    const char *path = routine->file ? routine->file : routine->name ? routine->module : NULL;
    if (path)
        buffer_append_text(&where, strrchr(path, '/') ? strrchr(path, '/') + 1 : path);
    if (routine->file && function->line > 0)
        buffer_format(&where, ":%lld", (long long)function->line);
    int64_t total_ns = UNKNOWN;
    amount_add(&total_ns, function->running_ns);
    amount_add(&total_ns, function->sleeping_ns);
    TABLE_ADD(table, datum_text(routine->name), datum_text(buffer_text(&title)),
              datum_text(routine->file), datum_id(function->line), datum_text(routine->module),
              datum_text(origins[routine->origin]), datum_text(path ? buffer_text(&where) : NULL),
              datum_integer(knows_idle ? function->idle_ns : UNKNOWN),
              datum_integer(function->own_ns), datum_integer(function->self_ns),
              datum_integer(total_ns), datum_integer(function->running_ns),
              datum_integer(function->sleeping_ns),
              datum_integer(knows_idle ? function->total_idle_ns : UNKNOWN));
    buffer_free(&title);
    buffer_free(&where);
}

static bool add_notes(struct analysis *analysis, struct table *table, struct error *error) {
    struct host_time host = host_time(analysis);
    if (table->rows.count)
        table_add_note(
            table,
            "From samples: %s running and %s asleep. Own is the time in a function "
            "and in the libraries that it calls, except OpenCL. Device idle is the part of Own "
            "in which no device had work.",
            units_duration(host.running_ns).text, units_duration(host.sleeping_ns).text);
    sqlite3_stmt *notices =
        trace_prepare(analysis->trace,
                      "SELECT text FROM notice WHERE topic = 'no_cpu_samples' ORDER BY id", error);
    while (notices && sqlite3_step(notices) == SQLITE_ROW)
        table_add_note(table, "%s", trace_column_text(notices, 0, ""));
    if (table->notes.count == 0)
        table_add_note(table, "There are no CPU samples.");
    return notices && trace_finalize(analysis->trace, notices, error);
}

static bool fill(struct analysis *analysis, struct table *table, struct error *error) {
    const struct statistics *statistics = &analysis->statistics;
    struct stack_reader *reader = stack_reader_open(analysis->trace, error);
    if (!reader)
        return false;
    bool knows_idle = statistics->budget.neither_ns != UNKNOWN;
    size_t count = statistics->host_functions.count;
    const struct function_statistics **ranked = alloc_zeroed(count + 1, sizeof(void *));
    for (size_t i = 0; i < count; i++)
        ranked[i] = &statistics->host_functions.items[i];
    qsort_r(ranked, count, sizeof(void *), compare_functions, &knows_idle);
    for (size_t i = 0; i < count; i++) {
        struct routine_row routine = stack_reader_routine(reader, ranked[i]->routine_id);
        add_row(table, ranked[i], &routine, knows_idle);
    }
    free(ranked);
    return stack_reader_close(reader, error) && add_notes(analysis, table, error);
}

const struct section host_section = {
    .name = "host",
    .title = "Host functions",
    .brief_rows = 12,
    SECTION_COLUMNS(columns),
    .fill = fill,
};
