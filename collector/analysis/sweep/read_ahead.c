#include "analysis/sweep/read_ahead.h"

#include "base/alloc.h"
#include "base/pool.h"

#include <pthread.h>
#include <stdlib.h>

/* With more threads than this, the one that takes the rows cannot keep up. */
enum { MAX_THREADS = 4, SLOTS = 4 * MAX_THREADS, BLOCKS_PER_THREAD = 64 };

/* Block `i` goes into slot `i % SLOTS`. */
struct block_slot {
    bool is_ready, has_failed;
    struct error error;
    struct block_rows rows;
};

struct block_worker {
    struct trace *trace;
    struct block_reader *reader;
};

struct read_ahead {
    const struct block *blocks;
    size_t block_count, handed_count;
    struct block_worker workers[MAX_THREADS];
    size_t worker_count;
    struct pool *pool;
    struct block_slot slots[SLOTS];
    /* The lock guards what follows, and each slot's `is_ready`. */
    pthread_mutex_t lock;
    pthread_cond_t became_ready, became_free;
    size_t claimed_count, freed_count;
    bool is_stopping;
};

int read_ahead_threads(size_t block_count) {
    int threads = pool_processors() < MAX_THREADS ? (int)pool_processors() : MAX_THREADS;
    if (block_count < (size_t)threads * BLOCKS_PER_THREAD)
        threads = (int)(block_count / BLOCKS_PER_THREAD);
    return threads > 1 ? threads : 0;
}

static void work(void *context, size_t worker_index) {
    struct read_ahead *ahead = context;
    struct block_worker *worker = &ahead->workers[worker_index];
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->is_stopping && ahead->claimed_count < ahead->block_count) {
        if (ahead->claimed_count - ahead->freed_count == SLOTS) {
            pthread_cond_wait(&ahead->became_free, &ahead->lock);
            continue;
        }
        size_t index = ahead->claimed_count++;
        struct block_slot *slot = &ahead->slots[index % SLOTS];
        pthread_mutex_unlock(&ahead->lock);
        slot->has_failed =
            !block_reader_read(worker->reader, &ahead->blocks[index], &slot->rows, &slot->error);
        pthread_mutex_lock(&ahead->lock);
        slot->is_ready = true;
        pthread_cond_signal(&ahead->became_ready);
    }
    pthread_mutex_unlock(&ahead->lock);
}

static bool open_worker(struct block_worker *worker, struct trace *trace, struct time_range range) {
    struct error ignored;
    worker->trace = trace_reopen(trace);
    worker->reader = worker->trace ? block_reader_open(worker->trace, range, &ignored) : NULL;
    if (worker->reader)
        return true;
    trace_close(worker->trace);
    return false;
}

struct read_ahead *read_ahead_start(struct trace *trace, struct time_range range,
                                    const struct block *blocks, size_t block_count, int threads) {
    if (threads == 0)
        return NULL;
    struct read_ahead *ahead = alloc_zeroed(1, sizeof *ahead);
    ahead->blocks = blocks;
    ahead->block_count = block_count;
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->became_ready, NULL);
    pthread_cond_init(&ahead->became_free, NULL);
    while (ahead->worker_count < (size_t)threads && ahead->worker_count < MAX_THREADS &&
           open_worker(&ahead->workers[ahead->worker_count], trace, range))
        ahead->worker_count++;
    ahead->pool = pool_create();
    if (pool_start(ahead->pool, ahead->worker_count, ahead->worker_count, work, ahead) > 0)
        return ahead;
    read_ahead_stop(ahead);
    return NULL;
}

const struct block_rows *read_ahead_next(struct read_ahead *ahead, struct error *error) {
    struct block_slot *slot = &ahead->slots[ahead->handed_count % SLOTS];
    pthread_mutex_lock(&ahead->lock);
    ahead->freed_count = ahead->handed_count++;
    pthread_cond_signal(&ahead->became_free);
    while (!slot->is_ready)
        pthread_cond_wait(&ahead->became_ready, &ahead->lock);
    slot->is_ready = false;
    pthread_mutex_unlock(&ahead->lock);
    if (slot->has_failed)
        *error = slot->error;
    return slot->has_failed ? NULL : &slot->rows;
}

void read_ahead_stop(struct read_ahead *ahead) {
    if (!ahead)
        return;
    pthread_mutex_lock(&ahead->lock);
    ahead->is_stopping = true;
    pthread_cond_broadcast(&ahead->became_free);
    pthread_mutex_unlock(&ahead->lock);
    pool_finish(ahead->pool);
    pool_free(ahead->pool);
    for (size_t i = 0; i < ahead->worker_count; i++) {
        block_reader_close(ahead->workers[i].reader);
        trace_close(ahead->workers[i].trace);
    }
    pthread_mutex_destroy(&ahead->lock);
    pthread_cond_destroy(&ahead->became_ready);
    pthread_cond_destroy(&ahead->became_free);
    free(ahead);
}
