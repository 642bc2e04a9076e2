/* The commands whose times have yet to be read, and what is known about the order in which they
 * end. Nothing here calls the driver. All of it is guarded by one lock, which the caller holds, and
 * never across a call to the driver. */
#pragma once

#include "intercept/api/api.h"

#include <stdatomic.h>

struct queue;

/* A command that the driver has accepted. */
struct held {
    cl_event event;                  /* NULL if it has none */
    uint64_t key;                    /* below COMMAND_FIRST_KEY, it gets no record of times */
    uint64_t start_ticks, end_ticks; /* of its enqueue call */
    bool is_stamped;                 /* its times are in the queue's log */
    struct copy *counted;            /* as in `struct stamp` */
};

/* What a command waits for and holds up, apart from the order of an in-order queue. */
struct ordering {
    const cl_event *waits;
    cl_uint wait_count;
    bool follows_all; /* a marker or barrier without a wait list */
    bool is_barrier;
};

/* Refers to a command for as long as it is pending, and is harmless afterwards. */
struct pending_link {
    struct pending_command *command;
    uint64_t serial;
};

struct pending_list {
    struct pending_command *first, *last;
};

enum pending_state { PENDING_UNKNOWN, PENDING_OVER, PENDING_REMOVED };

struct pending_command {
    struct held held;
    struct queue *queue;
    bool follows_all; /* it ends after all that was enqueued before it on its queue */

    /* Set when it becomes PENDING_OVER. */
    uint64_t seen_ticks;
    bool is_inferred; /* from a wait list, which a command that fails need not wait for */

    /* The rest is pending.c's own. */
    bool is_indexed;
    enum pending_state state;
    unsigned borrowers;
    size_t link_count;
    struct pending_link *links;
    uint64_t serial, mark;
    struct pending_list *list;
    struct pending_command *previous, *next, *next_in_bucket, *next_to_follow;
};

/* The part of a queue that belongs here. */
struct pending_queue {
    _Atomic size_t count;   /* may be read without the lock */
    _Atomic bool is_linked; /* likewise; a wait list has tied it to another queue */
    bool is_listed;
    size_t added; /* ever */
    struct pending_list unknown, over;
    struct pending_link barrier;    /* the last one of an out-of-order queue */
    struct pending_command *cursor; /* of pending_next_unknown */
    struct queue *next_listed;
};

/* False if this thread holds the lock already: a signal's handler has interrupted it. */
bool pending_lock(void);
void pending_unlock(void);

/* These need no lock. */
bool pending_any(void);
bool pending_any_timed(void);

/* Adds a command, which pending_find knows if `is_programs`. The link is empty if memory runs out,
 * or if the command has no event and tells nothing about others. */
struct pending_link pending_add(struct queue *queue, const struct held *held,
                                const struct ordering *ordering, bool is_programs);

/* NULL if the command is pending no more. Any value will do as the event. */
struct pending_command *pending_find(cl_event event);
struct pending_command *pending_follow(struct pending_link link);

/* These note that commands were over at `seen_ticks`, and with them all that they waited for. They
 * take time only for the commands that they mark. */
void pending_mark(struct pending_command *command, uint64_t seen_ticks);
void pending_mark_before(struct queue *queue, uint64_t before_ticks, uint64_t seen_ticks);

/* Takes back a mark that the driver has not borne out. */
void pending_unmark(struct pending_command *command);

/* Rises with each command that is marked. */
uint64_t pending_last_mark(void);

/* Borrows up to `room` commands that were marked no later than `mark`, of this queue and of those
 * that it is tied to. Takes those that other threads have borrowed only if there are no others. */
size_t pending_borrow_over(struct queue *queue, uint64_t mark, struct pending_command **commands,
                           size_t room);

/* A borrowed command keeps its memory and its event, also once it has been removed. Giving it back
 * returns the event if that must now be released, and otherwise NULL. Removing returns
 * false if another borrower has done it. */
void pending_borrow(struct pending_command *command);
bool pending_remove(struct pending_command *command);
cl_event pending_give_back(struct pending_command *command);

/* These are for the helper thread alone. */

/* Walks the queues that have pending commands: pass NULL for the first, and get NULL at the end. */
struct queue *pending_next_queue(struct queue *previous);

/* Walks a queue's commands that have an event and are not known to be over, oldest first, as far as
 * `before_ticks`. Returns every `stride`th of them, and the last. */
void pending_rewind(struct queue *queue);
struct pending_command *pending_next_unknown(struct queue *queue, uint64_t before_ticks,
                                             unsigned stride);

/* In the child of a fork, where the commands are the parent's to read. Needs no lock. */
void pending_forget_parent(void);
