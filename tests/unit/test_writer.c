/* What readers see of a writer's rows, with its second thread or without. Sanitizers: asan tsan */
#include "store/writer.h"
#include "unit/unit.h"

#include "base/alloc.h"
#include "finish/steps.h"
#include "store/metrics.h"
#include "store/stacks.h"
#include "store/timeline/query.h"
#include "store/trace_files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { ROWS = 20000, ROWS_PER_COMMIT = 4500, ROWS_PER_SETTING = 1700 };

static struct error error;

static struct writer *create(char *path) {
    close(mkstemp(path));
    struct writer *writer = writer_create(path, &error);
    assert_non_null(writer);
    writer_start_thread(writer);
    return writer;
}

static void add_call(struct writer *writer, int64_t id) {
    writer_add_call(writer, &(struct call_row){.id = id,
                                               .thread_id = 1,
                                               .name_id = 1,
                                               .start_ns = id * 100,
                                               .duration_ns = id % 7,
                                               .count = 1});
}

static int64_t read_number(const char *path, const char *sql) {
    struct trace *trace = trace_open(path, &error);
    assert_non_null(trace);
    sqlite3_stmt *row = trace_prepare(trace, sql, &error);
    assert_int_equal(sqlite3_step(row), SQLITE_ROW);
    int64_t number = sqlite3_column_int64(row, 0);
    sqlite3_finalize(row);
    trace_close(trace);
    return number;
}

TEST(a_reader_sees_all_rows_up_to_the_last_commit) {
    char path[] = "/tmp/clprof-writer-XXXXXX";
    struct writer *writer = create(path);
    for (int64_t id = 1; id <= ROWS; id++) {
        add_call(writer, id);
        stacks_add_call(writer, id, 2 * id);
        if (id % ROWS_PER_SETTING == 0)
            writer_set_integer(writer, "latest", id);
        if (id % ROWS_PER_COMMIT == 0)
            assert_true(writer_commit_soon(writer, &error));
    }
    writer_stop_thread(writer);
    const char *sql = "SELECT count(*) FROM call JOIN call_stack ON call_id = id "
                      "WHERE stack_id = 2 * id AND duration_ns = id % 7";
    assert_int_equal(read_number(path, sql), ROWS - ROWS % ROWS_PER_COMMIT);
    assert_true(writer_commit_soon(writer, &error));
    assert_int_equal(read_number(path, sql), ROWS);
    writer_free(writer);
    trace_files_remove(path, &error);
}

/* Tracks, queues and samples keep coming, so the timeline often needs the connection. */
static void write_tracks(char *path, bool has_thread) {
    struct writer *writer = create(path);
    if (!has_thread)
        writer_stop_thread(writer);
    int64_t metric_id = metric_add(writer, 1, 0);
    for (int64_t id = 1; id <= 3 * ROWS; id++) {
        add_call(writer, id);
        struct command_row launch = {.id = id,
                                     .call_id = id,
                                     .queue_id = 1 + id / 9000,
                                     .name_id = 1 + id / 13000,
                                     .start_ns = id * 100,
                                     .duration_ns = id % 7,
                                     .end_ns = id * 100 + id % 7};
        writer_add_command(writer, &launch, launch.start_ns);
        if (id % 10 == 0 && id > 2 * ROWS)
            metric_add_sample(writer, metric_id, id * 100, 1000, (double)(id % 13));
        if (id % 17000 == 0)
            assert_true(writer_commit_soon(writer, &error));
    }
    assert_true(writer_commit(writer, &error) && writer_finish(writer, "complete", &error));
    writer_free(writer);
}

TEST(the_timelines_index_is_the_same_with_the_other_thread) {
    char one[] = "/tmp/clprof-writer-XXXXXX", two[] = "/tmp/clprof-writer-XXXXXX";
    write_tracks(one, false);
    write_tracks(two, true);
    assert_int_equal(read_number(two, "SELECT sum(span_count) FROM lane"), 9 * ROWS + ROWS / 10);
    static const char *const sums[] = {"SELECT sum(id * length(data)) FROM lane_page",
                                       "SELECT sum(id * busy_ns) FROM lane",
                                       "SELECT sum(id * (start_ns + end_ns)) FROM call_block",
                                       "SELECT sum(id * (start_ns + end_ns)) FROM command_block"};
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        assert_int_not_equal(read_number(one, sums[i]), 0);
        assert_int_equal(read_number(two, sums[i]), read_number(one, sums[i]));
    }
    trace_files_remove(one, &error);
    trace_files_remove(two, &error);
}

TEST(the_other_threads_failure_is_reported_by_the_next_commit) {
    char path[] = "/tmp/clprof-writer-XXXXXX";
    struct writer *writer = create(path);
    add_call(writer, 1);
    add_call(writer, 1);
    writer_commit_soon(writer, &error);
    error = (struct error){0};
    assert_false(writer_commit_soon(writer, &error));
    assert_non_null(strstr(error.message, "call.id"));
    writer_free(writer);
    trace_files_remove(path, &error);
}

