/* How the timeline answers the pointer and the keyboard. */
#pragma once

#include "timeline/view.h"

enum { PIN_WIDTH = 26 }; /* at the right end of a row's header */

void input_attach(TimelineView *view);

/* For input.c. `pointer_x` is where the pointer is, or below 0 if it is outside. */
void keys_attach(TimelineView *view, const double *pointer_x);
