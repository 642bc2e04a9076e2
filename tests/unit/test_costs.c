#include "record/ingest/costs.h"
#include "unit/unit.h"

/* After `count` launches whose calls take `call_ns`, and `other_count` that take `other_ns`. */
static double slowness(int count, int64_t call_ns, int other_count, int64_t other_ns) {
    struct costs costs = {0};
    for (int i = 0; i < count + other_count; i++)
        costs_count_stamps(&costs, i < count ? call_ns : other_ns);
    return costs_host_slowness(&costs);
}

TEST(prices_rise_with_the_mean_launch_and_never_fall) {
    assert_float_equal(slowness(3000, 6000, 3000, 12000), 2, 1e-6);
    assert_float_equal(slowness(3000, 2000, 3000, 3000), 1, 1e-6);
}

TEST(a_launch_that_waited_says_nothing_about_the_host) {
    assert_float_equal(slowness(6000, 6750, 1000, 42000), 1.5, 1e-6);
}

TEST(nor_do_a_few_launches_or_the_quickest_of_many) {
    assert_float_equal(slowness(0, 0, 0, 0), 1, 1e-6);
    assert_float_equal(slowness(100, 12000, 0, 0), 1, 1e-6);
    assert_float_equal(slowness(6000, 14000, 60000, 61000), 1, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prices_rise_with_the_mean_launch_and_never_fall),
        cmocka_unit_test(a_launch_that_waited_says_nothing_about_the_host),
        cmocka_unit_test(nor_do_a_few_launches_or_the_quickest_of_many),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
