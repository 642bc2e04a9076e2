#include "analysis/host.h"

#include "analysis/amount.h"
#include "base/text.h"
#include "store/stack_reader.h"

struct host_time host_time(const struct analysis *analysis) {
    if (analysis->statistics.host.count == 0)
        return (struct host_time){0};
    const struct host_statistics *host = analysis->statistics.host.items;
    return (struct host_time){host->running_ns > 0 || host->sleeping_ns > 0,
                              amount_max(host->running_ns, 0),
                              amount_max(host->sleeping_ns, 0),
                              amount_max(host->idle_running_ns, 0),
                              amount_max(host->idle_sleeping_ns, 0),
                              amount_max(host->idle_own_sleeping_ns, 0)};
}

int64_t host_asleep_part(const struct analysis *analysis, int64_t own_ns) {
    struct host_time host = host_time(analysis);
    double sampled_ns = (double)host.idle_own_sleeping_ns + (double)host.idle_running_ns;
    /* The sleeps of several processes overlap. */
    if (analysis->catalog->processes.count > 1 && sampled_ns > (double)own_ns && sampled_ns > 0)
        return amount_round((double)own_ns * (double)host.idle_own_sleeping_ns / sampled_ns);
    return amount_max(amount_min(host.idle_own_sleeping_ns, own_ns), 0);
}

const struct function_statistics *host_hot_spot(const struct analysis *analysis,
                                                const struct function_statistics *other_than) {
    const struct function_statistics *best = NULL;
    for (size_t i = 0; i < analysis->statistics.host_functions.count; i++) {
        const struct function_statistics *function = &analysis->statistics.host_functions.items[i];
        if (!routine_is_outside_program(function->origin) && function != other_than &&
            function->between_ns > (best ? best->between_ns : 0))
            best = function;
    }
    return analysis->statistics.budget.neither_ns == UNKNOWN ? NULL : best;
}

bool host_append_function(const struct analysis *analysis,
                          const struct function_statistics *function, struct buffer *out,
                          struct error *error) {
    struct stack_reader *reader = stack_reader_open(analysis->trace, error);
    if (!reader)
        return false;
    struct routine_row routine = stack_reader_routine(reader, function->routine_id);
    struct buffer text = {0};
    routine_append_title(&routine, &text);
    if (routine.file && function->line > 0) {
        const char *slash = strrchr(routine.file, '/');
        buffer_format(&text, " (%s:%lld)", slash ? slash + 1 : routine.file,
                      (long long)function->line);
    }
    text_append_printable(out, text.data, text.size, false);
    buffer_free(&text);
    return stack_reader_close(reader, error);
}

bool host_lacks_samples(const struct analysis *analysis) {
    enum { LEAST_NS = 100000000, LEAST_PERCENT = 25 };
    const struct statistics *statistics = &analysis->statistics;
    int64_t working_ns = 0, unexplained_ns = 0;
    for (size_t i = 0; i < statistics->patterns.count; i++) {
        const struct pattern_statistics *found = &statistics->patterns.items[i];
        if (found->pattern == PATTERN_WORKING)
            working_ns = found->time_ns;
        if (found->pattern == PATTERN_PAUSE)
            amount_add(&unexplained_ns, found->time_ns);
    }
    for (size_t i = 0; i < statistics->patterns.count; i++)
        if (statistics->patterns.items[i].pattern == PATTERN_CALL_IN_PAUSE)
            unexplained_ns = amount_max(unexplained_ns - statistics->patterns.items[i].time_ns, 0);
    for (size_t i = 0; i < statistics->host_functions.count; i++) {
        const struct function_statistics *function = &statistics->host_functions.items[i];
        if (function->origin != ROUTINE_OPENCL && function->between_ns > 0)
            unexplained_ns = amount_max(unexplained_ns - function->between_ns, 0);
    }
    return unexplained_ns >= LEAST_NS && unexplained_ns >= working_ns / 100 * LEAST_PERCENT;
}
