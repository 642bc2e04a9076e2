/* One export in progress, and the parts that it is written in. Private to this folder. */
#pragma once

#include "export/export.h"
#include "export/sink.h"
#include "export/tracks.h"

struct export_job {
    struct trace *trace;
    const struct export_options *options;
    struct export_result *result;
    struct catalog *catalog;
    struct details *details;
    struct tracks *tracks;
    struct sink sink;
    struct buffer text; /* events that the sink has yet to get */

    const struct progress *progress; /* the caller's, or NULL */
    struct progress part_progress;   /* for the part that is being written */
    double part_start, part_share, fraction;
};

/* Call it between events. Passes the text on when there is enough, and notices a cancel. */
bool job_drain(struct export_job *job, struct error *error);

/* Where its slice ends, also if it never returned. */
int64_t job_end_of_call(const struct export_job *job, const struct call_row *call);

/* In this order, since an arrow must follow both of its slices. */
bool job_write_ranges(struct export_job *job, struct error *error);
bool job_write_calls(struct export_job *job, struct error *error);
bool job_write_commands(struct export_job *job, struct error *error);
bool job_write_counters(struct export_job *job, struct error *error);
