/* Calls in the order in which they began, which is not that of their ids where threads or callbacks
 * overlap. */
#pragma once

#include "store/scan.h"

/* Visits every call; of two that began together, the outer one first. The first comes at once and
 * memory stays bounded, however long the trace is. */
bool scan_calls_by_start(struct trace *trace, call_visitor *visit, void *context,
                         struct error *error);
