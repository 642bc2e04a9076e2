#include "record/host.h"

#include "base/monotonic.h"
#include "intercept/transport/ticks.h"
#include "store/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/timex.h>

/* The kernel tests the counter, and takes it off its list of clock sources if it fails. */
bool host_has_safe_counter(void) {
#if defined(__x86_64__)
    const char *source = "tsc";
#elif defined(__aarch64__)
    const char *source = "arch_sys_counter";
#else
    const char *source = "";
#endif
    const char *choice = getenv("CLPROF_CLOCK");
    if (choice && strcmp(choice, "monotonic") == 0)
        return false;
    FILE *list = fopen("/sys/devices/system/clocksource/clocksource0/available_clocksource", "re");
    if (!list)
        return false;
    bool is_listed = false;
    for (char word[64]; !is_listed && fscanf(list, "%63s", word) == 1;)
        is_listed = strcmp(word, source) == 0;
    fclose(list);
    return is_listed;
}

int64_t host_call_cost_ps(bool from_counter) {
    enum { READINGS = 200, RECORD_PS = 30000 };
    int64_t least_ns = INT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        int64_t start_ns = monotonic_ns();
        for (int i = 0; i < READINGS; i++)
            ticks_read(from_counter);
        int64_t took_ns = monotonic_ns() - start_ns;
        least_ns = took_ns < least_ns ? took_ns : least_ns;
    }
    return 2 * least_ns * 1000 / READINGS + RECORD_PS;
}

int64_t host_realtime_error_ns(void) {
    struct timex clock = {.modes = 0}; /* only reads */
    int state = adjtimex(&clock);
    return state < 0 || state == TIME_ERROR ? UNKNOWN : (int64_t)clock.maxerror * 1000;
}

/* The clock starts anew at each boot, and a time namespace shifts it. */
void host_name_monotonic_clock(char *name, size_t size) {
    char boot[40];
    struct stat space;
    *name = '\0';
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (!file)
        return;
    if (fscanf(file, "%39s", boot) == 1)
        snprintf(name, size, "%s/%llu", boot,
                 stat("/proc/self/ns/time", &space) == 0 ? (unsigned long long)space.st_ino : 0);
    fclose(file);
}
