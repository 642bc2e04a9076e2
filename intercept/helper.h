/* The library's one thread. It harvests the commands that the program does not wait for. */
#pragma once

/* Call after holding an event. Starts the thread unless it runs, or the process is exiting. */
void helper_wake(void);

/* Keep the thread asleep across a fork. A lock that it held then, in the driver or in a sanitizer's
 * allocator, would stay locked in the child. */
void helper_before_fork(void);
void helper_after_fork(void);

void helper_forget_parent(void);
