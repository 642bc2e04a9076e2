/* Decides the order of the commands in a batch for the device's clock, and where the batch ends. */
#pragma once

#include "record/ingest/device_clock.h"

/* The more commands are fitted at once, the smoother the clock's map; the fewer, the sooner they
 * show in a live trace. */
enum { BATCH_COMMANDS = 2048, LARGEST_BATCH = 16 * BATCH_COMMANDS, LONGEST_HOLD_NS = 200000000 };

/* Returns how many of the commands before the last one belong after it. Two threads can read the
 * events of one queue at once, and so record them out of order. */
size_t batching_overtakers(const struct command_times *commands, size_t count);

/* Returns how many commands at the end are better left for the next batch. `count` is not 0. */
size_t batching_held_back(const struct command_times *commands, size_t count);
