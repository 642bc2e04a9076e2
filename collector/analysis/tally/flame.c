#include "analysis/tally/flame.h"

#include "analysis/amount.h"

#include <stdlib.h>

/* A node with less than this part of each of the three times would be about a pixel wide. */
enum { MOST_BRANCHES = 1 << 18, LEAST_PART = 1000 };

struct flame_branch {
    struct flame_node node;
    size_t first_child, next_sibling; /* 0 for none */
};

static void add_time(struct flame_node *node, const struct flame_node *time) {
    amount_add(&node->running_ns, time->running_ns);
    amount_add(&node->sleeping_ns, time->sleeping_ns);
    amount_add(&node->idle_ns, time->idle_ns);
}

/* 0 if there is no room for it. */
static size_t find_child(struct flame_tally *tally, size_t parent,
                         const struct stack_frame *frame) {
    const int64_t parts[] = {(int64_t)parent, frame->routine_id};
    uint64_t key = map_hash(parts, sizeof parts, 0);
    const size_t *known = map_find(&tally->children, key);
    if (known || tally->branches.count == MOST_BRANCHES)
        return known ? *known : 0;
    struct flame_branch *above = &tally->branches.items[parent];
    struct flame_branch child = {
        {above->node.depth + 1, frame->routine_id, .origin = frame->origin},
        .next_sibling = above->first_child};
    size_t index = above->first_child = tally->branches.count;
    *ARRAY_PUSH(tally->branches) = child;
    return *(size_t *)map_insert(&tally->children, key, NULL) = index;
}

void flame_tally_add(struct flame_tally *tally, const struct stack_frame *frames, size_t count,
                     const struct flame_node *time) {
    if (tally->branches.count == 0)
        *ARRAY_PUSH(tally->branches) = (struct flame_branch){0};
    add_time(&tally->branches.items->node, time);
    /* What only starts the program's code is the same on every stack. */
    size_t left = count;
    while (left > 0 && frames[left - 1].origin == ROUTINE_LIBRARY)
        left--;
    if (left == 0 || !routine_is_own(frames[left - 1].origin))
        left = count;
    for (size_t at = 0; left > 0 && (at = find_child(tally, at, &frames[--left])) != 0;)
        add_time(&tally->branches.items[at].node, time);
}

static bool is_wide(const struct flame_node *node, const struct flame_node *root) {
    return node->running_ns > root->running_ns / LEAST_PART ||
           node->sleeping_ns > root->sleeping_ns / LEAST_PART ||
           node->idle_ns > root->idle_ns / LEAST_PART;
}

static void list(const struct flame_branch *branches, size_t index, struct statistics *statistics) {
    *ARRAY_PUSH(statistics->flame) = branches[index].node;
    for (size_t child = branches[index].first_child; child; child = branches[child].next_sibling)
        if (is_wide(&branches[child].node, &branches->node))
            list(branches, child, statistics);
}

void flame_tally_finish(struct flame_tally *tally, struct statistics *statistics) {
    if (tally->branches.count > 0)
        list(tally->branches.items, 0, statistics);
    free(tally->branches.items);
    map_free(&tally->children);
}
