#include "analysis/tally/host_functions.h"

#include "analysis/amount.h"
#include "analysis/records.h"

enum { MAX_WAITING_STACKS = 1 << 15 };

struct function_tally {
    struct function_statistics record;
    int64_t last_visit; /* so that a function that calls itself counts once */
    int64_t line_ns;    /* the weight of `record.line` */
};

void host_functions_start(struct host_functions *functions, struct trace *trace) {
    *functions = (struct host_functions){.trace = trace,
                                         .stacks = MAP_OF(struct stack_time),
                                         .functions = MAP_OF(struct function_tally),
                                         .lines = MAP_OF(int64_t),
                                         .flame = FLAME_TALLY_EMPTY};
}

static struct function_tally *find_function(struct host_functions *functions,
                                            const struct stack_frame *frame) {
    struct function_tally *function =
        map_insert(&functions->functions, (uint64_t)frame->routine_id, NULL);
    function->record.routine_id = frame->routine_id;
    function->record.origin = frame->origin;
    return function;
}

static void add_both(int64_t *total, int64_t running_ns, int64_t sleeping_ns) {
    amount_add(total, running_ns);
    amount_add(total, sleeping_ns);
}

/* A function's line is where it held the devices up most, or failing that where it spent most. */
static void add_to_line(struct host_functions *functions, struct function_tally *function,
                        int64_t line, const struct stack_time *time) {
    enum { OTHER_TIME_DIVISOR = 16 };
    const int64_t key[] = {function->record.routine_id, line};
    int64_t *line_ns = map_insert(&functions->lines, map_hash(key, sizeof key, 0), NULL);
    add_both(line_ns, time->running.between_ns, time->sleeping.between_ns);
    add_both(line_ns, time->running.all_ns / OTHER_TIME_DIVISOR,
             time->sleeping.all_ns / OTHER_TIME_DIVISOR);
    if (*line_ns > function->line_ns ||
        (*line_ns == function->line_ns && line < function->record.line)) {
        function->line_ns = *line_ns;
        function->record.line = line;
    }
}

static void add_to_owner(struct host_functions *functions, const struct stack_frame *owner,
                         const struct stack_time *time) {
    struct function_tally *function = find_function(functions, owner);
    struct function_statistics *record = &function->record;
    add_both(&record->own_ns, time->running.all_ns, time->sleeping.all_ns);
    add_both(&record->idle_ns, time->running.idle_ns, time->sleeping.idle_ns);
    add_both(&record->between_ns, time->running.between_ns, time->sleeping.between_ns);
    amount_add(&record->between_sleeping_ns, time->sleeping.between_ns);
    if (owner->line > 0)
        add_to_line(functions, function, owner->line, time);
}

static void add_stack(struct host_functions *functions, int64_t stack_id,
                      const struct stack_time *time) {
    const struct stack_frame *frames;
    size_t count = stack_reader_frames(functions->reader, stack_id, &frames);
    bool is_in_call = false;
    functions->visits++;
    for (size_t i = 0; i < count; i++) {
        struct function_tally *function = find_function(functions, &frames[i]);
        is_in_call |= routine_is_outside_program(frames[i].origin);
        if (i == 0)
            add_both(&function->record.self_ns, time->running.all_ns, time->sleeping.all_ns);
        if (function->last_visit == functions->visits)
            continue;
        function->last_visit = functions->visits;
        amount_add(&function->record.running_ns, time->running.all_ns);
        amount_add(&function->record.sleeping_ns, time->sleeping.all_ns);
        add_both(&function->record.total_idle_ns, time->running.idle_ns, time->sleeping.idle_ns);
    }
    if (count > 0)
        add_to_owner(functions, stack_owner(frames, count), time);
    struct flame_node times = {.running_ns = time->running.all_ns,
                               .sleeping_ns = time->sleeping.all_ns};
    add_both(&times.idle_ns, time->running.idle_ns, time->sleeping.idle_ns);
    flame_tally_add(&functions->flame, frames, count, &times);
    struct host_statistics *totals = &functions->totals;
    amount_add(&totals->running_ns, time->running.all_ns);
    amount_add(&totals->sleeping_ns, time->sleeping.all_ns);
    amount_add(&totals->idle_running_ns, time->running.idle_ns);
    amount_add(&totals->idle_sleeping_ns, time->sleeping.idle_ns);
    amount_add(&totals->idle_own_sleeping_ns, is_in_call ? 0 : time->sleeping.idle_ns);
}

static void add_waiting_stacks(struct host_functions *functions) {
    if (!functions->reader && !functions->has_failed && functions->stacks.count > 0)
        functions->has_failed =
            !(functions->reader = stack_reader_open(functions->trace, &functions->error));
    size_t cursor = 0;
    uint64_t stack_id;
    for (const struct stack_time *time;
         functions->reader && (time = map_next(&functions->stacks, &cursor, &stack_id));)
        add_stack(functions, (int64_t)stack_id, time);
    map_free(&functions->stacks);
}

struct stack_time *host_functions_at(struct host_functions *functions, int64_t stack_id) {
    if (functions->stacks.count >= MAX_WAITING_STACKS)
        add_waiting_stacks(functions);
    return map_insert(&functions->stacks, (uint64_t)stack_id, NULL);
}

bool host_functions_finish(struct host_functions *functions, struct statistics *statistics,
                           struct error *error) {
    add_waiting_stacks(functions);
    statistics->host.items[0] = functions->totals;
    size_t cursor = 0;
    for (struct function_tally *function;
         (function = map_next(&functions->functions, &cursor, NULL));)
        *ARRAY_PUSH(statistics->host_functions) = function->record;
    RECORDS_RISING(statistics->host_functions, routine_id);
    flame_tally_finish(&functions->flame, statistics);
    map_free(&functions->functions);
    map_free(&functions->lines);
    if (functions->has_failed)
        *error = functions->error;
    return functions->reader ? stack_reader_close(functions->reader, error)
                             : !functions->has_failed;
}
