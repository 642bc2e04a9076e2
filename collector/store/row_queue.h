/* Hands rows to a second thread, which stores them in the order given while the caller makes more.
 * One thread drives a queue. */
#pragma once

#include <stddef.h>

struct row_queue;

/* `row` and `extra` are valid during the call only. */
typedef void row_storer(void *context, const void *row, const void *extra, size_t extra_size);

struct row_queue *row_queue_create(void *context);

/* Copies the row, and the bytes that go with it. */
void row_queue_add(struct row_queue *queue, row_storer *store, const void *row, size_t row_size,
                   const void *extra, size_t extra_size);

/* Has the other thread begin on the rows so far, once it has stored the earlier ones. The second
 * does so only if they are worth waking it for. */
void row_queue_send(struct row_queue *queue);
void row_queue_send_if_full(struct row_queue *queue);

/* Waits until the other thread is at rest, which it stays until rows are sent again. Some
 * rows may not be stored yet. These three accept NULL. */
void row_queue_pause(struct row_queue *queue);

/* Likewise, and stores all rows. */
void row_queue_flush(struct row_queue *queue);

/* Drops the rows that are not stored yet. */
void row_queue_free(struct row_queue *queue);
