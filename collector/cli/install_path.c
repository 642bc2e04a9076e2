#include "cli/install_path.h"

#include "base/alloc.h"

#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

char *install_path(const char *relative, struct error *error) {
    char *program = realpath("/proc/self/exe", NULL);
    if (!program) {
        error_set_errno(error, "cannot tell where clprof is installed: /proc/self/exe");
        return NULL;
    }
    char *path = alloc_format("%s/%s", dirname(dirname(program)), relative);
    free(program);
    if (access(path, R_OK) != 0) {
        error_set_errno(error, "a part of clprof is missing: %s", path);
        free(path);
        return NULL;
    }
    return path;
}
