/* Writes the PTX of a kernel's stamped copy. layout.h says what the copy does. */
#pragma once

#include "intercept/stamp/ptx.h"
#include "intercept/stamp/refusal.h"

#include <stdio.h>

/* The module also has the kernel unchanged under this name, so that one build tells what the stamps
 * cost in registers. */
#define REWRITE_PLAIN_NAME "clprof_stamp_plain"

/* It also has a kernel that takes a log, and stores in its first three words the time, the timer's
 * smallest step, and the address at which the device sees the log. */
#define REWRITE_TIMER_NAME "clprof_stamp_timer"

/* Writes a module in which `name` is the stamped copy of that kernel of `ptx`. Writes nothing if it
 * refuses. */
enum stamp_refusal rewrite_kernel(struct ptx_span ptx, const char *name, FILE *out);
