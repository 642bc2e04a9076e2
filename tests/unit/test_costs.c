#include "record/ingest/costs.h"
#include "unit/unit.h"

static double slowness_after(const int64_t *calls_ns, size_t count) {
    struct costs costs = {0};
    for (size_t i = 0; i < count; i++)
        costs_count_stamps(&costs, calls_ns[i]);
    return costs_host_slowness(&costs);
}

static void prices_rise_with_the_mean_launch_and_never_fall(void **state) {
    (void)state;
    assert_float_equal(slowness_after((int64_t[]){6000, 12000}, 2), 2, 1e-6);
    assert_float_equal(slowness_after((int64_t[]){2000, 3000}, 2), 1, 1e-6);
    assert_float_equal(slowness_after(NULL, 0), 1, 1e-6);
}

static void a_launch_that_waited_says_nothing_about_the_host(void **state) {
    (void)state;
    assert_float_equal(slowness_after((int64_t[]){6750, 42000, 9000000}, 3), 1.5, 1e-6);
    assert_float_equal(slowness_after((int64_t[]){42000}, 1), 1, 1e-6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prices_rise_with_the_mean_launch_and_never_fall),
        cmocka_unit_test(a_launch_that_waited_says_nothing_about_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
