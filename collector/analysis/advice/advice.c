#include "analysis/advice/rule.h"

#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

/* A finding needs all three: this much time, this share of the time in which devices were at work,
 * and this share of the run. Builds are left out of both, since caches make them come and go. */
enum { LEAST_STAKE_NS = 2000000, LEAST_WORKING_PERCENT = 5, LEAST_RUN_PERCENT = 1 };

enum { MOST_FINDINGS_PER_RULE = 5 };

enum judged_part { JUDGE_STEPS, JUDGE_WHOLE };

static const struct {
    const char *name;
    void (*run)(struct advisor *advisor);
    enum judged_part part;
} rules[] = {
#define RULE(function, name, part) {name, rule_##function, JUDGE_##part},
#include "analysis/advice/rules.def"
#undef RULE
};

struct finding *advisor_add(struct advisor *advisor, int64_t stake_ns, const char *action) {
    const struct time_budget *budget = &advisor->statistics->budget;
    if (stake_ns != UNKNOWN && stake_ns < advisor->least_stake_ns)
        return NULL;
    struct finding *finding = ARRAY_PUSH(advisor->advice->findings);
    /* Threads and queues can lose more time between them than has passed. */
    *finding = (struct finding){.rule = advisor->rule,
                                .action = action,
                                .stake_ns = amount_min(stake_ns, budget->wall_ns),
                                .wall_ns = budget->wall_ns,
                                .from_ns = UNKNOWN,
                                .to_ns = UNKNOWN};
    return finding;
}

struct finding *advisor_add_pattern(struct advisor *advisor,
                                    const struct pattern_statistics *pattern, int64_t stake_ns,
                                    const char *action) {
    struct finding *finding = advisor_add(advisor, stake_ns, action);
    if (finding) {
        finding->device_id = pattern->device_id;
        finding->call_id = pattern->call_id;
        finding->command_id = pattern->command_id;
        finding->from_ns = pattern->from_ns;
        finding->to_ns = pattern->to_ns;
    }
    return finding;
}

const struct pattern_statistics *advisor_next_pattern(const struct advisor *advisor,
                                                      enum pattern pattern,
                                                      const struct pattern_statistics *previous) {
    const struct pattern_statistics *records = advisor->statistics->patterns.items;
    for (size_t i = previous ? (size_t)(previous - records) + 1 : 0;
         i < advisor->statistics->patterns.count; i++)
        if (records[i].pattern == pattern)
            return &records[i];
    return NULL;
}

const struct pattern_statistics *advisor_longest_pattern(const struct advisor *advisor,
                                                         enum pattern pattern) {
    const struct pattern_statistics *longest = NULL;
    FOR_EACH_PATTERN(record, advisor, pattern) {
        if (!longest || record->time_ns > longest->time_ns)
            longest = record;
    }
    return longest;
}

bool advisor_has_found(const struct advisor *advisor, const char *rule) {
    for (size_t i = 0; i < advisor->advice->findings.count; i++)
        if (strcmp(advisor->advice->findings.items[i].rule, rule) == 0)
            return true;
    return false;
}

int64_t advisor_stake_of(const struct advisor *advisor, const char *rule) {
    int64_t stake_ns = 0;
    for (size_t i = 0; i < advisor->advice->findings.count; i++)
        if (strcmp(advisor->advice->findings.items[i].rule, rule) == 0)
            amount_add(&stake_ns, advisor->advice->findings.items[i].stake_ns);
    return stake_ns;
}

int64_t advisor_without_overhead(const struct advisor *advisor, int64_t time_ns) {
    const struct path_statistics *path = &advisor->statistics->path;
    int64_t host_ns = path->overhead_ns;
    for (enum path_part part = 0; part < PATH_PART_COUNT; part++)
        if (part != PATH_KERNELS && part != PATH_TINY_KERNELS && part != PATH_TRANSFERS &&
            part != PATH_PROFILER)
            amount_add(&host_ns, path->part_ns[part]);
    if (host_ns <= 0 || time_ns <= 0)
        return time_ns;
    return amount_round((double)time_ns * (1 - (double)path->overhead_ns / (double)host_ns));
}

bool advisor_device_is(const struct advisor *advisor, int64_t device_id, const char *type) {
    return strcmp(catalog_device(advisor->analysis->catalog, device_id)->type, type) == 0;
}

int64_t advisor_device_number(struct advisor *advisor, int64_t device_id, int query) {
    struct trace *trace = advisor->analysis->trace;
    sqlite3_stmt *row =
        trace_prepare(trace, "SELECT value FROM device_property WHERE device_id = ? AND query = ?",
                      advisor->error);
    int64_t number = UNKNOWN;
    if (row) {
        sqlite3_bind_int64(row, 1, device_id);
        sqlite3_bind_int(row, 2, query);
        if (sqlite3_step(row) == SQLITE_ROW)
            number = trace_column_integer(row, 0);
    }
    advisor->has_failed |= !row || !trace_finalize(trace, row, advisor->error);
    return number;
}

enum memory_kind advisor_memory_kind(struct advisor *advisor, int64_t device_id) {
    if (advisor_device_is(advisor, device_id, "cpu"))
        return MEMORY_KIND_HOST;
    int64_t is_unified = advisor_device_number(advisor, device_id, CL_DEVICE_HOST_UNIFIED_MEMORY);
    return is_unified == UNKNOWN ? MEMORY_KIND_UNKNOWN
           : is_unified          ? MEMORY_KIND_HOST
                                 : MEMORY_KIND_OWN;
}

