/* Where in the program a call came from. Only addresses are taken here; the collector finds their
 * functions and lines. */
#pragma once

#include "wire.h"

/* Fills in return addresses, innermost first, and returns how many: just `caller`, or with --unwind
 * also those above it. First tells the collector of any library that they lie in. */
unsigned site_collect(const void *caller, uint64_t frames[SITE_MAX_FRAMES]);

/* Addresses may mean something else from now on. Safe before constructors run. */
extern _Atomic unsigned site_generation;
