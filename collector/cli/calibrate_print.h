/* What `clprof calibrate` says about one device. */
#pragma once

#include "base/buffer.h"
#include "calibration/protocol.h"

struct calibrated_device {
    int number;
    const struct probe_page *page;
    const char *cache_path; /* NULL if the results were not stored */
};

/* Why the stage failed, as a clause. Appends nothing if it went well. */
void calibrate_append_failure(const struct probe_failure *failure, struct buffer *out);

/* Laid out for standard output. */
void calibrate_append_text(const struct calibrated_device *device, struct buffer *out);

/* One object. */
void calibrate_append_json(const struct calibrated_device *device, struct buffer *out);
