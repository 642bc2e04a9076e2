/* At what priority the ingest works, and when it rests. The ingest, the time and the processors are
 * the test's own, so that the machine's load does not matter.
 * Sanitizers: asan tsan */
#include "record/follower.h"
#include "unit/unit.h"

#include "base/buffer.h"
#include "base/pool.h"
#include "record/cpu/scheduling.h"

#include <sched.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MS = 1000000, SECOND = 1000 * MS, STEP_NS = 50 * MS };

/* Each character of `script` is a step:
 *   w  has more work             W  the same, but waited for a processor for 90% of its time
 *   c  catches up                C  likewise
 *   l  has more, and lags by a second
 *   f  fails                     x  has more, and is told to stop
 *
 * `seen` gets a character for each: `o` at the test's priority, `i` at idle priority, `n` at a low
 * ordinary one, and `N` if that has a second thread. It also gets each rest, in milliseconds. */
static struct ingest {
    const char *script;
    struct buffer seen;
    struct follower follower;
    size_t processors;
    int64_t now_ns, lag_ns;
    struct thread_times times;
    bool is_hurried;
    int policy, niceness;
    sem_t has_ended;
} run;

size_t pool_processors(void) {
    return run.processors;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time) {
    (void)clock;
    *time = (struct timespec){run.now_ns / SECOND, run.now_ns % SECOND};
    return 0;
}

int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *until) {
    (void)clock;
    if (sem_trywait(semaphore) == 0)
        return 0;
    int64_t length_ns = until->tv_sec * SECOND + until->tv_nsec - run.now_ns;
    if (length_ns > 0)
        buffer_format(&run.seen, " %d ", (int)(length_ns / MS));
    run.now_ns += length_ns;
    return -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

bool scheduling_open(struct scheduling *scheduling, pid_t pid, pid_t tid) {
    (void)scheduling, (void)pid, (void)tid;
    return true;
}

struct thread_times scheduling_read_times(const struct scheduling *scheduling) {
    (void)scheduling;
    return run.times;
}

/* It is the last thing that the follower does. */
void scheduling_close(struct scheduling *scheduling) {
    (void)scheduling;
    sem_post(&run.has_ended);
}

void ingest_hurry(struct ingest *ingest, bool is_hurried) {
    ingest->is_hurried = is_hurried;
}

int64_t ingest_reached_ns(const struct ingest *ingest) {
    return ingest->now_ns - ingest->lag_ns;
}

static char describe_thread(void) {
    int policy = sched_getscheduler(0), niceness = getpriority(PRIO_PROCESS, 0);
    if (policy == SCHED_BATCH && niceness == MIN(run.niceness + 5, 19))
        return run.is_hurried ? 'N' : 'n';
    if (run.is_hurried)
        return '?';
    if (policy == SCHED_IDLE)
        return 'i';
    return policy == run.policy && niceness == run.niceness ? 'o' : '?';
}

enum ingest_status ingest_step(struct ingest *ingest, struct error *error) {
    (void)error;
    char action = *ingest->script, thread = describe_thread();
    buffer_append_byte(&ingest->seen, action ? (uint8_t)thread : '!');
    ingest->script += action != '\0';
    ingest->now_ns += STEP_NS;
    ingest->lag_ns = action == 'l' ? SECOND : 400 * MS;
    uint64_t queued_ns = action == 'W' || action == 'C' ? STEP_NS / 10 * 9 : 0;
    if (thread != 'i') {
        ingest->times.run_ns += STEP_NS - queued_ns;
        ingest->times.queued_ns += queued_ns;
    }
    if (action == 'x')
        sem_post(&ingest->follower.stop);
    if (!action || action == 'f')
        return INGEST_FAILED;
    return action == 'c' || action == 'C' ? INGEST_CAUGHT_UP : INGEST_WORKING;
}

static void prepare(size_t processors, const char *script) {
    run = (struct ingest){.script = script,
                          .processors = processors,
                          .policy = sched_getscheduler(0),
                          .niceness = getpriority(PRIO_PROCESS, 0)};
    sem_init(&run.has_ended, 0, 0);
}

static void assert_seen(const char *expected) {
    sem_wait(&run.has_ended);
    follower_stop(&run.follower);
    assert_string_equal(buffer_text(&run.seen), expected);
    assert_false(run.is_hurried);
    assert_int_equal(getpriority(PRIO_PROCESS, 0), run.niceness);
    buffer_free(&run.seen);
}

static void assert_followed(size_t processors, const char *script, const char *expected) {
    prepare(processors, script);
    follower_start(&run.follower, &run);
    assert_seen(expected);
}

TEST(an_ingest_that_keeps_up_works_at_idle_priority) {
    assert_followed(2, "wcwcwwwwwcx", "o 200 n 200 ii 200 iiiiii 200 i");
}

TEST(one_that_lags_leaves_it_until_it_has_caught_up) {
    assert_followed(2, "wcwlwwwwcx", "o 200 n 200 iinnnnn 200 i");
}

TEST(a_third_processor_brings_a_second_thread) {
    assert_followed(3, "wwwwwcx", "o 200 nnNNN 200 i");
}

TEST(idle_priority_is_avoided_while_the_processors_are_full) {
    assert_followed(2, "wCCcx", "o 200 n 200 n 200 n 200 i");
}

TEST(under_lasting_strain_it_rests_in_proportion_to_its_work) {
    assert_followed(3, "wWWWWWWWWWWCwwwx", "o 200 nnNNNNNN 640 nn 640 n 320 nnNN");
}

TEST(good_turns_make_up_for_only_a_few_bad_ones) {
    assert_followed(2, "wwwwwwwwwwwWWWWWWWWWWWWWWx", "o 200 nnnnnnnnnnnnnnnnnnnnnnnn 640 n");
}

TEST(any_step_can_fail) {
    assert_followed(3, "f", "o");
    assert_followed(3, "wwwf", "o 200 nnN");
    assert_followed(3, "wcf", "o 200 n 200 i");
}

static void *start_at_idle_priority(void *context) {
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    follower_start(&run.follower, context);
    return NULL;
}

TEST(a_collector_at_idle_priority_stays_there) {
    prepare(2, "wwx");
    pthread_t starter;
    assert_int_equal(pthread_create(&starter, NULL, start_at_idle_priority, &run), 0);
    pthread_join(starter, NULL);
    assert_seen("i 200 ii");
}

int main(void) {
    alarm(120);
    if (sched_getscheduler(0) == SCHED_IDLE) {
        print_message(
            "SKIPPED: the test runs at idle priority, and cannot tell priorities apart\n");
        return 0;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ingest_that_keeps_up_works_at_idle_priority),
        cmocka_unit_test(one_that_lags_leaves_it_until_it_has_caught_up),
        cmocka_unit_test(a_third_processor_brings_a_second_thread),
        cmocka_unit_test(idle_priority_is_avoided_while_the_processors_are_full),
        cmocka_unit_test(under_lasting_strain_it_rests_in_proportion_to_its_work),
        cmocka_unit_test(good_turns_make_up_for_only_a_few_bad_ones),
        cmocka_unit_test(any_step_can_fail),
        cmocka_unit_test(a_collector_at_idle_priority_stays_there)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