static void add_launches(struct writer *writer, int64_t first_id, int64_t count) {
    for (int64_t id = first_id; id < first_id + count; id++) {
        struct command_row launch = {.id = id,
                                     .call_id = id,
                                     .queue_id = 1,
                                     .name_id = 1,
                                     .shape_id = 1,
                                     .start_ns = id * 100,
                                     .duration_ns = 70,
                                     .end_ns = id * 100 + 70};
        writer_add_command(writer, &launch, launch.start_ns);
    }
}

TEST(after_a_full_disk_the_index_has_the_commands_of_the_last_commit) {
    enum { COMMANDS = 4000, MOST_ROOM_PAGES = 40 };
    int failures = 0;
    for (int room = 0; room < 2 * MOST_ROOM_PAGES; room++) {
        char path[] = "/tmp/clprof-writer-XXXXXX";
        struct writer *writer = create(path);
        if (room % 2)
            writer_stop_thread(writer);
        add_launches(writer, 1, COMMANDS);
        assert_true(writer_commit(writer, &error));
        char *limit = alloc_format("PRAGMA max_page_count = %lld",
                                   (long long)read_number(path, "PRAGMA page_count") + room / 2);
        assert_true(trace_execute(writer_trace(writer), limit, &error));
        free(limit);
        add_launches(writer, 1 + COMMANDS, COMMANDS);
        failures += !writer_commit(writer, &error);
        writer_free(writer);
        assert_int_equal(read_number(path, "SELECT sum(span_count) FROM lane"),
                         2 * read_number(path, "SELECT count(*) FROM command"));
        trace_files_remove(path, &error);
    }
    assert_in_range(failures, 1, 2 * MOST_ROOM_PAGES - 1);
}

TEST(no_sample_or_sleep_lies_after_the_runs_end) {
    static const struct cpu_sample_row samples[] = {{1, 100, 50, 1, THREAD_ASLEEP},
                                                    {1, 900, 300, 1, THREAD_ASLEEP},
                                                    {2, 980, 300, 1, THREAD_PARKED},
                                                    {3, 990, 500, 1, THREAD_RUNNING},
                                                    {3, 1001, 7, 1, THREAD_ASLEEP}};
    char path[] = "/tmp/clprof-writer-XXXXXX";
    struct writer *writer = create(path);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        stacks_add_sample(writer, &samples[i]);
    stacks_cut_samples(writer, 1000);
    assert_true(writer_commit(writer, &error));
    assert_int_equal(read_number(path, "SELECT sum(weight_ns) FROM cpu_sample"),
                     50 + 100 + 20 + 500);
    writer_free(writer);
    trace_files_remove(path, &error);
}

static bool go_on(void *context, double fraction) {
    (void)context, (void)fraction;
    return true;
}

static void ignore_step(void *context, const char *label) {
    (void)context, (void)label;
}

TEST(a_reader_that_sees_the_occupancy_finds_it_in_the_index) {
    char path[] = "/tmp/clprof-writer-XXXXXX";
    struct writer *writer = create(path);
    add_launches(writer, 1, ROWS);
    struct finish_settings settings = {.occasion = FINISH_RECORDING,
                                       .progress = {go_on, NULL},
                                       .begin_step = ignore_step,
                                       .writer = writer};
    assert_true(
        writer_commit(writer, &error) &&
        trace_execute(writer_trace(writer),
                      "INSERT INTO shape_occupancy (shape_id, launch_occupancy) VALUES (1, 0.5)",
                      &error) &&
        finish_steps_run(writer_trace(writer), &settings, &error));
    assert_int_equal(read_number(path, "SELECT count(*) FROM shape_occupancy"), 1);

    struct trace *trace = trace_open(path, &error);
    struct timeline_reader *reader = timeline_reader_new(trace, trace, &error);
    lane_array lanes = {0};
    assert_true(timeline_read_lanes(reader, &lanes, &error));
    assert_int_equal(lanes.items[0].track.kind, TRACK_QUEUE);
    static struct tile_cell cells[TILE_CELLS];
    assert_true(
        timeline_read_tile(reader, lanes.items, (struct tile_place){.shift = 22}, cells, &error));
    assert_float_equal(cells[0].weight / cells[0].busy_ns, 0.5, 0.001);
    free(lanes.items);
    timeline_reader_free(reader);
    trace_close(trace);
    writer_free(writer);
    trace_files_remove(path, &error);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_sees_all_rows_up_to_the_last_commit),
        cmocka_unit_test(the_timelines_index_is_the_same_with_the_other_thread),
        cmocka_unit_test(after_a_full_disk_the_index_has_the_commands_of_the_last_commit),
        cmocka_unit_test(no_sample_or_sleep_lies_after_the_runs_end),
        cmocka_unit_test(a_reader_that_sees_the_occupancy_finds_it_in_the_index),
        cmocka_unit_test(the_other_threads_failure_is_reported_by_the_next_commit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
