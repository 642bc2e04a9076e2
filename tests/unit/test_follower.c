/* Which thread runs the ingest, and at what priority. The ingest, the clocks and the number of
 * cores are the test's own, so that the machine's load does not matter.
 * Sanitizers: asan tsan */
#include "record/follower.h"
#include "unit/unit.h"

#include "base/pool.h"

#include <sched.h>
#include <string.h>
#include <sys/resource.h>

enum { STEP_NS = 50000000, MOST_STEPS = 100 };

/* Each character of `script` is a step: `w` has more work and got half of a core, `s` has more and
 * got a hundredth, `c` catches up, and `f` fails. After the script, each step has more work.
 *
 * `seen` gets a character for each: `o` at the test's priority, `i` at idle priority, `d` for the
 * deputy, and `D` if that has a second thread. */
struct ingest {
    const char *script;
    char seen[MOST_STEPS];
    size_t steps;
    bool is_hurried;
    int niceness;
    sem_t has_ended;
};

static size_t cores;
static _Atomic int64_t now_ns;
static _Thread_local int64_t used_ns;

size_t pool_processors(void) {
    return cores;
}

/* A wait until such a time ends at once. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int clock_gettime(clockid_t clock, struct timespec *time) {
    int64_t time_ns = clock == CLOCK_THREAD_CPUTIME_ID ? used_ns : now_ns;
    *time = (struct timespec){time_ns / 1000000000, time_ns % 1000000000};
    return 0;
}

void ingest_hurry(struct ingest *ingest, bool is_hurried) {
    ingest->is_hurried = is_hurried;
}

static char describe_thread(const struct ingest *ingest) {
    int policy = sched_getscheduler(0), niceness = getpriority(PRIO_PROCESS, 0);
    if (policy == SCHED_BATCH && (niceness == ingest->niceness + 5 || niceness == 19))
        return ingest->is_hurried ? 'D' : 'd';
    if (niceness != ingest->niceness || ingest->is_hurried)
        return '?';
    return policy == SCHED_IDLE ? 'i' : 'o';
}

enum ingest_status ingest_step(struct ingest *ingest, struct error *error) {
    (void)error;
    char action = ingest->script[ingest->steps];
    if (!action)
        return INGEST_WORKING;
    ingest->seen[ingest->steps++] = describe_thread(ingest);
    now_ns += STEP_NS;
    used_ns += STEP_NS / (action == 's' ? 100 : 2);
    if (!ingest->script[ingest->steps])
        sem_post(&ingest->has_ended);
    return action == 'f' ? INGEST_FAILED : action == 'c' ? INGEST_CAUGHT_UP : INGEST_WORKING;
}

static void assert_followed(size_t core_count, const char *script, const char *expected) {
    struct ingest ingest = {.script = script, .niceness = getpriority(PRIO_PROCESS, 0)};
    sem_init(&ingest.has_ended, 0, 0);
    cores = core_count;
    now_ns = 0;
    struct follower follower;
    follower_start(&follower, &ingest);
    sem_wait(&ingest.has_ended);
    follower_stop(&follower);
    assert_string_equal(ingest.seen, expected);
    assert_false(ingest.is_hurried);
    assert_int_equal(getpriority(PRIO_PROCESS, 0), ingest.niceness);
}

TEST(an_ingest_that_keeps_up_stays_at_idle_priority) {
    assert_followed(2, "wwcwccwc", "oiiiiiii");
}

TEST(the_deputy_takes_over_until_it_has_caught_up) {
    assert_followed(2, "wwwwwcwcwwwc", "oiidddiiiidd");
}

TEST(a_program_that_needs_all_cores_keeps_them) {
    assert_followed(2, "wsssssswwww", "oiiiiiiiidd");
}

TEST(so_does_a_program_on_one_core) {
    assert_followed(1, "wwwwwww", "oiiiiii");
}

TEST(a_third_core_brings_a_second_thread) {
    assert_followed(3, "wwwwcwc", "oiiDDii");
}

TEST(the_deputy_gives_way_after_two_seconds) {
    char script[MOST_STEPS] = "www", expected[MOST_STEPS] = "oii";
    size_t turn = 2000000000 / STEP_NS;
    memset(script + 3, 's', turn + 4);
    memset(expected + 3, 'i', turn + 4);
    memset(expected + 3, 'd', turn);
    assert_followed(2, script, expected);
}

TEST(any_step_can_fail) {
    assert_followed(3, "f", "o");
    assert_followed(3, "wf", "oi");
    assert_followed(3, "wwwf", "oiiD");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_ingest_that_keeps_up_stays_at_idle_priority),
        cmocka_unit_test(the_deputy_takes_over_until_it_has_caught_up),
        cmocka_unit_test(a_program_that_needs_all_cores_keeps_them),
        cmocka_unit_test(so_does_a_program_on_one_core),
        cmocka_unit_test(a_third_core_brings_a_second_thread),
        cmocka_unit_test(the_deputy_gives_way_after_two_seconds),
        cmocka_unit_test(any_step_can_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
