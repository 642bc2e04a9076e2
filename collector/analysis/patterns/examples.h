/* A few instances of a pattern, spread evenly over all of them, to find where it mostly happens. A
 * zeroed set is empty. */
#pragma once

#include "analysis/statistics.h"
#include "store/trace.h"

enum { EXAMPLES_KEPT = 16 };

struct example {
    int64_t call_id, command_id; /* one of them will do */
    int64_t from_ns, to_ns;
};

struct examples {
    struct example items[EXAMPLES_KEPT];
    int count, halvings;
    int64_t seen;
};

void examples_add(struct examples *examples, struct example example);

/* Points the record at an example from the call site that most of them share. */
bool examples_choose(const struct examples *examples, struct trace *trace,
                     struct pattern_statistics *record, struct error *error);
