/* With a writer's copy of the rows, the analysis uses more threads, and has the result of one.
 * Sanitizers: asan tsan */
#include "analysis/analysis.h"
#include "unit/unit.h"

#include "analysis/cache.h"
#include "analysis/side_job.h"
#include "base/pool.h"
#include "store/trace_files.h"
#include "store/writer.h"

#include <stdlib.h>
#include <unistd.h>

enum { COMMANDS = 111000, STEP_NS = 10000 };

static struct error error;

/* The host waits for each command, so that all are on the critical path. Where there are shapes,
 * two commands in three are launches. The others are small reads. */
static void add_rows(struct writer *writer, int64_t shape_count) {
    for (int64_t id = 1; id <= COMMANDS; id++) {
        bool is_launch = shape_count > 0 && id % 3 > 0;
        struct command_row command = {.id = id,
                                      .call_id = id,
                                      .queue_id = 1,
                                      .name_id = 1 + is_launch,
                                      .kind = is_launch ? KIND_KERNEL : KIND_TRANSFER,
                                      .start_ns = id * STEP_NS + 1000,
                                      .duration_ns = 3000 + id % 1000,
                                      .end_ns = id * STEP_NS + 4000 + id % 1000,
                                      .shape_id = is_launch ? 1 + id % shape_count : 0,
                                      .bytes = is_launch ? UNKNOWN : 4,
                                      .direction = is_launch ? 0 : DIRECTION_DEVICE_TO_HOST};
        writer_add_command(writer, &command, id * STEP_NS);
        writer_add_call(writer, &(struct call_row){.id = id,
                                                   .thread_id = 1,
                                                   .name_id = 3,
                                                   .start_ns = id * STEP_NS,
                                                   .duration_ns = 6000,
                                                   .count = 1,
                                                   .waits = true});
    }
    writer_set_integer(writer, "start_ns", 0);
    writer_set_integer(writer, "end_ns", (int64_t)(COMMANDS + 1) * STEP_NS);
}

static struct buffer add_up(struct trace *trace, bool has_launches) {
    struct analysis *analysis = analysis_scan(trace, NULL, &error);
    assert_non_null(analysis);
    const struct statistics *statistics = &analysis->statistics;
    assert_int_equal(statistics->path.read_count, has_launches ? COMMANDS / 3 : 0);
    assert_int_equal(statistics->kernels.count, has_launches);
    if (has_launches)
        assert_int_equal(statistics->kernels.items->critical_ns,
                         statistics->kernels.items->total_ns);
    struct buffer data = {0};
    cache_encode(analysis, &data);
    analysis_free(analysis);
    return data;
}

static struct writer *write_trace(char *path, int64_t shape_count) {
    close(mkstemp(path));
    struct writer *writer = writer_create(path, &error);
    assert_true(trace_execute(writer_trace(writer),
                              "INSERT INTO queue (process_id, device_id) VALUES (1, 1);"
                              "INSERT INTO thread (process_id, tid) VALUES (1, 1)",
                              &error));
    for (int64_t i = 0; i < shape_count; i++)
        WRITER_RUN(writer, "INSERT INTO shape (code_id, dimensions, global_x) VALUES (1, 1, ?)",
                   cell_integer(1 + i % 5));
    add_rows(writer, shape_count);
    assert_true(writer_commit(writer, &error));
    return writer;
}

static void check(int64_t shape_count) {
    char path[] = "/tmp/clprof-side-jobs-XXXXXX";
    struct writer *writer = write_trace(path, shape_count);
    /* A reader of a trace that may still grow stays on one thread. */
    struct trace *reader = trace_open(path, &error);
    struct buffer alone = add_up(reader, shape_count > 0);
    struct buffer together = add_up(writer_trace(writer), shape_count > 0);
    assert_int_equal(together.size, alone.size);
    assert_memory_equal(together.data, alone.data, alone.size);
    buffer_free(&alone);
    buffer_free(&together);
    trace_close(reader);
    writer_free(writer);
    trace_files_remove(path, &error);
}

TEST(with_launches_and_waits) {
    check(7);
}

TEST(without_the_launches_that_the_walk_expects) {
    check(0);
}

TEST(with_more_shapes_than_the_walk_can_keep) {
    check(COMMANDS);
}

static bool work_until_stopped(void *context, struct analysis *own, const struct progress *progress,
                               struct error *failure) {
    (void)context, (void)own;
    while (progress_report(progress, 0.5))
        usleep(1000);
    return error_set(failure, "stopped");
}

static bool stop_halfway(void *context, double fraction) {
    (void)context;
    return fraction != 0.5;
}

TEST(the_callers_progress_can_cancel_a_job_that_it_waits_for) {
    if (pool_processors() < 2) {
        print_message("a job needs a second processor\n");
        skip();
    }
    char path[] = "/tmp/clprof-side-jobs-XXXXXX";
    struct writer *writer = write_trace(path, 0);
    struct side_job job;
    assert_true(side_job_start(&job, &(struct analysis){.trace = writer_trace(writer)},
                               work_until_stopped, NULL));
    assert_false(side_job_finish(&job, &(struct progress){stop_halfway, NULL}, &error));
    assert_string_equal(error.message, "stopped");
    writer_free(writer);
    trace_files_remove(path, &error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_launches_and_waits),
        cmocka_unit_test(without_the_launches_that_the_walk_expects),
        cmocka_unit_test(with_more_shapes_than_the_walk_can_keep),
        cmocka_unit_test(the_callers_progress_can_cancel_a_job_that_it_waits_for)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
