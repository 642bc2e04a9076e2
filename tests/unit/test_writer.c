/* A writer's second thread stores what the first would have. Sanitizers: asan tsan */
#include "store/writer.h"
#include "unit/unit.h"

#include "store/stacks.h"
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reader_sees_all_rows_up_to_the_last_commit),
        cmocka_unit_test(the_other_threads_failure_is_reported_by_the_next_commit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
