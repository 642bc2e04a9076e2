/* Names the phases of a program for clprof, the OpenCL profiler:
 *
 *     clprof_range_push("solve");
 *     ...
 *     clprof_range_pop();
 *
 * Ranges nest, and each thread has its own. The name is copied, up to 1,024 bytes. There is nothing
 * to link, and without clprof both functions return at once. For C and C++. */
#ifndef CLPROF_H
#define CLPROF_H

#ifdef __linux__
#include <dlfcn.h>
#include <errno.h>

/* Before glibc 2.34 dlsym needs a library of its own, so a weak reference stands in for it. That
 * works in position-independent code, which is what compilers make by default. */
#if defined(__GLIBC__) && __GLIBC__ == 2 && __GLIBC_MINOR__ < 34
#define CLPROF_WEAK_REFERENCE
#ifdef __cplusplus
extern "C"
#endif
    void
    clprof_range_v1(const char *name) __attribute__((weak, visibility("default")));
#endif

/* A null name pops. */
static inline void clprof_range_send(const char *name) {
#ifdef CLPROF_WEAK_REFERENCE
    if (clprof_range_v1)
        clprof_range_v1(name);
#else
    static void *symbol;
    static int is_looked_up;
    union {
        void *object;
        void (*function)(const char *);
    } entry;
    if (!__atomic_load_n(&is_looked_up, __ATOMIC_ACQUIRE)) {
        int saved_errno = errno;
        entry.object = dlsym(0, "clprof_range_v1"); /* RTLD_DEFAULT, which needs _GNU_SOURCE */
        if (!entry.object)
            dlerror();
        errno = saved_errno;
        __atomic_store_n(&symbol, entry.object, __ATOMIC_RELAXED);
        __atomic_store_n(&is_looked_up, 1, __ATOMIC_RELEASE);
    }
    entry.object = __atomic_load_n(&symbol, __ATOMIC_RELAXED);
    if (entry.object)
        entry.function(name);
#endif
}
#else
static inline void clprof_range_send(const char *name) {
    (void)name;
}
#endif

static inline void clprof_range_push(const char *name) {
    clprof_range_send(name ? name : "");
}

static inline void clprof_range_pop(void) {
    clprof_range_send(0);
}

#endif
