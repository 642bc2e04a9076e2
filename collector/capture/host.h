/* What this machine offers for reading the time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Whether records can carry the processor's counter: it runs at one rate, and agrees between
 * processors. CLPROF_CLOCK=monotonic in the environment says no. */
bool host_has_safe_counter(void);

/* What recording adds to a call, in picoseconds: two readings of the clock, measured now, and
 * the record. */
int64_t host_call_cost_ps(bool from_counter);
