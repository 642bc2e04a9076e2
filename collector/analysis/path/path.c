/* The walk starts where the scope ends and goes back in time, always to what came last among the
 * things that had to happen first. From a command that is an earlier command or its enqueue call.
 * On a thread it is the previous call, until a wait leads back to a command. What came first nearly
 * always has a lower id, so the walk reads the trace once, backwards, and keeps nothing.
 *
 * clprof does not see locks, callbacks or a driver's hidden waits. So where a thread goes on right
 * after a command or another thread's work has ended, it is taken to have waited for that. */
#include "analysis/path/path.h"

#include "analysis/amount.h"
#include "analysis/path/causes.h"
#include "analysis/path/ledger.h"
#include "analysis/transfer.h"

enum {
    LEAST_HIDDEN_WAIT_NS = 100000,
    LEAST_HAND_OVER_NS = 1000000,
    RIGHT_AFTER_PERCENT = 10, /* of the time that is to be explained */
    MOST_CALLS_OF_OTHERS = 4096,
    MOST_MOVES_WITHOUT_TIME = 100000,
    MOVES_PER_REPORT = 1 << 16,
};

struct walk {
    const struct catalog *catalog;
    struct causes causes;
    struct ledger ledger;
    int64_t now_ns, from_ns;
    /* Where it is: in this command, or else on this thread, whose calls up to this id are left. */
    struct command_row command;
    int64_t thread_id, call_id;
};

static int64_t end_of(const struct walk *walk, const struct call_row *call) {
    return call->duration_ns == UNKNOWN
               ? catalog_end_of_unfinished(walk->catalog, call->thread_id, call->start_ns)
               : call->start_ns + call->duration_ns;
}

static struct time_range last_part(int64_t from_ns, int64_t to_ns) {
    return (struct time_range){to_ns - (to_ns - from_ns) / 100 * RIGHT_AFTER_PERCENT, to_ns};
}

static void go_to_command(struct walk *walk, const struct command_row *command) {
    walk->command = *command;
    walk->now_ns = amount_min(walk->now_ns, command->end_ns);
}

static void go_to_call(struct walk *walk, const struct call_row *call, int64_t time_ns) {
    walk->command.id = 0;
    walk->thread_id = call->thread_id;
    walk->call_id = call->id;
    walk->now_ns = amount_min(walk->now_ns, time_ns);
}

/* Some drivers hold a command back until a flush or a wait. Gives that call, or else the enqueue.
 */
static struct call_row find_submitter(struct walk *walk, struct call_row enqueue,
                                      int64_t submit_ns) {
    struct call_row call = enqueue;
    for (int i = 0; i < MOST_CALLS_OF_OTHERS && walk->causes.credit-- > 0; i++) {
        call = row_cache_call(walk->causes.rows, call.id + 1, 1);
        if (!call.id || (call.thread_id == enqueue.thread_id && call.start_ns > submit_ns))
            break;
        if (call.thread_id == enqueue.thread_id &&
            end_of(walk, &call) + LEAST_HIDDEN_WAIT_NS > submit_ns)
            return call;
    }
    return enqueue;
}

static void leave_command(struct walk *walk) {
    struct command_row command = walk->command;
    ledger_add_command(&walk->ledger, &command, walk->now_ns);
    walk->now_ns = command.start_ns = amount_min(command.start_ns, walk->now_ns);
    struct call_row call = row_cache_call(walk->causes.rows, command.call_id, -1);
    /* A call that blocks has enqueued its command long before it returns. */
    bool has_blocked = call.waits || end_of(walk, &call) > command.end_ns;
    int64_t ready_ns = amount_min(has_blocked ? call.start_ns : end_of(walk, &call), walk->now_ns);
    struct command_row cause =
        causes_of_command(&walk->causes, &command, (struct time_range){ready_ns, walk->now_ns});
    ready_ns = cause.id ? cause.end_ns : ready_ns;
    if (walk->now_ns - ready_ns >= LEAST_HIDDEN_WAIT_NS) {
        struct command_row rival = causes_on_device(
            &walk->causes, &command,
            (struct time_range){ready_ns + (walk->now_ns - ready_ns) / 2, walk->now_ns});
        cause = rival.id ? rival : cause;
        ready_ns = rival.id ? rival.end_ns : ready_ns;
    }
    if (command.submit_ns >= ready_ns + LEAST_HIDDEN_WAIT_NS && command.submit_ns <= walk->now_ns) {
        struct call_row submitter = find_submitter(walk, call, command.submit_ns);
        if (submitter.id != call.id && submitter.start_ns > ready_ns) {
            cause.id = 0;
            call = submitter;
            ready_ns = submitter.start_ns;
        }
    }
    ledger_add_latency(&walk->ledger, &command, ready_ns, !cause.id);
    if (cause.id)
        go_to_command(walk, &cause);
    else
        go_to_call(walk, &call, ready_ns);
}

/* The thread's previous call, and the last since then with which another thread used a device. */
static struct call_row find_previous(struct walk *walk, struct call_row *other) {
    struct call_row call = {.id = walk->call_id + 1};
    for (int passed = 0; call.id; passed += other->id != 0) {
        call = row_cache_call(walk->causes.rows, call.id - 1, -1);
        if (call.start_ns > walk->now_ns)
            continue;
        if (call.thread_id == walk->thread_id)
            return call;
        if (passed == MOST_CALLS_OF_OTHERS ||
            end_of(walk, &call) < walk->from_ns - LEAST_HAND_OVER_NS)
            break;
        /* By then the thread has paused for so long that it is taken to follow the other. */
        if (other->id && walk->now_ns - end_of(walk, &call) >= LEAST_HAND_OVER_NS &&
            end_of(walk, other) > last_part(end_of(walk, &call), walk->now_ns).from_ns)
            break;
        if (!other->id && call.id && end_of(walk, &call) <= walk->now_ns &&
            (call.waits || catalog_role(walk->catalog, call.name_id) != ROLE_OTHER))
            *other = call;
    }
    return (struct call_row){0};
}

