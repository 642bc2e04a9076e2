/* The report's `calibration` section, for a device that is in no trace. */
#pragma once

#include "analysis/table.h"
#include "calibration/results.h"

/* The caller frees it. */
struct table *calibration_table(const struct calibration *calibration);
