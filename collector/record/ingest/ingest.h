/* Turns a spool into a trace, a step at a time. The spool may still be growing, may have been cut
 * off, and may hold anything that a program can write into its rings. One thread at a time, unless
 * a function says otherwise. */
#pragma once

#include "base/progress.h"
#include "record/spool.h"
#include "store/writer.h"

struct ingest;

enum ingest_status { INGEST_WORKING, INGEST_CAUGHT_UP, INGEST_FAILED };

/* The spool is borrowed. Whatever is at `trace_path` is replaced once the spool's start is read. */
struct ingest *ingest_create(int spool, const char *trace_path);

/* Before the first step: makes the trace at `path` instead, which is borrowed. */
void ingest_divert(struct ingest *ingest, const char *path);

/* Does about a millisecond of work. After a failure, every step fails with the same error. */
enum ingest_status ingest_step(struct ingest *ingest, struct error *error);

/* The moment up to which it has read the spool, by monotonic_ns. */
int64_t ingest_reached_ns(const struct ingest *ingest);

/* While it is hurried, a second thread with the caller's priority stores the rows. */
void ingest_hurry(struct ingest *ingest, bool is_hurried);

/* For a spool that had no room for its end. */
void ingest_set_end(struct ingest *ingest, const struct spool_end *end);

/* Reads the rest of a spool that has stopped growing, and writes the last rows. Returns the writer,
 * which the ingest still owns, ready for writer_finish. */
struct writer *ingest_finish(struct ingest *ingest, const struct progress *progress,
                             struct error *error);

/* Whether the spool has proved to be one that this version can read. */
bool ingest_has_begun(const struct ingest *ingest);

/* Whether the spool has said how the run ended. */
bool ingest_has_end(const struct ingest *ingest);

/* Whether the file that it writes has been removed, renamed or replaced. */
bool ingest_has_lost_trace(const struct ingest *ingest);

/* Any thread: the records stored so far, as the drain counts them, and whether the trace has
 * reached its largest size. */
uint64_t ingest_record_count(const struct ingest *ingest);
bool ingest_is_full(const struct ingest *ingest);

void ingest_free(struct ingest *ingest); /* accepts NULL */
