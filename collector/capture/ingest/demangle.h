/* Readable names for the kernels of SYCL and C++ for OpenCL. */
#pragma once

/* The name to show for a kernel's symbol, for the caller to free. */
char *demangle_kernel(const char *symbol);
