/* Connections for a reader that a person steers, who comes back to the same rows and changes their
 * mind. */
#pragma once

#include "store/trace.h"

/* As trace_open, with a larger cache. While a statement runs, its thread calls `should_stop` now
 * and then; the statement fails once that returns other than 0. */
struct trace *browsing_open(const char *path, int (*should_stop)(void *context), void *context,
                            struct error *error);

/* Whether to close it between readings. A recorder leaves WAL mode some time after it has written
 * the final state, and cannot while another connection is open. */
bool browsing_must_let_go(struct trace *trace);

/* An empty trace for writing, in $TMPDIR. Its file has no name, and goes when it is closed. */
struct trace *browsing_create_scratch(struct error *error);
