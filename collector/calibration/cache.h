/* The last calibration of each device, kept for later traces: a small text file for each host,
 * device and driver in $XDG_CACHE_HOME/clprof/calibration. A home folder may serve many hosts. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "calibration/identity.h"
#include "calibration/results.h"

/* The caller frees both. NULL if there is no home folder. */
char *calibration_cache_folder(void);
char *calibration_cache_path(const char *host, const struct device_identity *identity);

/* Makes the folders, and replaces the file whole or not at all. */
bool calibration_cache_write(const char *path, const struct calibration *calibration,
                             struct error *error);

enum cache_outcome { CACHE_MISSING, CACHE_UNUSABLE, CACHE_FOUND };

/* Sets the error for CACHE_UNUSABLE. */
enum cache_outcome calibration_cache_read(const char *path, struct calibration *calibration,
                                          struct error *error);

/* A file's contents. Parsing fails on any fault, also on text that was cut short. */
void calibration_format(const struct calibration *calibration, struct buffer *out);
bool calibration_parse(const char *text, size_t size, struct calibration *calibration);
