#include "capture/ingest/demangle.h"

#include "base/alloc.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef char *demangler(const char *symbol, char *buffer, size_t *size, int *status);

/* Wherever such kernels run, a C++ library is installed, and its demangler is as new as they are.
 */
static demangler *find_demangler(void) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    static demangler *found;
    for (size_t i = 0; !found && i < COUNT_OF(libraries); i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY);
        found = library ? (demangler *)dlsym(library, "__cxa_demangle") : NULL;
    }
    return found;
}

char *demangle_kernel(const char *symbol) {
    /* SYCL names a kernel by the type-name symbol of its class. */
    static const char sycl_prefix[] = "typeinfo name for ";
    demangler *demangle = strncmp(symbol, "_Z", 2) == 0 ? find_demangler() : NULL;
    int status;
    char *name = demangle ? demangle(symbol, NULL, NULL, &status) : NULL;
    if (!name)
        return alloc_string(symbol);
    if (strncmp(name, sycl_prefix, strlen(sycl_prefix)) == 0)
        memmove(name, name + strlen(sycl_prefix), strlen(name) - strlen(sycl_prefix) + 1);
    return name;
}
