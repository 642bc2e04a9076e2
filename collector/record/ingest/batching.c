#include "record/ingest/batching.h"

/* The times of a busy queue's commands are read while the next one runs, so the map can be late by
 * one command's length. It takes 200 commands to make up for that within their play. */
enum { ROOM_COMMANDS = 256, ROOM_NS = LONGEST_HOLD_NS / 4, MOST_HELD = BATCH_COMMANDS / 2 };

size_t batching_overtakers(const struct command_times *commands, size_t count) {
    const struct command_times *late = &commands[count - 1];
    if (!late->is_timed_by_event || !late->in_order_queue_id)
        return 0;
    size_t place = count - 1;
    while (place > 0 && commands[place - 1].is_timed_by_event &&
           commands[place - 1].in_order_queue_id == late->in_order_queue_id &&
           commands[place - 1].enqueue_start_ns > late->enqueue_end_ns)
        place--;
    return count - 1 - place;
}

/* Where the commands begin that were seen together with the one before `end`; at least `floor`. */
static size_t group_start(const struct command_times *commands, size_t floor, size_t end) {
    size_t start = end - 1;
    while (start > floor && commands[start - 1].seen_ns == commands[end - 1].seen_ns)
        start--;
    return start;
}

/* The commands that one wait saw are mapped together, or the first could take the room that the
 * others need before the wait's end. So are those seen just before, since a wait may have been
 * left with only a few. */
size_t batching_held_back(const struct command_times *commands, size_t count) {
    const struct command_times *last = &commands[count - 1];
    if (!last->is_timed_by_event)
        return 0;
    size_t floor = count > MOST_HELD ? count - MOST_HELD : 0;
    size_t cut = group_start(commands, floor, count);
    while (cut > floor && count - cut < ROOM_COMMANDS && commands[cut - 1].is_timed_by_event &&
           commands[cut - 1].seen_ns + ROOM_NS > last->seen_ns) {
        size_t start = group_start(commands, floor, cut);
        if (start == floor && floor > 0)
            break;
        cut = start;
    }
    return count - cut;
}
