/* What the fake driver offers beyond OpenCL. */
#pragma once

/* A clGetPlatformInfo query. The answer is text, "flushes=2 waits=1 ...". */
#define FAKE_PLATFORM_COUNTERS 0x7f01

/* An extension function that no profiler knows: int f(int, int), which multiplies. */
#define FAKE_UNKNOWN_FUNCTION "clMultiplyFAKE"
