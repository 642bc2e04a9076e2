/* Finds clprof's other files relative to the running program, so that the tree can be moved. */
#pragma once

#include "base/error.h"

#define CLPROF_LIBRARY CLPROF_PRIVATE_DIR "/libclprof-intercept.so"

/* `relative` is below the prefix: "bin/clprof-viewer", or CLPROF_PRIVATE_DIR "/name". Returns an
 * absolute path for the caller to free, or NULL if there is no such file. */
char *install_path(const char *relative, struct error *error);
