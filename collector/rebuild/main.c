/* clprof-rebuild: see protocol.h. It is a program of its own so that clprof never loads a driver,
 * and outlives one that crashes or hangs. */
#include "base/alloc.h"
#include "rebuild/protocol.h"

#include <CL/cl_ext.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MAX_PLATFORMS = 32, MAX_DEVICES = 64 };

/* Requests for one device come together, and a context is slow to make. */
struct target {
    struct rebuild_device wanted;
    cl_device_id device;
    cl_context context;
    cl_int status;
};

static bool compiles_alike(cl_device_id device, const struct rebuild_device *wanted) {
    cl_uint major = 0, minor = 0;
    char version[256] = "";
    clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, sizeof major, &major, NULL);
    clGetDeviceInfo(device, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, sizeof minor, &minor, NULL);
    clGetDeviceInfo(device, CL_DRIVER_VERSION, sizeof version - 1, version, NULL);
    return major == wanted->major && minor == wanted->minor &&
           (!*wanted->driver_version ||
            strncmp(version, wanted->driver_version, sizeof wanted->driver_version - 1) == 0);
}

static cl_device_id find_device(const struct rebuild_device *wanted) {
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count = 0;
    cl_device_id found = NULL;
    if (clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return NULL;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS && !found; p++) {
        cl_device_id devices[MAX_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_GPU, MAX_DEVICES, devices, &count))
            continue;
        for (cl_uint d = 0; d < count && d < MAX_DEVICES; d++) {
            uint8_t uuid[CL_UUID_SIZE_KHR] = {0};
            clGetDeviceInfo(devices[d], CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL);
            if (compiles_alike(devices[d], wanted) &&
                (!found || memcmp(uuid, wanted->uuid, sizeof uuid) == 0))
                found = devices[d];
        }
    }
    return found;
}

static void aim(struct target *target, const struct rebuild_device *wanted) {
    if (memcmp(&target->wanted, wanted, sizeof *wanted) == 0)
        return;
    if (target->context)
        clReleaseContext(target->context);
    *target = (struct target){*wanted, find_device(wanted), NULL, CL_DEVICE_NOT_FOUND};
    if (target->device)
        target->context = clCreateContext(NULL, 1, &target->device, NULL, NULL, &target->status);
}

/* Returns the log for the caller to free, or NULL. */
static char *build(const struct target *target, const char *options, const unsigned char *binary,
                   size_t binary_bytes, struct rebuild_answer *answer) {
    *answer = (struct rebuild_answer){.status = target->status};
    if (!target->context)
        return NULL;
    cl_program program = clCreateProgramWithBinary(target->context, 1, &target->device,
                                                   &binary_bytes, &binary, NULL, &answer->status);
    if (!program)
        return NULL;
    answer->status = clBuildProgram(program, 1, &target->device, options, NULL, NULL);
    size_t size = 0;
    clGetProgramBuildInfo(program, target->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = NULL;
    if (size <= REBUILD_MAX_LOG_BYTES) {
        log = alloc_zeroed(size + 1, 1);
        clGetProgramBuildInfo(program, target->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        answer->log_bytes = (uint32_t)strlen(log);
    }
    clReleaseProgram(program);
    return log;
}

static bool serve(struct target *target, const struct rebuild_request *request, FILE *answers) {
    if (request->options_bytes > INT32_MAX || request->binary_bytes > INT32_MAX)
        return false;
    size_t size = request->options_bytes + request->binary_bytes;
    unsigned char *bytes = alloc_zeroed(size + 1, 1);
    bool ok = fread(bytes, 1, size, stdin) == size;
    if (ok) {
        struct rebuild_answer answer;
        aim(target, &request->device);
        char *log = build(target, (const char *)bytes, bytes + request->options_bytes,
                          request->binary_bytes, &answer);
        fwrite(&answer, sizeof answer, 1, answers);
        if (log)
            fwrite(log, 1, answer.log_bytes, answers);
        ok = fflush(answers) == 0;
        free(log);
    }
    free(bytes);
    return ok;
}

int main(void) {
    FILE *answers = fdopen(REBUILD_ANSWER_FD, "w");
    if (!answers) {
        fputs("clprof-rebuild is a part of 'clprof run', which starts it when it is needed.\n",
              stderr);
        return 2;
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    struct target target = {.status = CL_DEVICE_NOT_FOUND};
    for (struct rebuild_request request; fread(&request, sizeof request, 1, stdin) == 1;)
        if (!serve(&target, &request, answers))
            _exit(EXIT_FAILURE);
    /* Nothing is gained by waiting for the driver's exit handlers. */
    _exit(EXIT_SUCCESS);
}
