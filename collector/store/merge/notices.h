/* The merged trace's notices: the inputs' own, each once with the ranks that had it, and what is
 * odd about the inputs as a set. */
#pragma once

#include "base/map.h"
#include "store/merge/plan.h"
#include "store/writer.h"

struct merge_notice;

struct merge_notices {
    ARRAY(struct merge_notice *) all;
    struct map by_text; /* hash of the topic and text -> struct merge_notice * */
};

struct merge_notices merge_notices_start(void);
void merge_notices_free(struct merge_notices *notices);

/* Inputs must come in the plan's order. */
bool merge_notices_add(struct merge_notices *notices, struct trace *trace,
                       const struct merge_input *input, struct error *error);

void merge_notices_write(const struct merge_notices *notices, const struct merge_plan *plan,
                         struct writer *writer);
