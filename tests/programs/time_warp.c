/* A preloaded library that moves CLOCK_MONOTONIC ahead for every process that shares the file
 * TIME_WARP_FILE, whose 8 bytes hold the offset. It lets a test record an hour in a moment. */
#include "time_warp.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static _Atomic int64_t no_offset, *offset_ns = &no_offset;

__attribute__((constructor)) static void map_offset(void) {
    const char *path = getenv("TIME_WARP_FILE");
    int file = path ? open(path, O_RDWR) : -1;
    offset_ns = mmap(NULL, sizeof *offset_ns, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (offset_ns == MAP_FAILED)
        abort();
    close(file);
}

void time_warp_advance(int64_t ns) {
    *offset_ns += ns;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time) {
    int result = syscall(SYS_clock_gettime, clock, time);
    if (result == 0 && clock == CLOCK_MONOTONIC) {
        int64_t ns = time->tv_nsec + *offset_ns;
        time->tv_sec += ns / 1000000000;
        time->tv_nsec = ns % 1000000000;
    }
    return result;
}
