/* Tells the user that a trace is not the whole run, for commands whose output has no room for it.
 */
#pragma once

#include "store/trace.h"

void trace_warnings_print(struct trace *trace);
