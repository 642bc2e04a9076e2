/* Tells the user's own native code from what is installed, by its names. */
#pragma once

#include "record/ingest/frames.h"
#include "record/ingest/symbols.h"

enum module_kind origin_of_module(const char *path);

/* Code that is compiled into a program and is not its own: the C++ bindings, any system header, or
 * a statically linked loader. */
bool origin_is_binding(const struct source_frame *frame);

/* What the linker adds to each program. `function` may be NULL. */
bool origin_is_start_up(const char *function);

/* The OpenCL function that a function of clprof's library is the way into, or NULL. Accepts NULL.
 */
const char *origin_of_entry_point(const char *function);

/* Whether all that such a function does is clprof's own work, even its calls to the driver. Accepts
 * NULL. */
bool origin_is_profilers_work(const char *function);
