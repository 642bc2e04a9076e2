#include "intercept/timing/pending.h"

#include "intercept/timing/queue.h"

#include <pthread.h>
#include <stdlib.h>

enum { BLOCK_COMMANDS = 256, FIRST_BUCKET_BITS = 8 };

/* Commands are never freed, so that a stale link can still be read. */
struct block {
    struct block *next;
    struct pending_command commands[BLOCK_COMMANDS];
};

static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static _Atomic size_t total, timed_total;
static uint64_t last_serial, last_mark;
static struct block *blocks;
static struct pending_command *unused;
static struct queue *first_listed;

/* Queues that wait for each other share one list of commands that are over. So whoever waits for
 * one of them also finds what another thread has marked, and has not yet recorded. */
static struct pending_list over_of_linked;

/* The commands whose events the program has, and so can name. */
static struct pending_command **buckets;
static unsigned bucket_bits;
static size_t indexed_count;

bool pending_lock(void) {
    if (self.holds_pending)
        return false;
    self.holds_pending = true;
    pthread_mutex_lock(&lock);
    return true;
}

void pending_unlock(void) {
    pthread_mutex_unlock(&lock);
    self.holds_pending = false;
}

bool pending_any(void) {
    return atomic_load_explicit(&total, memory_order_relaxed) > 0;
}

bool pending_any_timed(void) {
    return atomic_load_explicit(&timed_total, memory_order_relaxed) > 0;
}

/* The counts change under the lock, which spares them a locked instruction. */
static void count(const struct pending_command *command, size_t change) {
    struct queue *queue = command->queue;
    if (command->held.key >= COMMAND_FIRST_KEY)
        atomic_store_explicit(&timed_total, timed_total + change, memory_order_relaxed);
    atomic_store_explicit(&total, total + change, memory_order_relaxed);
    atomic_store_explicit(&queue->pending.count, queue->pending.count + change,
                          memory_order_relaxed);
}

static void list_insert(struct pending_list *list, struct pending_command *command,
                        struct pending_command *next) {
    command->list = list;
    command->next = next;
    command->previous = next ? next->previous : list->last;
    *(command->previous ? &command->previous->next : &list->first) = command;
    *(next ? &next->previous : &list->last) = command;
}

static void list_remove(struct pending_command *command) {
    if (command->queue->pending.cursor == command)
        command->queue->pending.cursor = command->next;
    *(command->previous ? &command->previous->next : &command->list->first) = command->next;
    *(command->next ? &command->next->previous : &command->list->last) = command->previous;
}

static struct pending_command **bucket_of(cl_event event) {
    return &buckets[queue_hash(event, bucket_bits)];
}

static void put_in_bucket(struct pending_command *command) {
    struct pending_command **bucket = bucket_of(command->held.event);
    command->next_in_bucket = *bucket;
    *bucket = command;
}

static void grow_index(void) {
    struct pending_command **old = buckets;
    size_t old_count = old ? (size_t)1 << bucket_bits : 0;
    unsigned bits = old ? bucket_bits + 1 : FIRST_BUCKET_BITS;
    struct pending_command **larger = calloc((size_t)1 << bits, sizeof *larger);
    if (!larger)
        return;
    buckets = larger;
    bucket_bits = bits;
    for (size_t i = 0; i < old_count; i++) {
        for (struct pending_command *command = old[i], *next; command; command = next) {
            next = command->next_in_bucket;
            put_in_bucket(command);
        }
    }
    free(old);
}

static void index_add(struct pending_command *command) {
    if (!buckets || indexed_count >> bucket_bits)
        grow_index();
    if (!buckets)
        return;
    put_in_bucket(command);
    command->is_indexed = true;
    indexed_count++;
}

static void index_remove(struct pending_command *command) {
    struct pending_command **place = bucket_of(command->held.event);
    while (*place != command)
        place = &(*place)->next_in_bucket;
    *place = command->next_in_bucket;
    indexed_count--;
}

struct pending_command *pending_find(cl_event event) {
    struct pending_command *command = buckets ? *bucket_of(event) : NULL;
    while (command && command->held.event != event)
        command = command->next_in_bucket;
    return command;
}

