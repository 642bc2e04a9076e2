#include "capture/destination.h"

#include "base/alloc.h"
#include "base/units.h"
#include "capture/spool.h"
#include "store/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

int64_t destination_rank(void) {
    /* Under mpirun in a Slurm job, Slurm's variable is the node's and not the rank's. */
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK",   "PMI_RANK",
                                            "MV2_COMM_WORLD_RANK",  "PALS_RANKID", "SLURM_PROCID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        int64_t rank;
        struct error ignored;
        if (value && units_parse_integer(value, 0, INT32_MAX, &rank, &ignored))
            return rank;
    }
    return UNKNOWN;
}

static bool expand(const char *pattern, struct buffer *out, struct error *error) {
    struct utsname system = {0};
    uname(&system);
    if (!*pattern)
        return error_set(error, "-o needs a file name");
    for (const char *at = pattern; *at; at++) {
        if (*at != '%')
            buffer_append_byte(out, (uint8_t)*at);
        else if (*++at == '%')
            buffer_append_byte(out, '%');
        else if (*at == 'p')
            buffer_format(out, "%d", getpid());
        else if (*at == 'h')
            buffer_append_text(out, system.nodename);
        else if (*at == 'r')
            buffer_format(out, "%d", destination_rank() == UNKNOWN ? 0 : (int)destination_rank());
        else
            return error_set(error, "-o %s: a percent sign must be followed by p, h, r or %%",
                             pattern);
    }
    return true;
}

static void set_paths(struct destination *destination, const char *trace_path) {
    *destination = (struct destination){alloc_string(trace_path),
                                        alloc_format("%s" SPOOL_SUFFIX, trace_path), -1};
}

/* A file system without locks cannot tell. */
static bool is_locked_by_another(int spool) {
    return flock(spool, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

/* On failure errno is the cause, and nothing is held. */
static bool make_spool(struct destination *destination, const char *trace_path) {
    set_paths(destination, trace_path);
    destination->spool =
        open(destination->spool_path, O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (destination->spool >= 0) {
        flock(destination->spool, LOCK_EX | LOCK_NB);
        return true;
    }
    int cause = errno;
    destination_close(destination, true);
    errno = cause;
    return false;
}

static bool claim_new_name(struct destination *destination, const char *program,
                           struct error *error) {
    const char *slash = strrchr(program, '/'), *name = slash ? slash + 1 : program;
    name += strspn(name, ".");
    struct buffer path = {0};
    bool ok = true;
    for (unsigned number = 1; ok; number++) {
        path.size = 0;
        buffer_format(&path, "%.200s", *name ? name : "trace");
        buffer_format(&path, number > 1 ? ".%u.clprof" : ".clprof", number);
        if (exists(buffer_text(&path)))
            continue;
        if (!make_spool(destination, path.data)) {
            ok = errno == EEXIST || error_set_errno(error, "cannot write %s", path.data);
        } else if (exists(path.data)) {
            destination_close(destination, false); /* another run came and went in between */
        } else {
            break;
        }
    }
    buffer_free(&path);
    return ok;
}

static bool refuse_busy(const char *path, struct error *error) {
    struct destination other;
    if (!destination_reclaim(&other, path, error))
        return false;
    destination_close(&other, true);
    return error_set(error,
                     "%s is from a recording that was cut off: keep it with 'clprof recover %s', "
                     "or remove %s" SPOOL_SUFFIX " and the trace",
                     path, path, path);
}

static bool may_replace(const char *path, struct error *error) {
    struct trace *trace = trace_open(path, error);
    if (!trace)
        return error_set(error, "will not overwrite %s: %s", path, error->message);
    bool is_finished = trace_is_finished(trace);
    trace_close(trace);
    if (is_finished && access(path, W_OK) != 0)
        return error_set_errno(error, "cannot write %s", path);
    return is_finished ||
           error_set(error, "will not overwrite %s: it is not a finished trace", path);
}

static bool claim_path(struct destination *destination, const char *path, struct error *error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_set(error, "cannot write %s: it is %s", path,
                         S_ISDIR(status.st_mode) ? "a directory" : "not a regular file");
    if (!make_spool(destination, path))
        return errno == EEXIST ? refuse_busy(path, error)
                               : error_set_errno(error, "cannot write %s", path);
    if (exists(path) && !may_replace(path, error)) {
        destination_close(destination, false);
        return false;
    }
    return true;
}

bool destination_claim(struct destination *destination, const char *pattern, const char *program,
                       struct error *error) {
    if (!pattern)
        return claim_new_name(destination, program, error);
    struct buffer path = {0};
    bool ok = expand(pattern, &path, error) && claim_path(destination, buffer_text(&path), error);
    buffer_free(&path);
    return ok;
}

bool destination_reclaim(struct destination *destination, const char *trace_path,
                         struct error *error) {
    set_paths(destination, trace_path);
    destination->spool = open(destination->spool_path, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (destination->spool < 0)
        error_set_errno(error, "cannot open %s", destination->spool_path);
    else if (is_locked_by_another(destination->spool))
        error_set(error, "%s is still being recorded by another clprof", trace_path);
    else
        return true;
    destination_close(destination, true);
    return false;
}

bool destination_clear(const char *trace_path, struct error *error) {
    static const char *const suffixes[] = {"-wal", "-shm", "-journal", ""};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(suffixes); i++) {
        char *path = alloc_format("%s%s", trace_path, suffixes[i]);
        ok = unlink(path) == 0 || errno == ENOENT ||
             error_set_errno(error, "cannot replace %s", path);
        free(path);
    }
    return ok;
}

void destination_close(struct destination *destination, bool keep_spool) {
    if (destination->spool >= 0) {
        if (!keep_spool)
            unlink(destination->spool_path);
        close(destination->spool);
    }
    free(destination->trace_path);
    free(destination->spool_path);
    *destination = (struct destination){.spool = -1};
}
