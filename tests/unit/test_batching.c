#include "base/alloc.h"
#include "record/ingest/batching.h"
#include "unit/unit.h"

#define EPOCH_NS INT64_C(1700000000000000000)

enum { DEPTH = 2000, KERNEL_NS = 200000, FIRST_START_NS = 10000, POLL_NS = 40000000 };
enum { FINISH_NS = FIRST_START_NS + DEPTH * KERNEL_NS + 1000 };

static struct command_times commands[DEPTH];

static int64_t device_time(int64_t host_ns) {
    return EPOCH_NS + host_ns + host_ns / 10000;
}

/* Kernels that run back to back on a clock that gains 100 ppm. The program enqueues them all at
 * once, and waits. The first `polled` are seen by polls before that wait returns. */
static void fill_queue(size_t polled) {
    int64_t last_poll_ns = FIRST_START_NS + (int64_t)polled * KERNEL_NS + KERNEL_NS / 2;
    for (int64_t i = 0; i < DEPTH; i++) {
        int64_t called_ns = 1000 + i * 3000, start_ns = FIRST_START_NS + i * KERNEL_NS;
        int64_t polls_left = (last_poll_ns - start_ns - KERNEL_NS) / POLL_NS;
        commands[i] = (struct command_times){
            .device = {device_time(called_ns + 500), device_time(called_ns + 900),
                       device_time(start_ns), device_time(start_ns + KERNEL_NS)},
            .enqueue_start_ns = called_ns,
            .enqueue_end_ns = called_ns + 1000,
            .seen_ns = (size_t)i < polled ? last_poll_ns - polls_left * POLL_NS + i : FINISH_NS,
            .in_order_queue_id = 1,
            .is_timed_by_event = true};
    }
}

/* The first batch falls due when `arrived` commands are there. */
static int64_t mapped_end_ns(size_t arrived) {
    struct device_clock *clock = device_clock_create();
    size_t cut = arrived - batching_held_back(commands, arrived);
    device_clock_map(clock, commands, cut);
    device_clock_map(clock, commands + cut, DEPTH - cut);
    device_clock_free(clock);
    assert_true(commands[DEPTH - 1].is_real);
    return commands[DEPTH - 1].host.end_ns;
}

TEST(a_deep_queue_ends_before_its_wait_wherever_a_batch_falls_due) {
    for (size_t polled = DEPTH - 300; polled < DEPTH; polled++) {
        fill_queue(polled);
        assert_in_range(mapped_end_ns(polled), FINISH_NS - 5000, FINISH_NS);
        fill_queue(polled);
        assert_in_range(mapped_end_ns(DEPTH), FINISH_NS - 5000, FINISH_NS);
    }
}

TEST(a_batch_does_not_end_among_the_commands_of_one_wait) {
    static const size_t cases[][2] = {{1, 256}, {100, 300}, {500, 500}, {DEPTH, 1024}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        fill_queue(0);
        for (size_t i = 0; i < DEPTH; i++)
            commands[i].seen_ns += (int64_t)(i / cases[c][0]);
        assert_int_equal(batching_held_back(commands, DEPTH), cases[c][1]);
    }
}

TEST(commands_that_were_seen_long_ago_or_stamped_are_not_held_back) {
    fill_queue(0);
    commands[DEPTH - 1].seen_ns += LONGEST_HOLD_NS;
    assert_int_equal(batching_held_back(commands, 100), 100);
    assert_int_equal(batching_held_back(commands + DEPTH - 100, 100), 1);
    commands[99].is_timed_by_event = false;
    assert_int_equal(batching_held_back(commands, 100), 0);
}

TEST(a_command_that_is_recorded_late_goes_before_those_enqueued_after_it) {
    fill_queue(0);
    assert_int_equal(batching_overtakers(commands, 10), 0);
    struct command_times late[] = {commands[0], commands[2], commands[3], commands[1]};
    assert_int_equal(batching_overtakers(late, COUNT_OF(late)), 2);
    late[3].in_order_queue_id = 2;
    assert_int_equal(batching_overtakers(late, COUNT_OF(late)), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_deep_queue_ends_before_its_wait_wherever_a_batch_falls_due),
        cmocka_unit_test(a_batch_does_not_end_among_the_commands_of_one_wait),
        cmocka_unit_test(commands_that_were_seen_long_ago_or_stamped_are_not_held_back),
        cmocka_unit_test(a_command_that_is_recorded_late_goes_before_those_enqueued_after_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
