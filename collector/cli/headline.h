/* The lines that open a report or a summary: what ran, for how long, and how much it did. */
#pragma once

#include "analysis/analysis.h"
#include "cli/terminal.h"

void headline_append(const struct analysis *analysis, const struct terminal *terminal,
                     struct buffer *out);
