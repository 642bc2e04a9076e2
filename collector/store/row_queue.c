#include "store/row_queue.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/pool.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

/* A chunk holds a millisecond or more of work, so that waking a thread costs little beside it. It
 * grows while that thread is busy, so that a commit does not hold the caller up. */
enum { LEAST_CHUNK_BYTES = 256 << 10, MOST_CHUNK_BYTES = 2 << 20 };

/* Followed by the row and its extra bytes, up to a multiple of 8. */
struct queued_row {
    row_storer *store;
    uint32_t row_size, extra_size;
};

struct row_queue {
    void *context;
    struct pool *pool;
    struct buffer filling, storing;
    atomic_bool is_storing;
};

static size_t size_of(const struct queued_row *row) {
    return (sizeof *row + row->row_size + row->extra_size + 7) & ~(size_t)7;
}

static void store_chunk(void *context, size_t index) {
    (void)index;
    /* Copies, since the queue's cache line is busy with the rows that are being added. */
    const struct buffer chunk = ((struct row_queue *)context)->storing;
    void *storer_context = ((struct row_queue *)context)->context;
    for (size_t at = 0; at < chunk.size;) {
        const struct queued_row *head = (const struct queued_row *)(chunk.data + at);
        const char *row = (const char *)(head + 1);
        head->store(storer_context, row, row + head->row_size, head->extra_size);
        at += size_of(head);
    }
    ((struct row_queue *)context)->is_storing = false;
}

struct row_queue *row_queue_create(void *context) {
    struct row_queue *queue = alloc_zeroed(1, sizeof *queue);
    queue->context = context;
    queue->pool = pool_create();
    return queue;
}

static void hand_over(struct row_queue *queue, size_t threads) {
    pool_finish(queue->pool);
    struct buffer emptied = {queue->storing.data, 0, queue->storing.capacity};
    queue->storing = queue->filling;
    queue->filling = emptied;
    queue->is_storing = true;
    pool_start(queue->pool, threads, 1, store_chunk, queue);
}

void row_queue_add(struct row_queue *queue, row_storer *store, const void *row, size_t row_size,
                   const void *extra, size_t extra_size) {
    struct queued_row head = {store, (uint32_t)row_size, (uint32_t)extra_size};
    char *out = buffer_reserve(&queue->filling, size_of(&head));
    memcpy(out, &head, sizeof head);
    memcpy(out + sizeof head, row, row_size);
    if (extra_size > 0)
        memcpy(out + sizeof head + row_size, extra, extra_size);
    queue->filling.size += size_of(&head);
}

void row_queue_send_if_full(struct row_queue *queue) {
    if (queue->filling.size >= (queue->is_storing ? MOST_CHUNK_BYTES : LEAST_CHUNK_BYTES))
        row_queue_send(queue);
}

void row_queue_send(struct row_queue *queue) {
    hand_over(queue, 1);
}

void row_queue_pause(struct row_queue *queue) {
    if (queue)
        pool_finish(queue->pool);
}

void row_queue_flush(struct row_queue *queue) {
    if (queue)
        hand_over(queue, 0);
    row_queue_pause(queue);
}

void row_queue_free(struct row_queue *queue) {
    if (!queue)
        return;
    pool_finish(queue->pool);
    pool_free(queue->pool);
    buffer_free(&queue->filling);
    buffer_free(&queue->storing);
    free(queue);
}
