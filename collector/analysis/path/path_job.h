/* Walks the critical path on another thread during the caller's sweep. It assumes that the scope
 * has launches, which only the sweep can confirm. */
#pragma once

#include "analysis/path/path.h"

struct path_job;

/* NULL if it does not start. The delays must stay as they are until the job ends. */
struct path_job *path_job_start(const struct analysis *analysis, const struct delays *delays);

/* Both end the job, and accept NULL. The first does as path_follow, and calls that if the job's
 * walk is of no use. */
bool path_job_finish(struct path_job *job, struct analysis *analysis,
                     const struct path_tallies *tallies, const struct progress *progress,
                     struct error *error);
void path_job_cancel(struct path_job *job);