struct pending_command *pending_follow(struct pending_link link) {
    return link.command && link.command->serial == link.serial ? link.command : NULL;
}

static void recycle(struct pending_command *command) {
    free(command->links);
    command->links = NULL;
    command->serial = 0;
    command->next = unused;
    unused = command;
}

static struct pending_command *take_unused(void) {
    struct block *block = unused ? NULL : calloc(1, sizeof *block);
    if (block) {
        block->next = blocks;
        blocks = block;
        for (size_t i = BLOCK_COMMANDS; i-- > 0;)
            recycle(&block->commands[i]);
    }
    struct pending_command *command = unused;
    if (command)
        unused = command->next;
    return command;
}

/* `room` is the most links that the command can get. */
static void link_to(struct pending_command *command, struct pending_command *awaited, size_t room) {
    if (!awaited)
        return;
    bool is_elsewhere = awaited->queue != command->queue;
    /* To the driver, a wait for one queue is no wait for the other. */
    if (is_elsewhere ? awaited->queue->quirks & QUIRK_QUERY_FLUSHES : command->follows_all)
        return;
    if (!command->links && (command->links = malloc(room * sizeof *command->links)) == NULL)
        return;
    command->links[command->link_count++] = (struct pending_link){awaited, awaited->serial};
    if (is_elsewhere && !(command->queue->pending.is_linked && awaited->queue->pending.is_linked))
        command->queue->pending.is_linked = awaited->queue->pending.is_linked = true;
}

struct pending_link pending_add(struct queue *queue, const struct held *held,
                                const struct ordering *ordering, bool is_programs) {
    struct pending_command *command = take_unused();
    if (!command)
        return (struct pending_link){0};
    struct pending_queue *own = &queue->pending;
    bool is_in_order = queue->is_in_order;
    *command = (struct pending_command){.held = *held,
                                        .queue = queue,
                                        .follows_all = is_in_order || ordering->follows_all,
                                        .serial = ++last_serial};
    size_t room = (size_t)ordering->wait_count + 1;
    link_to(command, pending_follow(own->barrier), room);
    for (cl_uint i = 0; i < ordering->wait_count; i++)
        link_to(command, pending_find(ordering->waits[i]), room);

    struct pending_link link = {command, command->serial};
    if (ordering->is_barrier && !is_in_order) {
        own->barrier = link;
    } else if (!held->event && command->link_count == 0) {
        recycle(command);
        return (struct pending_link){0};
    }
    list_insert(&own->unknown, command, NULL);
    count(command, 1);
    own->added++;
    if (is_programs && held->event)
        index_add(command);
    if (!own->is_listed) {
        own->is_listed = true;
        own->next_listed = first_listed;
        first_listed = queue;
    }
    return link;
}

/* One piece of news, as it spreads from a command to those that it waited for. */
struct marking {
    uint64_t seen_ticks;
    bool is_inferred;
    struct pending_command *to_follow; /* marked, with links that have not been followed */
};

static void mark_one(struct marking *marking, struct pending_command *command) {
    struct pending_queue *own = &command->queue->pending;
    list_remove(command);
    list_insert(own->is_linked ? &over_of_linked : &own->over, command, NULL);
    command->state = PENDING_OVER;
    command->mark = ++last_mark;
    command->seen_ticks = marking->seen_ticks;
    command->is_inferred = marking->is_inferred;
    if (command->link_count > 0) {
        command->next_to_follow = marking->to_follow;
        marking->to_follow = command;
    }
}

/* Threads that share a queue add to it slightly out of order. A command behind the first that is
 * too late was added later still, so its enqueue had not returned to the program either. */
static void mark_before(struct marking *marking, struct queue *queue, uint64_t before_ticks) {
    const struct pending_list *unknown = &queue->pending.unknown;
    while (unknown->first && unknown->first->held.end_ticks <= before_ticks)
        mark_one(marking, unknown->first);
}

static void mark_with_earlier(struct marking *marking, struct pending_command *command) {
    if (command->state == PENDING_UNKNOWN && command->follows_all)
        mark_before(marking, command->queue, command->held.start_ticks);
    if (command->state == PENDING_UNKNOWN)
        mark_one(marking, command);
}

