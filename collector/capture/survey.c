#include "capture/survey.h"

#include "base/alloc.h"
#include "base/device_type.h"
#include "base/monotonic.h"
#include "capture/ingest/device_clock.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_S = 20 };

static void *loader;

#define CL(name) ((__typeof__(&(name)))dlsym(loader, #name))

static int64_t stamp(cl_event event, cl_profiling_info which) {
    cl_ulong time_ns = 0;
    CL(clGetEventProfilingInfo)(event, which, sizeof time_ns, &time_ns, NULL);
    return (int64_t)time_ns;
}

/* Times one write, and judges the answer as a recording would. The process ends soon after. */
static enum survey_times try_times(cl_device_id device) {
    static char data[1 << 20];
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    if (!context)
        return TIMES_NO_QUEUE;
    cl_command_queue queue =
        CL(clCreateCommandQueue)(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);
    if (!queue)
        return CL(clCreateCommandQueue)(context, device, 0, NULL) ? TIMES_NO_PROFILING
                                                                  : TIMES_NO_QUEUE;
    cl_mem buffer = CL(clCreateBuffer)(context, CL_MEM_READ_WRITE, sizeof data, NULL, NULL);
    cl_event event;
    struct clock_sample sample = {.enqueue_start_ns = monotonic_ns()};
    if (!buffer ||
        CL(clEnqueueWriteBuffer)(queue, buffer, CL_FALSE, 0, sizeof data, data, 0, NULL, &event) !=
            CL_SUCCESS ||
        CL(clFinish)(queue) != CL_SUCCESS)
        return TIMES_NO_QUEUE;
    sample.enqueue_end_ns = sample.seen_ns = monotonic_ns();
    sample.device.start_ns = stamp(event, CL_PROFILING_COMMAND_START);
    sample.device.end_ns = stamp(event, CL_PROFILING_COMMAND_END);
    struct device_clock *clock = device_clock_create();
    device_clock_map(clock, &sample, 1);
    device_clock_free(clock);
    return sample.is_real ? TIMES_REAL : TIMES_FAKE;
}

static void survey_platform(struct survey *survey, cl_platform_id platform, cl_device_id *ids) {
    enum { ROOM = SURVEY_TEXT_BYTES - 1 };
    int index = survey->platform_count++;
    CL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, ROOM, survey->platforms[index].name, NULL);
    CL(clGetPlatformInfo)
    (platform, CL_PLATFORM_VERSION, ROOM, survey->platforms[index].version, NULL);
    cl_uint count = 0;
    CL(clGetDeviceIDs)
    (platform, CL_DEVICE_TYPE_ALL, SURVEY_MAX_DEVICES - survey->device_count,
     ids + survey->device_count, &count);
    for (; count > 0 && survey->device_count < SURVEY_MAX_DEVICES; count--) {
        cl_device_id id = ids[survey->device_count];
        struct survey_device *device = &survey->devices[survey->device_count];
        cl_device_type type = 0;
        CL(clGetDeviceInfo)(id, CL_DEVICE_NAME, ROOM, device->name, NULL);
        CL(clGetDeviceInfo)(id, CL_DRIVER_VERSION, ROOM, device->driver, NULL);
        CL(clGetDeviceInfo)(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
        device->platform = index;
        device->type = device_type_name(type);
        survey->device_count++;
    }
}

static void survey_here(const char *library, struct survey *survey) {
    /* A loader that supports layers loads the library, which does nothing without a collector. */
    setenv("OPENCL_LAYERS", library, true);
    loader = dlopen("libOpenCL.so.1", RTLD_LAZY);
    Dl_info info;
    survey->has_loader = loader && dladdr((void *)CL(clGetPlatformIDs), &info);
    snprintf(survey->loader, sizeof survey->loader, "%s",
             survey->has_loader ? info.dli_fname : dlerror());
    if (!survey->has_loader)
        return;
    cl_platform_id platforms[SURVEY_MAX_PLATFORMS];
    cl_device_id devices[SURVEY_MAX_DEVICES] = {0};
    cl_uint count = 0;
    CL(clGetPlatformIDs)(SURVEY_MAX_PLATFORMS, platforms, &count);
    survey->has_layers = dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != NULL;
    for (cl_uint i = 0; i < count && i < SURVEY_MAX_PLATFORMS; i++)
        survey_platform(survey, platforms[i], devices);
    for (int i = 0; i < survey->device_count; i++) {
        alarm(PATIENCE_S);
        survey->devices[i].times = try_times(devices[i]);
    }
}

void survey_take(const char *library, struct survey *survey) {
    *survey = (struct survey){.loader = "no process could be started to look for it"};
    struct survey *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return;
    *shared = *survey;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        alarm(PATIENCE_S);
        survey_here(library, shared);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child > 0)
        waitpid(child, &status, 0);
    *survey = *shared;
    survey->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    munmap(shared, sizeof *shared);
}
