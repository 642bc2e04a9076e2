/* FAKE_CL holds requests separated by spaces, each NAME or NAME=VALUE. */
#include "fake.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct settings settings = {.platforms = 1,
                            .devices = 1,
                            .nvidia = "",
                            .rusticl = "",
                            .stamps = "",
                            .unprofiled = "",
                            .hang = "",
                            .crash = ""};

static const struct request {
    const char *name;
    int64_t *number;
    const char **text;
} requests[] = {
    {"platforms", .number = &settings.platforms}, /* up to 4; the third has no extensions */
    {"devices", .number = &settings.devices},     /* per platform, up to 4 */
    {"old", .number = &settings.old},             /* OpenCL 1.2: newer calls abort */
    {"vendor", .number = &settings.vendor},       /* its devices' CL_DEVICE_VENDOR_ID */
    {"discrete", .number = &settings.discrete},   /* own memory, so maps copy */
    {"uuid", .number = &settings.uuid},           /* device N has a UUID made of N + 1 */
    {"pci", .number = &settings.pci}, /* it is on PCI bus N + 1; 2, 3: as NVIDIA, AMD say it */
    {"hidden", .number = &settings.hidden},   /* GPUs on the buses before, which it does not see */
    {"hostile", .number = &settings.hostile}, /* control codes in names and logs */
    {"reuse", .number = &settings.reuse},     /* the last freed handle comes back first */
    {"late_destructor", .number = &settings.late_destructor}, /* called as the next one is set */
    {"timer", .number = &settings.timer},                     /* clGetDeviceAndHostTimer works */
    {"epoch_ns", .number = &settings.epoch_ns},   /* device N is N + 1 times this far ahead */
    {"drift_ppm", .number = &settings.drift_ppm}, /* how much faster its clock runs */
    {"step_at", .number = &settings.step_at},     /* from this enqueue on, ... */
    {"rest_ns", .number = &settings.rest_ns},     /* a queue stands still before each command */
    {"step_ns", .number = &settings.step_ns},     /* ... the clock has jumped by this */
    {"slow_start_ns", .number = &settings.slow_start_ns},   /* before the first enqueue's stamp */
    {"launch_ns", .number = &settings.launch_ns},           /* the least that nvidia's call takes */
    {"slow_helper_ns", .number = &settings.slow_helper_ns}, /* for each time that clprof polls */
    {"no_profiling", .number = &settings.no_profiling},     /* refuses queues that ask for it */
    {"fail_every", .number = &settings.fail_every},         /* every Nth command ends in an error */
    {"refuse_every", .number = &settings.refuse_every},     /* every Nth enqueue is refused */
    {"early_return", .number = &settings.early_return}, /* blocking writes return when submitted */
    {"teardown", .number = &settings.teardown},         /* other threads' calls in exit() abort */
    {"lazy_tag", .number = &settings.lazy_tag},         /* as Intel's GPUs: see before_query */
    {"suggests", .number = &settings.suggests},         /* local sizes up to this; -1 refuses to */
    {"nvidia", .text = &settings.nvidia},               /* can run stamped kernels: see nvidia.c */
    {"rusticl", .text = &settings.rusticl},             /* as that version of Mesa: likewise */
    {"stamps",
     .text = &settings.stamps}, /* zero, reversed, constant, refused, zero_sync, stale_sync,
                                 * unqueued_sync, premature, late: see command.c */
    {"unprofiled", .text = &settings.unprofiled}, /* zero, times: what such a queue's events give */
    {"hang", .text = &settings.hang},             /* a function that never returns */
    {"hang_once", .number = &settings.hang_once}, /* only its first call, which makes `hung` */
    {"crash", .text = &settings.crash},           /* a function that raises SIGSEGV */
};

static void apply(const char *name, const char *value) {
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        if (strcmp(requests[i].name, name) != 0)
            continue;
        if (requests[i].text)
            *requests[i].text = value;
        else
            *requests[i].number = strtoll(value, NULL, 0);
        return;
    }
    fprintf(stderr, "FAKE_CL: unknown request %s\n", name);
    abort();
}

void settings_read(void) {
    static char text[512];
    const char *given = getenv("FAKE_CL");
    snprintf(text, sizeof text, "%s", given ? given : "");
    char *rest;
    for (char *word = strtok_r(text, " ", &rest); word; word = strtok_r(NULL, " ", &rest)) {
        const char *name = strsep(&word, "=");
        apply(name, word ? word : "1");
    }
}
