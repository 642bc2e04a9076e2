/* Writes the timeline's index as calls and commands arrive, in bounded memory. The first failure
 * sticks, and timeline_writer_flush reports it. */
#pragma once

#include "store/timeline/timeline.h"

struct timeline_writer;

/* Queues, samples and occupancies are read from `rows`; the index goes into `index`, usually the
 * same trace, within whatever transaction is open there. */
struct timeline_writer *timeline_writer_new(struct trace *rows, struct trace *index);
void timeline_writer_free(struct timeline_writer *writer); /* accepts NULL */

/* For an empty index whose connection another thread uses too. */
struct timeline_sharing {
    void *context;
    /* Returns once all rows and pages are stored, or false if that failed. The connection is then
     * this thread's until the function that called returns to the timeline's user. */
    bool (*claim)(void *context, struct error *error);
    /* Copies the page, to store it as a row of lane_page, and returns its id. */
    int64_t (*add_page)(void *context, const void *page, size_t size);
};
void timeline_writer_share(struct timeline_writer *writer, struct timeline_sharing sharing);

/* Any order is stored correctly, but a span that comes long after later ones opens another lane. A
 * command's queue should have its row by now. */
void timeline_writer_add_call(struct timeline_writer *writer, const struct call_row *call);
void timeline_writer_add_command(struct timeline_writer *writer, const struct command_row *command);

void timeline_writer_add_range(struct timeline_writer *writer, const struct range_row *range);

/* Writes out all that was added, and the samples that have come to `rows` since the last time. */
bool timeline_writer_flush(struct timeline_writer *writer, struct error *error);

/* Flushes, and adds to the summaries the launches' occupancy, which is not known any earlier. */
bool timeline_writer_finish(struct timeline_writer *writer, struct error *error);
