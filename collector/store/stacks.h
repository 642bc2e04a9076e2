/* The rows of share/schema/stacks.sql. The enums' numbers are stored in traces: add to them, never
 * renumber. Each ..._add_... that returns something gives the new row's id. */
#pragma once

#include "store/scan.h"
#include "store/writer.h"

enum routine_origin {
    ROUTINE_LIBRARY = 0, /* of an installed library or package, or of a system header */
    ROUTINE_OWN = 1,
    ROUTINE_OWN_PYTHON = 2,
    ROUTINE_OPENCL = 3, /* stands for a call of that function; the driver's frames are inside it */
    ROUTINE_PROFILER = 4, /* stands for clprof's own work, likewise */
    ROUTINE_ORIGIN_COUNT,
};

static inline bool routine_is_own(enum routine_origin origin) {
    return origin == ROUTINE_OWN || origin == ROUTINE_OWN_PYTHON;
}

/* Whether the time under such a frame is the driver's or clprof's, and so not the program's. */
static inline bool routine_is_outside_program(enum routine_origin origin) {
    return origin == ROUTINE_OPENCL || origin == ROUTINE_PROFILER;
}

enum thread_activity {
    THREAD_RUNNING = 0,
    THREAD_ASLEEP = 1, /* and with it the process: no other sampled thread has run since */
    THREAD_PARKED = 2, /* asleep while another thread carries the work on */
    THREAD_ACTIVITY_COUNT,
};

/* A longer sleep is several rows. No running sample weighs more than a second. */
enum { LONGEST_SLEEP_NS = 250000000, HEAVIEST_SAMPLE_NS = 1000000000 };

struct cpu_sample_row {
    int64_t thread_id, time_ns, weight_ns, stack_id;
    enum thread_activity state;
};

/* Cuts a sleep to the range. False if nothing of the sample lies in it. */
bool cpu_sample_cut(struct cpu_sample_row *sample, struct time_range range);

int64_t stacks_add_path(struct writer *writer, const char *text);
int64_t stacks_add_routine(struct writer *writer, const char *name, int64_t file_id,
                           int64_t module_id, enum routine_origin origin);
int64_t stacks_add_frame(struct writer *writer, int64_t caller_id, int64_t routine_id, int64_t line,
                         bool is_inlined);
void stacks_add_call(struct writer *writer, int64_t call_id, int64_t stack_id);
void stacks_add_sample(struct writer *writer, const struct cpu_sample_row *sample);

/* Cuts off all that lies after the run's end. A sleep can, since its own end is a guess. */
void stacks_cut_samples(struct writer *writer, int64_t end_ns);

/* Reads the samples that touch a range, in order of time. Sleeps are cut to the range. */
struct sample_reader {
    struct trace *trace;
    struct time_range range;
    sqlite3_stmt *rows;
    bool has_ended, is_corrupt;
};

bool sample_reader_open(struct sample_reader *reader, struct trace *trace, struct time_range range,
                        struct error *error);

/* False after the last, or at a failure. */
bool sample_reader_next(struct sample_reader *reader, struct cpu_sample_row *sample);

/* Reports any failure. Also for a reader that could not be opened. */
bool sample_reader_close(struct sample_reader *reader, struct error *error);
