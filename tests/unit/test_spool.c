#include "base/alloc.h"
#include "fuzz/record_maker.h"
#include "intercept/api/api.h"
#include "record/ingest/ingest.h"
#include "record/ingest/merge.h"
#include "record/pack.h"
#include "store/trace_files.h"
#include "unit/unit.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static struct buffer random_records(uint64_t *seed, size_t byte_count) {
    struct buffer bytes = {0}, records = {0};
    while (bytes.size < byte_count)
        buffer_append_byte(&bytes, (uint8_t)random_next(seed));
    make_records((const uint8_t *)bytes.data, bytes.size, &records);
    buffer_free(&bytes);
    return records;
}

static struct buffer packed(const struct buffer *records) {
    struct buffer bytes = {0};
    uint64_t count = 0;
    assert_int_equal(
        pack_records((const uint64_t *)records->data, records->size / 8, &bytes, &count),
        records->size / 8);
    return bytes;
}

/* Frees the records, and returns their packed size. */
static size_t assert_round_trip(struct buffer records) {
    struct buffer bytes = packed(&records), back = {0};
    size_t size = bytes.size;
    assert_true(pack_expand((const uint8_t *)bytes.data, size, &back));
    assert_int_equal(back.size, records.size);
    assert_memory_equal(back.data, records.data, records.size);
    buffer_free(&records);
    buffer_free(&bytes);
    buffer_free(&back);
    return size;
}

TEST(packed_records_expand_to_what_they_were) {
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++)
        assert_round_trip(random_records(&seed, 4000));
}

TEST(a_kernels_unchanged_arguments_pack_to_three_bytes_each) {
    enum { ARGUMENTS = 4, LAUNCHES = 1000, FIRST_RECORD_BYTES = 64 };
    struct buffer records = {0};
    for (uint64_t i = 0; i < (uint64_t)ARGUMENTS * LAUNCHES; i++) {
        uint64_t header = record_header(RECORD_HEAD_WORDS + 4, API_clSetKernelArg, 0, 0);
        const uint64_t record[] = {header, i + 1, i, 0x7f00, i % ARGUMENTS, 8, i % ARGUMENTS << 40};
        buffer_append(&records, record, sizeof record);
    }
    size_t size = assert_round_trip(records);
    assert_in_range(size, 1, ARGUMENTS * (3 * LAUNCHES + FIRST_RECORD_BYTES));
}

static void add_record(struct merge *merge, uint32_t ring, uint64_t ticks) {
    struct record record = {record_header(RECORD_HEAD_WORDS, RECORD_STALL, 0, 0), ticks, 0};
    struct buffer bytes = packed(&(struct buffer){(char *)&record, sizeof record, 0});
    assert_true(merge_add(merge, NULL, ring, (const uint8_t *)bytes.data, bytes.size));
    buffer_free(&bytes);
}

TEST(rings_merge_by_time_and_later_records_wait_for_the_next_mark) {
    struct merge merge = MERGE_EMPTY;
    struct stream *stream;
    uint64_t seed = 1, expected = 1, written = 0;
    for (uint64_t mark = 100; mark <= 5000; mark += 100) {
        for (uint64_t until = mark + (uint64_t)random_below(&seed, 20); written < until;)
            add_record(&merge, (uint32_t)random_below(&seed, 9), ++written);
        merge_begin(&merge, mark);
        for (const struct record *record; (record = merge_next(&merge, &stream));)
            assert_int_equal(record->ticks, expected++);
        assert_int_equal(expected, mark + 1);
    }
    merge_free(&merge);
}

static struct buffer random_spool(uint64_t *seed) {
    struct buffer spool = {0};
    spool_start_add(&spool, &(struct spool_start){.sample = 1, .to_ns = INT64_MAX}, "app");
    for (uint32_t number = 1; number <= 4; number++) {
        struct buffer records = random_records(seed, 3000), bytes = packed(&records);
        spool_add(&spool, SPOOL_PROCESS, &(struct spool_process){.process = number},
                  sizeof(struct spool_process), "app", 4);
        spool_add(&spool, SPOOL_RECORDS, &(struct spool_records){number, number},
                  sizeof(struct spool_records), bytes.data, bytes.size);
        spool_add(&spool, SPOOL_MARK, &(struct spool_mark){number * 10000UL, number * 10000L, 0},
                  sizeof(struct spool_mark), NULL, 0);
        spool_add(&spool, SPOOL_PROCESS_END, &(struct spool_process_end){number, 0, 0},
                  sizeof(struct spool_process_end), NULL, 0);
        buffer_free(&records);
        buffer_free(&bytes);
    }
    spool_add(&spool, SPOOL_END, &(struct spool_end){.exit_status = 7}, sizeof(struct spool_end),
              NULL, 0);
    return spool;
}