struct unit_text advice_percent(int64_t part, int64_t whole) {
    struct unit_text result;
    double share = part > 0 && whole > 0 ? (double)amount_min(part, whole) / (double)whole : 0;
    snprintf(result.text, sizeof result.text, "%d%%", (int)amount_round(share * 100));
    return result;
}

struct unit_text advice_rate(double gb_per_s) {
    struct unit_text result;
    long long tenths = gb_per_s > 0 ? amount_round(gb_per_s * 10) : 0;
    snprintf(result.text, sizeof result.text, "%lld.%lld GB/s", tenths / 10, tenths % 10);
    return result;
}

void advice_append_copies(const struct pattern_statistics *copies, struct buffer *out) {
    buffer_format(out, "%s %s%s of %s%s", units_count(copies->count).text,
                  copies->variant == DIRECTION_HOST_TO_DEVICE ? "write" : "read",
                  copies->count == 1 ? "" : "s",
                  units_bytes(amount_mean(copies->bytes, copies->count)).text,
                  copies->count == 1 ? "" : " on average");
}

/* Stable, so that findings with no time at stake stay in the order of their rule. */
static void rank(struct finding *findings, size_t count) {
    for (size_t i = 1; i < count; i++) {
        struct finding finding = findings[i];
        size_t place = i;
        for (; place > 0 && findings[place - 1].stake_ns < finding.stake_ns; place--)
            findings[place] = findings[place - 1];
        findings[place] = finding;
    }
}

static void keep_first(struct advice *advice, size_t count) {
    while (advice->findings.count > count) {
        struct finding *finding = &advice->findings.items[--advice->findings.count];
        buffer_free(&finding->evidence);
        buffer_free(&finding->change);
        buffer_free(&finding->host_function);
    }
}

/* The cost is an estimate, so a tenth of the time is left in any case. */
static int64_t less_cost(int64_t time_ns, int64_t cost_ns) {
    return time_ns > 0 ? amount_max(time_ns - cost_ns, time_ns / 10) : 0;
}

/* The path of a whole run also has what clprof cost before the first command. */
static int64_t cost_while_working_ns(const struct analysis *analysis) {
    const struct path_statistics *path = &analysis->statistics.path;
    int64_t startup_ns = analysis->scope.is_whole_run
                             ? amount_max(analysis->catalog->run.startup_overhead_ns, 0)
                             : 0;
    return amount_max(path->part_ns[PATH_PROFILER] - startup_ns, path->overhead_ns);
}

static void set_least_stake(struct advisor *advisor) {
    const struct time_budget *budget = &advisor->statistics->budget;
    const struct pattern_statistics *working = advisor_next_pattern(advisor, PATTERN_WORKING, NULL);
    int64_t run_ns = less_cost(budget->wall_ns - amount_max(budget->any_building_ns, 0),
                               advisor->statistics->path.part_ns[PATH_PROFILER]);
    int64_t cost_ns = cost_while_working_ns(advisor->analysis);
    int64_t device_ns = working ? less_cost(working->device_ns, cost_ns) : run_ns;
    advisor->working_ns = working ? amount_max(working->time_ns, 0) : 0;
    advisor->own_working_ns = less_cost(advisor->working_ns, cost_ns);
    advisor->least_stake_ns =
        amount_max(amount_max(LEAST_STAKE_NS, run_ns / 100 * LEAST_RUN_PERCENT),
                   device_ns / 100 * LEAST_WORKING_PERCENT);
}

static void run_rule(struct advisor *advisor, size_t rule, struct analysis *analysis) {
    advisor->analysis = analysis;
    advisor->statistics = &analysis->statistics;
    set_least_stake(advisor);
    rules[rule].run(advisor);
}

/* Whether the program has further loops or device work, which are more than start-up. */
static bool works_outside_steps(const struct analysis *analysis) {
    enum { LEAST_PERCENT = 20 };
    if (!analysis->steady)
        return false;
    const struct statistics *all = &analysis->statistics;
    const struct time_budget *steps = &analysis->steady->statistics.budget;
    int64_t loops_ns = 0;
    for (size_t i = 1; i < all->loops.count; i++)
        if (all->loops.items[i].from_ns >= steps->to_ns ||
            all->loops.items[i].to_ns <= steps->from_ns)
            amount_add(&loops_ns, all->loops.items[i].steps.total_ns);
    int64_t busy_ns =
        amount_max(all->budget.device_busy_ns, 0) - amount_max(steps->device_busy_ns, 0);
    return amount_max(loops_ns, busy_ns) >= steps->wall_ns / 100 * LEAST_PERCENT;
}

bool advice_find(struct analysis *analysis, struct advice *advice, struct error *error) {
    *advice = (struct advice){0};
    struct advisor advisor = {.verdict = verdict_reach(analysis), .advice = advice, .error = error};
    bool has_other_work = works_outside_steps(analysis);
    for (size_t i = 0; i < COUNT_OF(rules) && !advisor.has_failed; i++) {
        size_t first = advice->findings.count;
        advisor.rule = rules[i].name;
        if (rules[i].part == JUDGE_WHOLE || has_other_work)
            run_rule(&advisor, i, analysis);
        if (rules[i].part == JUDGE_STEPS && advice->findings.count == first)
            run_rule(&advisor, i, advisor.verdict.judged);
        if (advice->findings.count > first)
            rank(advice->findings.items + first, advice->findings.count - first);
        keep_first(advice, first + MOST_FINDINGS_PER_RULE);
    }
    rank(advice->findings.items, advice->findings.count);
    return !advisor.has_failed;
}

void advice_free(struct advice *advice) {
    keep_first(advice, 0);
    free(advice->findings.items);
    *advice = (struct advice){0};
}
