#include "pinning.h"

#include "base/alloc.h"

#include <dirent.h>
#include <sched.h>
#include <stdlib.h>

/* What each thread had before, since a driver may have placed them itself. A driver may also run a
 * kernel on the thread that waits for it, so that one is among them. */
struct pinned_thread {
    pid_t id;
    cpu_set_t cores;
};
static ARRAY(struct pinned_thread) threads;

static cpu_set_t allowed;
static int first_core;

void pinning_begin(void) {
    first_core = sched_getcpu();
    if (first_core < 0 || first_core >= CPU_SETSIZE ||
        sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct pinned_thread thread = {.id = (pid_t)strtol(entry->d_name, NULL, 10)};
        if (thread.id > 0 && sched_getaffinity(thread.id, sizeof thread.cores, &thread.cores) == 0)
            *ARRAY_PUSH(threads) = thread;
    }
    closedir(folder);
    pinning_move(0);
}

void pinning_move(unsigned turn) {
    if (threads.count == 0)
        return;
    int core = first_core;
    while (turn > 0) {
        core = (core + 1) % CPU_SETSIZE;
        turn -= CPU_ISSET(core, &allowed) != 0;
    }
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(core, &one);
    for (size_t i = 0; i < threads.count; i++)
        sched_setaffinity(threads.items[i].id, sizeof one, &one);
}

void pinning_end(void) {
    for (size_t i = 0; i < threads.count; i++)
        sched_setaffinity(threads.items[i].id, sizeof(cpu_set_t), &threads.items[i].cores);
    threads.count = 0;
}
