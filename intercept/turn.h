/* NVIDIA's driver runs its calls under one lock. Threads that read many times at once hand that
 * lock back and forth, sleeping for it at most calls, and all finish sooner if they take turns. */
#pragma once

#include "route.h"

#include <stdbool.h>

struct turn;

/* NULL for a device whose driver needs none. */
struct turn *turn_of_device(struct route *route, cl_device_id device);

/* False if the turn does not come soon. It only saves time, so go on without it then. */
bool turn_take(struct turn *turn);
void turn_end(struct turn *turn);

void turn_forget_parent(void);
