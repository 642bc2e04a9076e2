#include "intercept/stamp/registers.h"

#include "intercept/stamp/rewrite.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The number that follows the next `words`. Moves `*at` past it, or sets it to NULL. */
static unsigned number_after(const char **at, const char *words) {
    const char *digits = *at ? strstr(*at, words) : NULL;
    char *end = NULL;
    unsigned long number = digits ? strtoul(digits += strlen(words), &end, 10) : 0;
    *at = end != digits && number <= INT_MAX ? end : NULL;
    return (unsigned)number;
}

static bool read_kernel(const char *log, const char *name, unsigned *registers,
                        unsigned *spill_bytes) {
    static const char heading[] = "Function properties for ";
    for (const char *at = log; (at = strstr(at, heading)) != NULL;) {
        at += strlen(heading);
        if (strncmp(at, name, strlen(name)) != 0 || at[strlen(name)] != '\n')
            continue;
        *spill_bytes = number_after(&at, " bytes stack frame, ");
        *registers = number_after(&at, ": Used ");
        return at && *registers > 0;
    }
    return false;
}

bool registers_read_log(const char *log, const char *name, struct register_use *use) {
    return read_kernel(log, REWRITE_PLAIN_NAME, &use->plain, &use->plain_spill_bytes) &&
           read_kernel(log, name, &use->stamped, &use->stamped_spill_bytes);
}

/* A note is a symbolic link whose target is the text. That is written in one step, and takes none
 * of the program's descriptors. */
static bool find_note(uint64_t key, char path[PATH_MAX]) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    bool has_cache = cache && *cache == '/';
    return (has_cache || (home && *home == '/')) &&
           snprintf(path, PATH_MAX, "%s%s/clprof/registers/%016" PRIx64, has_cache ? cache : home,
                    has_cache ? "" : "/.cache", key) < PATH_MAX;
}

bool registers_recall(uint64_t key, struct register_use *use) {
    char path[PATH_MAX], text[64] = "";
    if (!find_note(key, path) || readlink(path, text, sizeof text - 1) < 0)
        return false;
    const char *at = text;
    use->plain = number_after(&at, "r");
    use->stamped = number_after(&at, ",");
    use->plain_spill_bytes = number_after(&at, "s");
    use->stamped_spill_bytes = number_after(&at, ",");
    return at && use->plain > 0 && use->stamped > 0;
}

void registers_remember(uint64_t key, const struct register_use *use) {
    char path[PATH_MAX], text[64];
    if (!find_note(key, path))
        return;
    for (char *slash = path; (slash = strchr(slash + 1, '/')) != NULL; *slash = '/') {
        *slash = '\0';
        mkdir(path, S_IRWXU);
    }
    snprintf(text, sizeof text, "r%u,%us%u,%u", use->plain, use->stamped, use->plain_spill_bytes,
             use->stamped_spill_bytes);
    if (symlink(text, path) != 0)
        return; /* another process has left the note, or the next run finds the figures again */
}

static uint64_t divide_up(uint64_t amount, uint64_t step) {
    return (amount + step - 1) / step;
}

/* True of every NVIDIA GPU since Volta, but that some hold fewer warps. That errs toward an event.
 */
static uint64_t resident_warps(unsigned registers) {
    enum { PARTITIONS = 4, PARTITION_REGISTERS = 512, GRANULE = 8, MOST_WARPS = 64 };
    uint64_t warps = PARTITIONS * (PARTITION_REGISTERS / GRANULE / divide_up(registers, GRANULE));
    return warps < MOST_WARPS ? warps : MOST_WARPS;
}

bool registers_keep_occupancy(const struct register_use *use, uint64_t items, uint64_t group_size,
                              unsigned multiprocessors) {
    enum { WARP_ITEMS = 32, FULL_REGISTERS = 32 /* with so few, every warp fits */ };
    if (use->plain <= FULL_REGISTERS && use->stamped <= FULL_REGISTERS)
        return true;
    uint64_t plain_warps = resident_warps(use->plain), warps = resident_warps(use->stamped);
    if (group_size == 0 || warps == plain_warps)
        return warps == plain_warps;
    uint64_t group_warps = divide_up(group_size, WARP_ITEMS), groups = warps / group_warps;
    /* A group that only the copy has room for must still fail. */
    return plain_warps >= group_warps &&
           (groups >= plain_warps / group_warps || groups * multiprocessors * group_size >= items);
}
