#pragma once

/* Launches the kernel "tick" 10 times and releases all that it made. `library` is the loader's
 * handle for dlsym, which the linked variant ignores. */
void workload_run(void *library);

/* The same, but it neither waits for the launches nor releases anything. */
void workload_abandon(void *library);
