/* Maps one device's timestamps to the host's clock. Most drivers offer no way to read both at once,
 * so the map is fitted to what always holds: a command is stamped as queued during its enqueue
 * call, starts after that call began and its user events were set, and ends before the wait that
 * saw it finish. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct timestamps {
    int64_t queued_ns, submit_ns, start_ns, end_ns;
};

struct command_times {
    struct timestamps device;                          /* as the driver gave them; 0 for none */
    int64_t enqueue_start_ns, enqueue_end_ns, seen_ns; /* on the host's clock */
    int64_t ready_ns;                                  /* when its last user event was set, or 0 */
    int64_t in_order_queue_id;                         /* or 0 */
    bool is_sync;                                      /* a marker or a barrier */
    bool is_timed_by_event;                            /* and the program's, not a marker of ours */

    /* NVIDIA stamps a command that is held up by a user event only when it can go on. Cleared if
     * the stamp turns out to be in time. */
    bool may_be_stamped_late;

    /* The results. If the times are real, `host` has start and end, and the other two or UNKNOWN.
     */
    bool is_real, is_outvoted;
    struct timestamps host;
};

struct device_clock;

struct device_clock *device_clock_create(void);

/* Maps a batch of finished commands. The map is monotone, bends to follow drift, starts anew after
 * a step of the device's clock, and never changes for times that it has already mapped. */
void device_clock_map(struct device_clock *clock, struct command_times *commands, size_t count);

void device_clock_free(struct device_clock *clock);
