#include "analysis/path/ledger.h"

#include "analysis/amount.h"
#include "analysis/transfer.h"

#include <string.h>

enum {
    /* Host time this short, between two calls or in one, is the making of the next launch. */
    PREPARING_NS = 20000,
    /* With more enqueues between a wait and the device's next command, those are the cause. */
    ROUND_TRIP_ENQUEUES = 2,
    MOST_SITES = 1024,
};

struct ledger ledger_start(struct analysis *analysis, const struct path_tallies *tallies) {
    return (struct ledger){analysis, &analysis->statistics.path, .tallies = *tallies};
}

/* Counts the call for its site. Past a limit on sites, it counts for none. */
static struct pattern_statistics *count_at_site(struct ledger *ledger, enum pattern pattern,
                                                const struct call_row *call, int64_t to_ns) {
    struct found_pattern *found =
        patterns_entry(ledger->tallies.patterns, pattern, 0,
                       ledger->site_count < MOST_SITES ? amount_max(call->site_id, 0) : 0);
    ledger->site_count += found->record.count++ == 0;
    examples_add(&found->examples, (struct example){call->id, 0, call->start_ns, to_ns});
    return &found->record;
}

static int64_t overlap_ns(const struct interval_set *set, int64_t from_ns, int64_t to_ns) {
    return set->parts.count ? interval_set_overlap(set, from_ns, to_ns) : 0;
}

/* Books the time in which the driver compiled or clprof held a thread up, and returns the rest. */
static int64_t own_time_ns(struct ledger *ledger, int64_t from_ns, int64_t to_ns) {
    from_ns = interval_set_pack(&ledger->analysis->scope.times, from_ns);
    to_ns = interval_set_pack(&ledger->analysis->scope.times, to_ns);
    if (to_ns <= from_ns)
        return 0;
    int64_t compiling_ns = overlap_ns(&ledger->tallies.delays->compiles, from_ns, to_ns);
    int64_t stall_ns = amount_min(overlap_ns(&ledger->tallies.delays->stalls, from_ns, to_ns),
                                  to_ns - from_ns - compiling_ns);
    ledger->path->part_ns[PATH_BUILDS] += compiling_ns;
    ledger->path->part_ns[PATH_PROFILER] += stall_ns;
    int64_t time_ns = to_ns - from_ns - compiling_ns - stall_ns;
    ledger->host_ns += time_ns;
    return time_ns;
}

void ledger_add(struct ledger *ledger, enum path_part part, int64_t from_ns, int64_t to_ns) {
    int64_t time_ns = own_time_ns(ledger, from_ns, to_ns);
    ledger->path->part_ns[part] += time_ns;
}

static void end_host_stretch(struct ledger *ledger, enum path_part enqueueing,
                             enum path_part latency) {
    ledger->path->part_ns[enqueueing] += ledger->enqueueing_ns;
    ledger->path->part_ns[latency] += ledger->latency_ns;
    ledger->enqueue_count = ledger->enqueueing_ns = ledger->latency_ns = 0;
}

static bool is_small_read(const struct command_row *command) {
    return (command->direction == DIRECTION_DEVICE_TO_HOST || command->kind == KIND_MAP) &&
           command->bytes < SMALL_COPY_BYTES;
}

static enum path_part part_of(const struct ledger *ledger, const struct command_row *command) {
    if (command->kind == KIND_KERNEL)
        return command->duration_ns < tiny_launch_ns(command->timed_by) ? PATH_TINY_KERNELS
                                                                        : PATH_KERNELS;
    if (is_small_read(command) && ledger->tallies.has_launches)
        return PATH_ROUND_TRIPS;
    return command->kind == KIND_OTHER ? PATH_KERNELS : PATH_TRANSFERS;
}

void ledger_add_command(struct ledger *ledger, const struct command_row *command, int64_t to_ns) {
    const struct analysis *analysis = ledger->analysis;
    end_host_stretch(ledger, PATH_ENQUEUEING, PATH_LATENCY);
    ledger->host_ns = ledger->enqueue_at_host_ns = 0;
    int64_t time_ns = amount_max(interval_set_pack(&analysis->scope.times, to_ns) -
                                     interval_set_pack(&analysis->scope.times, command->start_ns),
                                 0);
    ledger->path->part_ns[part_of(ledger, command)] += time_ns;
    if (command->kind != KIND_KERNEL || time_ns == 0 ||
        !scope_has_command(&analysis->scope, command))
        return;
    ledger->tallies.take_critical(ledger->tallies.context, command,
                                  amount_min(time_ns, command->duration_ns));
}

