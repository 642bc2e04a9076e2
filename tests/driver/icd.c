/* What a loader looks up, and the answer of the functions that the driver does not implement. */
#include "fake.h"

#include <stddef.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static cl_int refuse(void) {
    return CL_INVALID_OPERATION;
}

/* For functions that make an object and have errcode_ret as their Nth parameter. */
#define REFUSE_AT(position, ...)                                                                   \
    static void *refuse_at_##position(__VA_ARGS__, cl_int *errcode_ret) {                          \
        return made(NULL, CL_INVALID_OPERATION, errcode_ret);                                      \
    }
REFUSE_AT(3, void *a, void *b)
REFUSE_AT(4, void *a, void *b, void *c)
REFUSE_AT(5, void *a, void *b, void *c, void *d)
REFUSE_AT(6, void *a, void *b, void *c, void *d, void *e)
REFUSE_AT(7, void *a, void *b, void *c, void *d, void *e, void *f)

#define SLOT(name) (offsetof(cl_icd_dispatch, name) / sizeof(void *))
enum { SLOTS = sizeof dispatch / sizeof(void *) };

static void *const refusals[SLOTS] = {
    [SLOT(clCreateSampler)] = refuse_at_5,
    [SLOT(clCreateSamplerWithProperties)] = refuse_at_3,
    [SLOT(clCreatePipe)] = refuse_at_6,
    [SLOT(clCreateImageWithProperties)] = refuse_at_7,
    [SLOT(clCreateProgramWithBinary)] = refuse_at_7,
    [SLOT(clCreateProgramWithBuiltInKernels)] = refuse_at_5,
    [SLOT(clCreateProgramWithIL)] = refuse_at_4,
    [SLOT(clCreateFromGLBuffer)] = refuse_at_4,
    [SLOT(clCreateFromGLRenderbuffer)] = refuse_at_4,
    [SLOT(clCreateFromGLTexture)] = refuse_at_6,
    [SLOT(clCreateFromGLTexture2D)] = refuse_at_6,
    [SLOT(clCreateFromGLTexture3D)] = refuse_at_6,
    [SLOT(clCreateEventFromGLsyncKHR)] = refuse_at_3,
    [SLOT(clCreateFromEGLImageKHR)] = refuse_at_6,
    [SLOT(clCreateEventFromEGLSyncKHR)] = refuse_at_4,
};

/* Runs before the constructors of ENTRY, which replace these. */
__attribute__((constructor(101))) static void refuse_everything(void) {
    void *slots[SLOTS];
    for (size_t i = 0; i < SLOTS; i++)
        slots[i] = refusals[i] ? refusals[i] : (void *)refuse;
    memcpy(&dispatch, slots, sizeof dispatch);
}

ENTRY(void *, clGetExtensionFunctionAddress, const char *name) {
    if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0)
        return dispatch.clGetPlatformIDs;
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return dispatch.clGetPlatformInfo;
    return NULL;
}

EXPORTED void *clGetExtensionFunctionAddress(const char *func_name) {
    return dispatch.clGetExtensionFunctionAddress(func_name);
}

/* Real drivers export API names too, and a profiler must leave those to the loader. */
EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                                  size_t param_value_size, void *param_value,
                                  size_t *param_value_size_ret) {
    return dispatch.clGetPlatformInfo(platform, param_name, param_value_size, param_value,
                                      param_value_size_ret);
}
