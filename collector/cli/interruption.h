/* Lets a command clean up before SIGINT, SIGTERM or SIGHUP ends it. */
#pragma once

#include <stdbool.h>

/* From now on such a signal is only noted, unless it was being ignored. The same one again ends the
 * process at once. */
void interruption_watch(void);

bool interruption_is_pending(void);

/* Dies of the signal that was noted, if there was one. */
void interruption_deliver(void);
