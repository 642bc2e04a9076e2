#include "compare/comparison.h"

#include "analysis/diff/diff.h"
#include "analysis/totals.h"

static void append_other_device(GString *text, const struct table *kernels) {
    for (size_t i = 0; i < kernels->rows.count; i++) {
        const struct table_row *row = &kernels->rows.items[i];
        struct datum old = row_datum(kernels, row, "old_device"),
                     new = row_datum(kernels, row, "new_device");
        if (old.is_known && new.is_known && !g_str_equal(old.text, new.text)) {
            g_autofree char *old_name = row_text(kernels, row, "old_device");
            g_autofree char *new_name = row_text(kernels, row, "new_device");
            g_string_append_printf(text, "The old run was on %s, and the new one on %s. ", old_name,
                                   new_name);
            return;
        }
    }
}

static char *describe_doubts(struct analysis *const runs[RUN_COUNT], const struct diff *diff) {
    GString *text = g_string_new(NULL);
    append_other_device(text, diff->tables[DIFF_KERNELS]);
    if (diff->differ_in_method)
        g_string_append(text, "The runs were timed in different ways, so some rows have no "
                              "verdict. Record both with --timing events. ");
    for (int run = 0; run < RUN_COUNT; run++) {
        const char *name = run == OLD_RUN ? "old" : "new";
        if (!catalog_has_whole_run(runs[run]->catalog))
            g_string_append_printf(
                text, "The %s trace does not hold a whole run, so its totals may be too low. ",
                name);
        if (totals_of(&runs[run]->statistics).overlap_ns > 0)
            g_string_append_printf(
                text, "The driver’s times overlap in the %s trace, so its totals are too high. ",
                name);
    }
    const struct table *summary = diff->tables[DIFF_SUMMARY];
    for (size_t i = 0; i < summary->notes.count; i++)
        g_string_append_printf(text, "%s ", summary->notes.items[i]);
    return g_strchomp(g_string_free(text, false));
}

struct comparison *comparison_load(const char *old_path, struct trace *new_trace, bool is_steady,
                                   const struct progress *progress, struct error *error) {
    struct comparison *comparison = g_new0(struct comparison, 1);
    struct trace *traces[RUN_COUNT] = {trace_open(old_path, error), new_trace};
    struct scope_request part = {.range = WHOLE_RUN, .is_steady = is_steady};
    struct analysis **runs = comparison->runs;
    bool ok = traces[OLD_RUN] != NULL;
    for (int run = 0; ok && run < RUN_COUNT; run++) {
        runs[run] = analysis_open_part(traces[run], &part, progress, error);
        ok = runs[run] != NULL;
    }
    struct diff diff = {0};
    ok = ok && diff_compute(runs[OLD_RUN], runs[NEW_RUN], &diff, error);
    if (ok) {
        comparison->doubts = describe_doubts(runs, &diff);
        comparison->tables = report_of_tables(diff.tables, DIFF_TABLE_COUNT);
        memset(diff.tables, 0, sizeof diff.tables);
    }
    diff_free(&diff);
    for (int run = 0; run < RUN_COUNT; run++)
        report_let_go_of_trace(runs[run]);
    trace_close(traces[OLD_RUN]);
    if (!ok)
        g_clear_pointer(&comparison, comparison_free);
    return comparison;
}

void comparison_free(struct comparison *comparison) {
    if (!comparison)
        return;
    report_unref(comparison->tables);
    for (int run = 0; run < RUN_COUNT; run++)
        analysis_free(comparison->runs[run]);
    g_free(comparison->doubts);
    g_free(comparison);
}

const struct kernel_statistics *comparison_kernel(const struct comparison *comparison,
                                                  const struct table_row *row, int run) {
    const struct table *table = report_table(comparison->tables, "kernels");
    const struct analysis *analysis = comparison->runs[run];
    struct datum code = row_datum(table, row, run == OLD_RUN ? "old_code_id" : "new_code_id");
    for (size_t i = 0; code.is_known && i < analysis->statistics.kernels.count; i++)
        if (analysis->statistics.kernels.items[i].code_id == code.integer)
            return &analysis->statistics.kernels.items[i];
    return NULL;
}
