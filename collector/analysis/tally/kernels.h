/* Adds up launches by code and device, and within those by shape. */
#pragma once

#include "analysis/analysis.h"

/* Further shapes share one row for each kernel. */
enum { MAX_SHAPES_PER_KERNEL = 1024, MAX_SHAPES = 4096 };

struct kernel_tally;

/* distribution.h explains `shared_room`. */
struct kernel_tally *kernel_tally_start(const struct analysis *analysis, int64_t *shared_room);

bool kernel_tally_add(struct kernel_tally *tally, const struct command_row *launch,
                      int64_t device_id, struct error *error);

/* Tells how long the launches whose timing was skipped are thought to have run, in parts. Call
 * it after the last launch, and before kernel_tally_finish. */
typedef void skipped_time_visitor(void *context, int64_t queue_id, int64_t estimate_ns);
void kernel_tally_estimate(struct kernel_tally *tally, skipped_time_visitor *visit, void *context);

/* Fills in `kernels` and `kernel_shapes`, and frees the tally. */
void kernel_tally_finish(struct kernel_tally *tally, struct statistics *statistics);

bool kernel_tally_has_launches(const struct kernel_tally *tally);

/* Adds time on the critical path for a launch that the tally was given. It reads only the launch's
 * name, queue and shape. */
void kernel_tally_add_critical(void *kernel_tally, const struct command_row *launch,
                               int64_t time_ns);
