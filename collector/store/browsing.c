#include "store/browsing.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct trace *browsing_open(const char *path, int (*should_stop)(void *context), void *context,
                            struct error *error) {
    enum { STEPS_BETWEEN_CHECKS = 20000 };
    struct trace *trace = trace_open(path, error);
    if (!trace)
        return NULL;
    trace_execute(trace, "PRAGMA cache_size = -24000", &(struct error){0});
    sqlite3_progress_handler(trace_database(trace), STEPS_BETWEEN_CHECKS, should_stop, context);
    return trace;
}

static struct trace *create_unlinked(char *template, struct error *error) {
    int file = mkostemp(template, O_CLOEXEC);
    if (file < 0) {
        error_set_errno(error, "cannot make the temporary file %s", template);
        return NULL;
    }
    close(file);
    struct trace *trace = trace_create(template, error);
    /* With no journal, SQLite does not mind that the file has lost its name. */
    if (trace && !trace_execute(trace, "PRAGMA journal_mode = OFF", error)) {
        trace_close(trace);
        trace = NULL;
    }
    unlink(template);
    return trace;
}

struct trace *browsing_create_scratch(struct error *error) {
    const char *folder = getenv("TMPDIR");
    char *template = alloc_format("%s/clprof-XXXXXX", folder && folder[0] ? folder : "/tmp");
    struct trace *trace = create_unlinked(template, error);
    free(template);
    return trace;
}
