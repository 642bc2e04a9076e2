/* A driver with one GPU of compute capability 9.0, which can only build from a binary.
 *
 * With -cl-nv-verbose, a build's log is its "PTX" itself. A binary that holds the word "cached",
 * "refuse", "crash" or "hang" is treated so, and with "short" the log is cut. Each build adds its
 * options to the file $MOCK_BUILDS.
 */
#include <CL/cl_icd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static cl_icd_dispatch dispatch;
static struct { cl_icd_dispatch *dispatch; } object = {&dispatch};
static char text[65536];

static cl_int answer(const void *value, size_t size, size_t room, void *out, size_t *size_out) {
    if (size_out)
        *size_out = size;
    if (out && room < size)
        return CL_INVALID_VALUE;
    if (out)
        memcpy(out, value, size);
    return CL_SUCCESS;
}

static cl_int list_one(void *out, cl_uint *count) {
    if (out)
        *(void **)out = &object;
    if (count)
        *count = 1;
    return CL_SUCCESS;
}

#define UNUSED __attribute__((unused))

static cl_int get_platforms(cl_uint room UNUSED, cl_platform_id *out, cl_uint *count) {
    return list_one(out, count);
}

static cl_int get_platform_info(cl_platform_id platform UNUSED, cl_platform_info query, size_t room,
                                void *out, size_t *size) {
    const char *value = query == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Mock";
    return answer(value, strlen(value) + 1, room, out, size);
}

static cl_int get_devices(cl_platform_id platform UNUSED, cl_device_type type UNUSED,
                          cl_uint room UNUSED, cl_device_id *out, cl_uint *count) {
    return list_one(out, count);
}

static cl_int get_device_info(cl_device_id device UNUSED, cl_device_info query, size_t room,
                              void *out, size_t *size) {
    cl_uint number = query == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV ? 9 : 0;
    if (query == CL_DRIVER_VERSION)
        return answer("580.1", sizeof "580.1", room, out, size);
    return answer(&number, sizeof number, room, out, size);
}

static cl_context create_context(const cl_context_properties *properties UNUSED,
                                 cl_uint count UNUSED, const cl_device_id *devices UNUSED,
                                 void (*notify)(const char *, const void *, size_t, void *) UNUSED,
                                 void *data UNUSED, cl_int *status) {
    *status = CL_SUCCESS;
    return (cl_context)&object;
}

static cl_program create_program(cl_context context UNUSED, cl_uint count UNUSED,
                                 const cl_device_id *devices UNUSED, const size_t *sizes,
                                 const unsigned char **binaries, cl_int *statuses UNUSED,
                                 cl_int *status) {
    snprintf(text, sizeof text, "%.*s", (int)sizes[0], binaries[0]);
    *status = CL_SUCCESS;
    return (cl_program)&object;
}

static cl_int build(cl_program program UNUSED, cl_uint count UNUSED,
                    const cl_device_id *devices UNUSED, const char *options,
                    void (*notify)(cl_program, void *) UNUSED, void *data UNUSED) {
    const char *path = getenv("MOCK_BUILDS");
    FILE *builds = path ? fopen(path, "a") : NULL;
    if (builds) {
        fprintf(builds, "%s\n", options);
        fclose(builds);
    }
    puts("A driver may print.");
    if (strstr(text, "refuse"))
        return CL_BUILD_PROGRAM_FAILURE;
    if (strstr(text, "crash"))
        raise(SIGKILL);
    if (strstr(text, "short"))
        text[1024] = '\0';
    while (strstr(text, "hang"))
        pause();
    if (!strstr(options, "-cl-nv-verbose") ||
        (strstr(text, "cached") && !getenv("CUDA_CACHE_DISABLE")))
        *text = '\0';
    return CL_SUCCESS;
}

static cl_int get_build_info(cl_program program UNUSED, cl_device_id device UNUSED,
                             cl_program_build_info query UNUSED, size_t room, void *out,
                             size_t *size) {
    return answer(text, strlen(text) + 1, room, out, size);
}

static cl_int release_program(cl_program program UNUSED) {
    return CL_SUCCESS;
}

static cl_int release_context(cl_context context UNUSED) {
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name) {
    dispatch = (cl_icd_dispatch){
        .clGetPlatformInfo = get_platform_info,
        .clGetDeviceIDs = get_devices,
        .clGetDeviceInfo = get_device_info,
        .clCreateContext = create_context,
        .clReleaseContext = release_context,
        .clCreateProgramWithBinary = create_program,
        .clBuildProgram = build,
        .clGetProgramBuildInfo = get_build_info,
        .clReleaseProgram = release_program,
    };
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return (void *)get_platform_info;
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? (void *)get_platforms : NULL;
}
