#include "store/stacks.h"

bool cpu_sample_cut(struct cpu_sample_row *sample, struct time_range range) {
    if (sample->state != THREAD_RUNNING) {
        int64_t end_ns = sample->time_ns + sample->weight_ns;
        sample->time_ns = sample->time_ns > range.from_ns ? sample->time_ns : range.from_ns;
        sample->weight_ns = (end_ns < range.to_ns ? end_ns : range.to_ns) - sample->time_ns;
    }
    return sample->weight_ns > 0 && sample->time_ns >= range.from_ns &&
           sample->time_ns <= range.to_ns;
}

int64_t stacks_add_path(struct writer *writer, const char *text) {
    return WRITER_RUN(writer, "INSERT INTO path VALUES (NULL, ?)", cell_text(text));
}

int64_t stacks_add_routine(struct writer *writer, const char *name, int64_t file_id,
                           int64_t module_id, enum routine_origin origin) {
    return WRITER_RUN(writer, "INSERT INTO routine VALUES (NULL, ?, ?, ?, ?)", cell_text(name),
                      cell_id(file_id), cell_id(module_id), cell_integer(origin));
}

int64_t stacks_add_frame(struct writer *writer, int64_t caller_id, int64_t routine_id, int64_t line,
                         bool is_inlined) {
    return WRITER_RUN(writer, "INSERT INTO stack VALUES (NULL, ?, ?, ?, ?)", cell_id(caller_id),
                      cell_integer(routine_id), cell_id(line), cell_integer(is_inlined));
}

void stacks_add_call(struct writer *writer, int64_t call_id, int64_t stack_id) {
    WRITER_POST(writer, "INSERT INTO call_stack VALUES (?, ?)", cell_integer(call_id),
                cell_integer(stack_id));
}

void stacks_add_sample(struct writer *writer, const struct cpu_sample_row *sample) {
    WRITER_POST(writer, "INSERT INTO cpu_sample VALUES (NULL, ?, ?, ?, ?, ?)",
                cell_integer(sample->thread_id), cell_integer(sample->time_ns),
                cell_integer(sample->weight_ns), cell_integer(sample->stack_id),
                cell_integer(sample->state));
}

void stacks_cut_samples(struct writer *writer, int64_t end_ns) {
    WRITER_POST(writer, "DELETE FROM cpu_sample WHERE time_ns >= ?", cell_integer(end_ns));
    WRITER_POST(writer,
                "UPDATE cpu_sample SET weight_ns = min(weight_ns, ?1 - time_ns) "
                "WHERE time_ns > ?1 - ?2 AND state != ?3",
                cell_integer(end_ns), cell_integer(LONGEST_SLEEP_NS), cell_integer(THREAD_RUNNING));
}

bool sample_reader_open(struct sample_reader *reader, struct trace *trace, struct time_range range,
                        struct error *error) {
    struct time_range starts = {
        range.from_ns > LONGEST_SLEEP_NS ? range.from_ns - LONGEST_SLEEP_NS : 0, range.to_ns};
    *reader = (struct sample_reader){.trace = trace, .range = range};
    reader->rows = scan_prepare(trace, starts,
                                "SELECT thread_id, time_ns, weight_ns, stack_id, state, id FROM "
                                "cpu_sample WHERE time_ns BETWEEN ?1 AND ?2 ORDER BY time_ns",
                                error);
    reader->has_ended = !reader->rows;
    return reader->rows != NULL;
}

bool sample_reader_next(struct sample_reader *reader, struct cpu_sample_row *sample) {
    sqlite3_stmt *row = reader->rows;
    while (!reader->has_ended && sqlite3_step(row) == SQLITE_ROW) {
        int64_t start_ns = trace_column_integer(row, 1), weight_ns = trace_column_integer(row, 2);
        int64_t state = sqlite3_column_int64(row, 4);
        reader->is_corrupt = start_ns < 0 || weight_ns < 0 || weight_ns > HEAVIEST_SAMPLE_NS ||
                             (uint64_t)state >= THREAD_ACTIVITY_COUNT;
        if (reader->is_corrupt)
            break;
        *sample =
            (struct cpu_sample_row){sqlite3_column_int64(row, 0), start_ns, weight_ns,
                                    sqlite3_column_int64(row, 3), (enum thread_activity)state};
        if (cpu_sample_cut(sample, reader->range))
            return true;
    }
    reader->has_ended = true;
    return false;
}

bool sample_reader_close(struct sample_reader *reader, struct error *error) {
    if (!reader->rows)
        return false;
    int64_t id = reader->is_corrupt ? sqlite3_column_int64(reader->rows, 5) : 0;
    return trace_finalize(reader->trace, reader->rows, error) &&
           (!reader->is_corrupt || scan_refuse_row(reader->trace, "cpu_sample", id, error));
}
