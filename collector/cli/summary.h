/* What `clprof run` and `clprof recover` print on standard error once the trace is finished. */
#pragma once

#include "base/error.h"

/* The summary fits a screen. With `is_quiet`, only the notices that warn are printed. */
bool summary_print(const char *path, bool is_quiet, struct error *error);
