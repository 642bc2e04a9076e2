/* The stages of a calibration. Each adds to `rig->results`. */
#pragma once

#include "rig.h"

/* Makes the context and builds the kernels for `rig->device`. The others need it to go well. */
void probe_open(struct rig *rig);

void probe_launches(struct rig *rig);
void probe_fp32(struct rig *rig);
void probe_fp64(struct rig *rig);
void probe_global(struct rig *rig);
void probe_constant(struct rig *rig);
void probe_local(struct rig *rig);
void probe_latency(struct rig *rig);
void probe_banks(struct rig *rig);
void probe_transfers(struct rig *rig);
