/* Between clprof and clprof-rebuild, which builds programs again for their build logs.
 *
 * clprof-rebuild reads requests from its standard input until that ends, and answers each in turn
 * on REBUILD_ANSWER_FD, where nothing that a driver prints can get in between. */
#pragma once

#include <stdint.h>

enum { REBUILD_ANSWER_FD = 3, REBUILD_MAX_LOG_BYTES = 64 << 20 };

/* Any device with the same compute capability and driver compiles alike. The one with this UUID is
 * preferred, since the others may belong to other people's jobs. */
struct rebuild_device {
    uint32_t major, minor;
    uint8_t uuid[16];
    char driver_version[64]; /* ends with NUL; empty for any */
};

/* The options, with a NUL, and the binary follow. */
struct rebuild_request {
    struct rebuild_device device;
    uint64_t options_bytes, binary_bytes;
};

/* The log follows. `status` is OpenCL's; CL_DEVICE_NOT_FOUND if no device matches. */
struct rebuild_answer {
    int32_t status;
    uint32_t log_bytes;
};