static void follow_links(struct marking *marking) {
    marking->is_inferred = true;
    for (struct pending_command *command; (command = marking->to_follow) != NULL;) {
        marking->to_follow = command->next_to_follow;
        for (size_t i = 0; i < command->link_count; i++)
            if (pending_follow(command->links[i]))
                mark_with_earlier(marking, command->links[i].command);
    }
}

void pending_mark(struct pending_command *command, uint64_t seen_ticks) {
    struct marking marking = {.seen_ticks = seen_ticks};
    mark_with_earlier(&marking, command);
    follow_links(&marking);
}

void pending_mark_before(struct queue *queue, uint64_t before_ticks, uint64_t seen_ticks) {
    struct marking marking = {.seen_ticks = seen_ticks};
    mark_before(&marking, queue, before_ticks);
    follow_links(&marking);
}

void pending_unmark(struct pending_command *command) {
    if (command->state != PENDING_OVER)
        return;
    struct pending_list *unknown = &command->queue->pending.unknown;
    struct pending_command *next = unknown->first;
    if (next && unknown->last->serial < command->serial)
        next = NULL;
    while (next && next->serial < command->serial)
        next = next->next;
    list_remove(command);
    list_insert(unknown, command, next);
    command->state = PENDING_UNKNOWN;
}

uint64_t pending_last_mark(void) {
    return last_mark;
}

size_t pending_borrow_over(struct queue *queue, uint64_t mark, struct pending_command **commands,
                           size_t room) {
    struct pending_command *firsts[] = {queue->pending.over.first,
                                        queue->pending.is_linked ? over_of_linked.first : NULL};
    size_t taken = 0;
    for (int shares = 0; shares <= 1 && taken == 0; shares++)
        for (size_t i = 0; i < sizeof firsts / sizeof *firsts; i++)
            for (struct pending_command *command = firsts[i];
                 command && command->mark <= mark && taken < room; command = command->next)
                if (shares || command->borrowers == 0)
                    pending_borrow(commands[taken++] = command);
    return taken;
}

void pending_borrow(struct pending_command *command) {
    command->borrowers++;
}

bool pending_remove(struct pending_command *command) {
    if (command->state == PENDING_REMOVED)
        return false;
    list_remove(command);
    command->state = PENDING_REMOVED;
    count(command, (size_t)-1);
    return true;
}

cl_event pending_give_back(struct pending_command *command) {
    if (--command->borrowers > 0 || command->state != PENDING_REMOVED)
        return NULL;
    if (command->is_indexed)
        index_remove(command);
    recycle(command);
    return command->held.event;
}

struct queue *pending_next_queue(struct queue *previous) {
    struct queue **place = previous ? &previous->pending.next_listed : &first_listed;
    while (*place && (*place)->pending.count == 0) {
        (*place)->pending.is_listed = false;
        *place = (*place)->pending.next_listed;
    }
    return *place;
}

void pending_rewind(struct queue *queue) {
    queue->pending.cursor = queue->pending.unknown.first;
}

/* Whether a command without an event still leads to another that is pending. */
static bool leads_anywhere(const struct pending_command *command) {
    for (size_t i = 0; i < command->link_count; i++)
        if (pending_follow(command->links[i]))
            return true;
    return command->follows_all && command->previous;
}

struct pending_command *pending_next_unknown(struct queue *queue, uint64_t before_ticks,
                                             unsigned stride) {
    struct pending_command *found = NULL, *command;
    while (stride > 0 && (command = queue->pending.cursor) != NULL &&
           command->held.end_ticks <= before_ticks) {
        queue->pending.cursor = command->next;
        if (command->held.event) {
            found = command;
            stride--;
        } else if (!leads_anywhere(command)) {
            pending_borrow(command);
            pending_remove(command);
            pending_give_back(command);
        }
    }
    return found;
}

/* Another thread may have been halfway through a change, so the lists are given up. The blocks stay
 * within reach, or a leak checker in the child would blame the program for them. */
void pending_forget_parent(void) {
    lock = (pthread_mutex_t)PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
    __attribute__((unused)) static void *volatile parents_buckets;
    parents_buckets = buckets;
    buckets = NULL;
    total = timed_total = indexed_count = 0;
    unused = NULL;
    first_listed = NULL;
    over_of_linked = (struct pending_list){0};
}
