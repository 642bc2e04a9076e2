#pragma once

#include <stdint.h>

/* Weak, so NULL in a process that has not preloaded the library. */
__attribute__((weak)) void time_warp_advance(int64_t ns);
