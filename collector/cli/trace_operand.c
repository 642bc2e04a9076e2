#include "cli/trace_operand.h"

#include "base/alloc.h"
#include "base/units.h"
#include "cli/message.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/stat.h>

static char *newest_trace(void) {
    glob_t found = {0};
    const char *newest = NULL;
    int64_t newest_ns = INT64_MIN;
    glob("*.clprof", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        int64_t modified_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        if (modified_ns > newest_ns) {
            newest = found.gl_pathv[i];
            newest_ns = modified_ns;
        }
    }
    char *path = newest ? alloc_string(newest) : NULL;
    globfree(&found);
    return path;
}

struct trace *trace_operand_open(const char *path) {
    char *newest = path ? NULL : newest_trace();
    if (!path && !newest) {
        message_print("no trace in this folder: name one, or record one with 'clprof run PROGRAM'");
        return NULL;
    }
    if (newest)
        message_print("reading %s", newest);
    struct error error;
    struct trace *trace = trace_open(path ? path : newest, &error);
    if (!trace)
        message_fail(&error);
    free(newest);
    return trace;
}

bool trace_operand_range(const struct invocation *invocation, const char *from, const char *to,
                         struct time_range *range) {
    struct error error;
    *range = WHOLE_RUN;
    if (from && !units_parse_duration(from, &range->from_ns, &error))
        command_misuse(invocation, "--from: %s", error.message);
    else if (to && !units_parse_duration(to, &range->to_ns, &error))
        command_misuse(invocation, "--to: %s", error.message);
    else if (to && range->to_ns <= range->from_ns)
        command_misuse(invocation, "--to %s is not after --from %s", to, from ? from : "0");
    else
        return true;
    return false;
}