/* Goes back to the end of the previous call. False if the walk has gone elsewhere instead. */
static bool cross_gap(struct walk *walk, const struct call_row *call, struct call_row other) {
    int64_t end_ns = call->id ? amount_min(end_of(walk, call), walk->now_ns) : walk->from_ns;
    int64_t after_ns = call->id ? last_part(end_ns, walk->now_ns).from_ns : end_ns;
    bool follows_other = other.id && end_of(walk, &other) > after_ns &&
                         (!call->id || walk->now_ns - end_ns >= LEAST_HAND_OVER_NS);
    after_ns = follows_other ? end_of(walk, &other) : after_ns;
    struct command_row command = {0};
    if (!call->id || walk->now_ns - end_ns >= LEAST_HIDDEN_WAIT_NS)
        command = causes_in_process(
            &walk->causes, &(struct call_row){.id = walk->call_id, .thread_id = walk->thread_id},
            (struct time_range){after_ns, walk->now_ns});
    end_ns = command.id ? command.end_ns : follows_other ? after_ns : end_ns;
    ledger_add_host_gap(&walk->ledger, end_ns, walk->now_ns);
    if (command.id)
        go_to_command(walk, &command);
    else
        go_to_call(walk, follows_other ? &other : call, end_ns);
    return !command.id && !follows_other && call->id;
}

static void leave_call(struct walk *walk) {
    struct call_row other = {0}, call = find_previous(walk, &other);
    if (!cross_gap(walk, &call, other))
        return;
    struct time_range times = {call.start_ns, walk->now_ns};
    bool is_wait = call.waits || call.count > 1;
    struct command_row command = {0};
    if (is_wait && times.to_ns > times.from_ns)
        command = causes_of_wait(&walk->causes, &call, times);
    else if (times.to_ns - times.from_ns >= LEAST_HIDDEN_WAIT_NS &&
             catalog_role(walk->catalog, call.name_id) != ROLE_BUILD)
        command = causes_in_process(&walk->causes, &call, last_part(times.from_ns, times.to_ns));
    if (!command.id) {
        ledger_add_call(&walk->ledger, &call, walk->now_ns);
        walk->now_ns = call.start_ns;
        walk->call_id = call.id - 1;
        return;
    }
    if (is_wait)
        ledger_add_wake_up(&walk->ledger, &call, &command, walk->now_ns);
    else
        ledger_add_call(&walk->ledger,
                        &(struct call_row){.name_id = call.name_id, .start_ns = command.end_ns},
                        walk->now_ns);
    go_to_command(walk, &command);
}

/* What is going on when the scope ends has not ended by then, so no search would find it. */
static void start(struct walk *walk, int64_t to_ns) {
    struct row_cache *rows = walk->causes.rows;
    struct call_row call = row_cache_call(rows, row_cache_last_call_id(rows, to_ns), -1);
    while (call.id && call.start_ns > to_ns)
        call = row_cache_call(rows, call.id - 1, -1);
    walk->now_ns = to_ns;
    walk->call_id = call.id;
    walk->thread_id = end_of(walk, &call) >= to_ns ? call.thread_id : 0;
    for (int64_t id = row_cache_last_command_id(rows, call.id);
         id > 0 && row_cache_latest_end_ns(rows, id) >= to_ns;) {
        struct command_row command = row_cache_command(rows, id, -1);
        if (command.timing == TIMING_OK && command.kind != KIND_SYNC && command.start_ns < to_ns &&
            command.end_ns >= to_ns) {
            go_to_command(walk, &command);
            return;
        }
        id = command.id - 1;
    }
}

static bool run(struct walk *walk, struct time_range window, const struct progress *progress,
                struct error *error) {
    start(walk, window.to_ns);
    for (int64_t moves = 1, idle_moves = 0;
         walk->now_ns > window.from_ns && idle_moves < MOST_MOVES_WITHOUT_TIME; moves++) {
        int64_t before_ns = walk->now_ns;
        if (walk->command.id)
            leave_command(walk);
        else
            leave_call(walk);
        idle_moves = walk->now_ns < before_ns ? 0 : idle_moves + 1;
        if (moves % MOVES_PER_REPORT == 0 &&
            !progress_report(progress,
                             (double)(window.to_ns - amount_max(walk->now_ns, window.from_ns)) /
                                 (double)(window.to_ns - window.from_ns)))
            return error_set(error, "cancelled");
    }
    ledger_add(&walk->ledger, PATH_OWN_CODE, window.from_ns, walk->now_ns);
    return true;
}

bool path_follow(struct analysis *analysis, const struct path_tallies *tallies,
                 const struct progress *progress, struct error *error) {
    struct time_range window = scope_window(&analysis->scope);
    struct walk walk = {
        .catalog = analysis->catalog,
        .causes = {row_cache_open(analysis->trace, error), analysis->catalog, AMOUNT_MAX},
        .ledger = ledger_start(analysis, tallies),
        .from_ns = window.from_ns};
    bool ok = run(&walk, window, progress, error);
    ok = row_cache_close(walk.causes.rows) && ok;
    analysis->statistics.path.is_known = true;
    ledger_finish(&walk.ledger);
    return ok;
}
