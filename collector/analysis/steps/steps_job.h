/* Finds the loops and adds up the main one's steps on another thread and connection, while the
 * caller adds up the whole scope. */
#pragma once

#include "analysis/analysis.h"

typedef bool analysis_adder(struct analysis *analysis, const struct progress *progress,
                            struct error *error);

struct steps_job;

/* NULL if a thread would not pay, or cannot be had. */
struct steps_job *steps_job_start(struct analysis *analysis, analysis_adder *add_up);

/* Both end the job. The first gives the analysis its loops, and `steady` unless the main loop is
 * most of the scope. */
bool steps_job_finish(struct steps_job *job, struct error *error);
void steps_job_cancel(struct steps_job *job);