static bool is_transfer_function(const char *name) {
    static const char *const words[] = {"Read", "Write", "Copy", "Map", "Unmap", "Migrate", "cpy"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

void ledger_add_call(struct ledger *ledger, const struct call_row *call, int64_t to_ns) {
    const struct catalog *catalog = ledger->analysis->catalog;
    enum function_role role = catalog_role(catalog, call->name_id);
    int64_t time_ns = own_time_ns(ledger, call->start_ns, to_ns);
    int64_t *parts_ns = ledger->path->part_ns;
    bool is_short = to_ns - call->start_ns < PREPARING_NS;
    ledger->call_count += time_ns > 0;
    ledger->enqueue_count += role == ROLE_ENQUEUE;
    if (role == ROLE_ENQUEUE || role == ROLE_BUILD)
        ledger->enqueue_at_host_ns = ledger->host_ns;
    if (role == ROLE_OTHER && call->site_id > 0 && time_ns > 0 &&
        strcmp(catalog_name(catalog, call->name_id), "clCreateKernel") == 0) {
        count_at_site(ledger, PATTERN_NEW_KERNEL, call, to_ns)->time_ns +=
            ledger->host_ns - ledger->enqueue_at_host_ns;
        ledger->enqueue_at_host_ns = ledger->host_ns;
    }
    if (role == ROLE_BUILD) {
        parts_ns[PATH_BUILDS] += time_ns;
    } else if (role == ROLE_ENQUEUE && (!is_short || !ledger->tallies.has_launches) &&
               !call->waits && is_transfer_function(catalog_name(catalog, call->name_id))) {
        parts_ns[PATH_TRANSFER_CALLS] += time_ns;
    } else if (call->waits || call->count > 1) {
        parts_ns[PATH_ROUND_TRIPS] += time_ns;
    } else if (role == ROLE_ENQUEUE || is_short ||
               strcmp(catalog_name(catalog, call->name_id), "clFlush") == 0) {
        ledger->enqueueing_ns += time_ns;
    } else {
        parts_ns[PATH_OTHER_CALLS] += time_ns;
    }
}

void ledger_add_host_gap(struct ledger *ledger, int64_t from_ns, int64_t to_ns) {
    int64_t time_ns = own_time_ns(ledger, from_ns, to_ns);
    *(to_ns - from_ns < PREPARING_NS ? &ledger->enqueueing_ns
                                     : &ledger->path->part_ns[PATH_OWN_CODE]) += time_ns;
}

void ledger_add_latency(struct ledger *ledger, const struct command_row *command, int64_t from_ns,
                        bool is_from_host) {
    enum path_part part = part_of(ledger, command);
    int64_t time_ns = own_time_ns(ledger, from_ns, command->start_ns);
    if (part == PATH_TRANSFERS || part == PATH_ROUND_TRIPS)
        ledger->path->part_ns[part == PATH_TRANSFERS ? PATH_TRANSFER_CALLS : part] += time_ns;
    else
        *(is_from_host ? &ledger->latency_ns : &ledger->path->part_ns[PATH_LATENCY]) += time_ns;
}

void ledger_add_wake_up(struct ledger *ledger, const struct call_row *wait,
                        const struct command_row *command, int64_t to_ns) {
    struct path_statistics *path = ledger->path;
    int64_t before_ns = path->part_ns[PATH_ROUND_TRIPS];
    bool is_own = command->call_id == wait->id;
    enum path_part part = is_own && part_of(ledger, command) == PATH_TRANSFERS ? PATH_TRANSFER_CALLS
                                                                               : PATH_ROUND_TRIPS;
    end_host_stretch(ledger, ledger->enqueue_count <= ROUND_TRIP_ENQUEUES ? part : PATH_ENQUEUEING,
                     part);
    ledger_add(ledger, part, command->end_ns, to_ns);
    if (part != PATH_ROUND_TRIPS || !scope_has_call(&ledger->analysis->scope, wait))
        return;
    path->wait_count++;
    int64_t round_trip_ns = path->part_ns[PATH_ROUND_TRIPS] - before_ns;
    count_at_site(ledger, PATTERN_WAIT, wait, to_ns)->time_ns += round_trip_ns;
    if (!is_small_read(command) || part_of(ledger, command) != PATH_ROUND_TRIPS)
        return;
    path->read_count++;
    struct pattern_statistics *reads = count_at_site(ledger, PATTERN_BLOCKING_READ, wait, to_ns);
    amount_add(&reads->bytes, command->bytes);
    /* Without the wait, the host's next work could have run beside what it waited for. */
    int64_t beside_ns =
        amount_min(ledger->host_ns - round_trip_ns, command->start_ns - wait->start_ns);
    amount_add(&reads->time_ns, round_trip_ns + command->duration_ns + amount_max(beside_ns, 0));
}

/* Returns how much of it the part had. */
static int64_t move_to_profiler(struct ledger *ledger, enum path_part part, int64_t time_ns) {
    time_ns = amount_min(time_ns, ledger->path->part_ns[part]);
    ledger->path->part_ns[part] -= time_ns;
    ledger->path->part_ns[PATH_PROFILER] += time_ns;
    return time_ns;
}

/* What clprof costs is known for the whole run. After start-up it is taken to be the same for each
 * call. */
static void take_out_overhead(struct ledger *ledger) {
    static const enum path_part sources[] = {PATH_ENQUEUEING, PATH_ROUND_TRIPS, PATH_TRANSFER_CALLS,
                                             PATH_OWN_CODE};
    const struct catalog_run *run = &ledger->analysis->catalog->run;
    int64_t startup_ns = amount_max(run->startup_overhead_ns, 0);
    int64_t run_ns = amount_max(run->overhead_ns, 0) - amount_max(run->stall_ns, 0) - startup_ns;
    int64_t all_calls = amount_max(trace_last_call_id(ledger->analysis->trace), 1);
    int64_t spread_ns = amount_round((double)amount_max(run_ns, 0) / (double)all_calls *
                                     (double)amount_min(ledger->call_count, all_calls));
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        ledger->path->overhead_ns +=
            move_to_profiler(ledger, sources[i], spread_ns - ledger->path->overhead_ns);
    if (ledger->analysis->scope.is_whole_run && ledger->analysis->catalog->processes.count == 1)
        move_to_profiler(ledger, PATH_OWN_CODE, startup_ns);
}

void ledger_finish(struct ledger *ledger) {
    end_host_stretch(ledger, PATH_ENQUEUEING, PATH_LATENCY);
    take_out_overhead(ledger);
}