/* Returns the trace's exit status. */
static int64_t ingest_bytes(const char *bytes, size_t size) {
    char path[] = "/tmp/clprof-test-XXXXXX";
    close(mkstemp(path));
    int file = memfd_create("spool", 0);
    assert_int_equal(write(file, bytes, size), size);
    struct error error = {0};
    struct ingest *ingest = ingest_create(file, path);
    struct writer *writer = ingest_finish(ingest, NULL, &error);
    assert_string_equal(error.message, "");
    int64_t status = trace_meta_integer(writer_trace(writer), "exit_status");
    ingest_free(ingest);
    close(file);
    assert_true(trace_files_remove(path, &error));
    return status;
}

TEST(a_spool_that_is_cut_or_damaged_still_makes_a_trace) {
    uint64_t seed = 1;
    for (int round = 0; round < 25; round++) {
        struct buffer spool = random_spool(&seed);
        size_t start_bytes = sizeof(struct spool_block) + ((struct spool_block *)spool.data)->size;
        int64_t rest = (int64_t)(spool.size - start_bytes);
        assert_int_equal(ingest_bytes(spool.data, spool.size), 7);
        assert_int_equal(ingest_bytes(spool.data, start_bytes + (size_t)random_below(&seed, rest)),
                         UNKNOWN);
        for (int i = 0; i < 20; i++)
            spool.data[start_bytes + (size_t)random_below(&seed, rest)] = (char)random_next(&seed);
        ingest_bytes(spool.data, spool.size);
        buffer_free(&spool);
    }
}

static uint64_t call_header(unsigned function) {
    return record_header(RECORD_HEAD_WORDS, function, 2, -5);
}

TEST(functions_are_known_by_their_names_in_the_spool) {
    static const char rest[] = "clFinish\0clUnheardOf\0clFlush\0app";
    struct spool_start start = {SPOOL_MAGIC, sizeof start, WIRE_VERSION, .function_count = 3};
    struct buffer spool = {0};
    spool_add(&spool, SPOOL_START, &start, sizeof start, rest, sizeof rest - 1);
    struct spool_reader reader = {.file = memfd_create("spool", 0)};
    assert_int_equal(write(reader.file, spool.data, spool.size), spool.size);
    struct spool_heading heading;
    assert_int_equal(spool_start_read(&reader, &start, &heading), SPOOL_START_READ);
    assert_string_equal(heading.command, "app");

    uint64_t records[][RECORD_HEAD_WORDS] = {
        {call_header(0)},
        {call_header(1)},
        {call_header(2)},
        {call_header(3)},
        {record_header(RECORD_HEAD_WORDS, RECORD_OPEN_CALL, 0, 2)}};
    spool_heading_renumber(&heading, records, sizeof records);
    const unsigned expected[] = {API_clFinish, API_COUNT, API_clFlush, API_COUNT};
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        assert_int_equal(records[i][0], call_header(expected[i]));
    assert_int_equal(record_result(records[4][0]), API_clFlush);
    spool_heading_free(&heading);
    close(reader.file);
    buffer_free(&reader.window);
    buffer_free(&spool);
}

int main(void) {
    api_prepare();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_records_expand_to_what_they_were),
        cmocka_unit_test(a_kernels_unchanged_arguments_pack_to_three_bytes_each),
        cmocka_unit_test(rings_merge_by_time_and_later_records_wait_for_the_next_mark),
        cmocka_unit_test(a_spool_that_is_cut_or_damaged_still_makes_a_trace),
        cmocka_unit_test(functions_are_known_by_their_names_in_the_spool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
