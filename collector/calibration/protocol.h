/* Between clprof and clprof-probe, which measures the device whose number is its argument.
 *
 * They share one `struct probe_page`, mapped from PROBE_PAGE_FD. Nothing that a driver prints can
 * get into it, and it keeps what was measured before a crash. clprof clears it beforehand, and
 * reads only the atomic fields until the process has ended. */
#pragma once

#include "calibration/identity.h"
#include "calibration/results.h"

#include <stdatomic.h>

enum { PROBE_PAGE_FD = 3 };

enum probe_stage {
    STAGE_OPEN,
    STAGE_LAUNCHES,
    STAGE_FP32,
    STAGE_FP64,
    STAGE_GLOBAL,
    STAGE_CONSTANT,
    STAGE_LOCAL,
    STAGE_LATENCY,
    STAGE_BANKS,
    STAGE_TRANSFERS,
    STAGE_COUNT,
};

struct probe_failure {
    int32_t status; /* OpenCL's, if a call failed */
    char text[400]; /* that call's name, or else a clause; empty if the stage went well */
};

struct probe_page {
    atomic_int stage;    /* STAGE_COUNT once all is done */
    atomic_int permille; /* of the whole */

    int32_t device_count; /* of all platforms; -1 until they have been counted */
    uint64_t type;        /* cl_device_type */
    struct device_identity identity;
    uint8_t has_device_times; /* else the host's clock was used */
    struct probe_failure failures[STAGE_COUNT];
    struct calibration results; /* of the stages that went well */
};
