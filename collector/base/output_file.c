#include "base/output_file.h"

#include "base/alloc.h"
#include "base/monotonic.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const struct output_file *file, struct error *error) {
    return error_set_errno(error, "cannot write %s",
                           strcmp(file->path, "-") ? file->path : "to standard output");
}

static char *path_beside(const char *path, const char *name) {
    const char *slash = strrchr(path, '/');
    return alloc_format("%.*s%s", slash ? (int)(slash - path + 1) : 0, path, name);
}

/* The clock sets apart equal process ids on hosts that share a folder. */
static char *temporary_path_for(const char *path) {
    char name[64];
    snprintf(name, sizeof name, ".clprof-%d-%lld.tmp", getpid(), (long long)monotonic_ns());
    return path_beside(path, name);
}

static bool open_unnamed(struct output_file *file) {
    char *folder = path_beside(file->final_path, ".");
    if (access("/proc/self/fd", X_OK) == 0)
        file->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(folder);
    return file->descriptor >= 0;
}

static bool open_named(struct output_file *file) {
    char *path = temporary_path_for(file->final_path);
    file->descriptor = open(path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    if (file->descriptor >= 0)
        file->temporary_path = path;
    else
        free(path);
    return file->descriptor >= 0;
}

static bool is_standard_output(const char *path) {
    struct stat status, output;
    return strcmp(path, "-") == 0 ||
           (stat(path, &status) == 0 && fstat(STDOUT_FILENO, &output) == 0 &&
            output.st_dev == status.st_dev && output.st_ino == status.st_ino);
}

bool output_file_is_stream(const char *path) {
    struct stat status;
    return is_standard_output(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool output_file_open(struct output_file *file, const char *path, enum output_kind kind,
                      struct error *error) {
    *file = (struct output_file){.descriptor = -1, .path = alloc_string(path)};
    if (output_file_is_stream(path)) {
        if (kind == OUTPUT_NAMED)
            return error_set(error, "cannot write %s: it is not a file of its own", path);
        file->descriptor = is_standard_output(path) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                    : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
        return file->descriptor >= 0 || fail(file, error);
    }
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && (errno != ENOENT || !*path))
        return fail(file, error);
    file->final_path = exists ? realpath(path, NULL) : alloc_string(path);
    if (!file->final_path || (exists && access(path, W_OK) != 0) ||
        !((kind == OUTPUT_BYTES && open_unnamed(file)) || open_named(file)))
        return fail(file, error);
    /* Some file systems have no modes; the contents matter more. */
    if (exists)
        (void)fchmod(file->descriptor, status.st_mode & 0777);
    return true;
}

bool output_file_write(struct output_file *file, const void *data, size_t size,
                       struct error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file->descriptor, (const char *)data + done, size - done);
        if (written < 0 && errno != EINTR)
            return fail(file, error);
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

/* A link cannot replace a file, so it goes by way of a temporary name. */
static bool give_temporary_name(struct output_file *file) {
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", file->descriptor);
    char *path = temporary_path_for(file->final_path);
    if (linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0)
        file->temporary_path = path;
    else
        free(path);
    return file->temporary_path != NULL;
}

bool output_file_commit(struct output_file *file, struct error *error) {
    if (file->final_path && !file->temporary_path && !give_temporary_name(file))
        return fail(file, error);
    /* A network file system may report a full disk only now. */
    int status = close(file->descriptor);
    file->descriptor = -1;
    if (status != 0 || (file->final_path && rename(file->temporary_path, file->final_path) != 0))
        return fail(file, error);
    free(file->temporary_path);
    file->temporary_path = NULL;
    return true;
}

void output_file_close(struct output_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary_path)
        unlink(file->temporary_path);
    free(file->path);
    free(file->temporary_path);
    free(file->final_path);
    *file = (struct output_file){.descriptor = -1};
}
