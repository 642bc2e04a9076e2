/* Where in the program calls came from. */
#pragma once

#include "base/buffer.h"
#include "store/trace.h"

/* Appends a site as one printable line: "solve (solver.c:120)", or with less to go on
 * "solve (libsolver.so)" or "libsolver.so+0x1a2b". Appends nothing for an id of 0, or for one that
 * has no row. Each call prepares a statement. */
bool site_append(struct trace *trace, int64_t site_id, struct buffer *out, struct error *error);
