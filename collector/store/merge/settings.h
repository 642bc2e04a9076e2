/* The merged trace's `meta` and `recordings`. */
#pragma once

#include "store/merge/plan.h"
#include "store/writer.h"

/* Counts are summed. Any other key keeps the value of the first input that has it. */
bool merge_settings_add(struct writer *writer, struct trace *input, struct error *error);

/* After the last input: replaces the keys that describe a single recording. */
void merge_settings_finish(struct writer *writer, const struct merge_plan *plan);
