#include "record/ingest/origins.h"

#include <fnmatch.h>

static bool matches(const char *text, const char *const *patterns) {
    while (text && *patterns && fnmatch(*patterns, text, 0) != 0)
        patterns++;
    return text && *patterns;
}

#define MATCHES(text, ...) matches(text, (const char *const[]){__VA_ARGS__, NULL})

enum module_kind origin_of_module(const char *path) {
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    if (MATCHES(name, "libclprof-intercept.so"))
        return MODULE_GUEST;
    if (MATCHES(name, "libOpenCL*"))
        return MODULE_LOADER;
    if (MATCHES(name, "python", "python[23]", "python[23].[0-9]*", "libpython[23]*"))
        return MODULE_INTERPRETER;
    bool is_installed =
        *path != '/' ||
        MATCHES(name, "lib[cm].so*", "libstdc++.so*", "libgcc_s.so*", "libffi*", "ld-linux*") ||
        (MATCHES(name, "*.so", "*.so.*") &&
         MATCHES(path, "/usr/lib*", "/usr/local/*lib*/*", "/lib*", "/opt/*/lib*/*", "/nix/store/*",
                 "*/lib/python[23]*", "*-packages/*", "*conda*/lib/*", "*/.cache/*"));
    return is_installed ? MODULE_INSTALLED : MODULE_OWN;
}

/* ocl-icd defines each function under a second name as well. */
static bool is_opencl_function(const char *function) {
    char name[64] = {0};
    size_t length = strcspn(function, "_");
    return length < sizeof name && MATCHES(function + length, "", "_hid", "_disp") &&
           api_find(memcpy(name, function, length)) != API_ABSENT;
}

bool origin_is_binding(const struct source_frame *frame) {
    return MATCHES(frame->function, "cl::*", "std::*", "__gnu_cxx::*", "boost::*") ||
           MATCHES(frame->file, "/usr/include/*", "/usr/local/include/*", "/usr/lib/*/include/*",
                   "*/include/c++/*", "*/boost/compute/*", "*/opencl.hpp", "*/cl2.hpp", "*/cl.hpp",
                   "opencl.hpp", "cl2.hpp", "cl.hpp") ||
           (frame->function && is_opencl_function(frame->function));
}

bool origin_is_start_up(const char *function) {
    return MATCHES(function, "_start", "__libc_*");
}

/* The names are those of intercept/entry/wrappers.c and shortcut.c. */
const char *origin_of_entry_point(const char *function) {
    static const struct {
        const char *pattern;
        enum api_id id;
    } shortcuts[] = {{"shortcut_launch*", API_clEnqueueNDRangeKernel},
                     {"shortcut_set_argument*", API_clSetKernelArg},
                     {"shortcut_retain_queue*", API_clRetainCommandQueue},
                     {"shortcut_release_queue*", API_clReleaseCommandQueue}};
    if (!function)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(shortcuts); i++)
        if (MATCHES(function, shortcuts[i].pattern))
            return api_functions[shortcuts[i].id].name;
    const char *suffix = strstr(function, "_cl");
    int id = api_find(suffix ? suffix + 1 : function);
    return id == API_ABSENT ? NULL : api_functions[id].name;
}

bool origin_is_profilers_work(const char *function) {
    return MATCHES(function, "harvest_*", "*_and_unlock*", "pending_*", "stamp_*", "log_*",
                   "queue_log_*", "mirror_*", "site_*", "ring_*", "call_record*", "record_launch*",
                   "background_pause*", "await_helper*", "wait_at_*");
}
