/* Steps that move data. Every size differs, so that a trace cannot be right by accident. */
#include "step.h"

#include <string.h>

#define ENQUEUE(function, ...) CALL(function, rig->queue, __VA_ARGS__, 0, NULL, rig_next_event(rig))
#define MAP(function, ...) MAKE(function, rig->queue, __VA_ARGS__, 0, NULL, rig_next_event(rig))

static char host[BUFFER_BYTES];
static const size_t origin[3];

/* read=BYTES blocks; write=BYTES does not. */
STEP(read) {
    ENQUEUE(clEnqueueReadBuffer, rig->buffer, CL_TRUE, 0, step->number, host);
}

STEP(write) {
    ENQUEUE(clEnqueueWriteBuffer, rig->buffer, CL_FALSE, 0, step->number, host);
}

STEP(blocking_write) {
    ENQUEUE(clEnqueueWriteBuffer, rig->buffer, CL_TRUE, 0, step->number, host);
}

/* Puts the environment's SECRET into a buffer in every way there is. */
STEP(write_secret) {
    const char *secret = getenv("SECRET");
    witness_require(secret && strlen(secret) == 32, "reading SECRET");
    memcpy(host, secret, 32); /* NOLINT(bugprone-not-null-terminated-result) */
    cl_mem copy = MAKE(clCreateBuffer, rig->context, CL_MEM_COPY_HOST_PTR, 64, host);
    ENQUEUE(clEnqueueWriteBuffer, copy, CL_TRUE, 0, 64, host);
    ENQUEUE(clEnqueueReadBuffer, copy, CL_TRUE, 0, 64, host);
    CALL(clReleaseMemObject, copy);
}

static void map_and_unmap(struct rig *rig, cl_map_flags flags, size_t bytes) {
    void *mapped = MAP(clEnqueueMapBuffer, rig->buffer, CL_TRUE, flags, 0, bytes);
    ENQUEUE(clEnqueueUnmapMemObject, rig->buffer, mapped);
}

STEP(map_read) {
    map_and_unmap(rig, CL_MAP_READ, step->number);
}

STEP(map_write) {
    map_and_unmap(rig, CL_MAP_WRITE, step->number);
}

STEP(map_overwrite) {
    map_and_unmap(rig, CL_MAP_WRITE_INVALIDATE_REGION, step->number);
}

STEP(buffer_commands) {
    cl_mem other = MAKE(clCreateBuffer, rig->context, CL_MEM_READ_WRITE, 8192, NULL);
    ENQUEUE(clEnqueueWriteBuffer, rig->buffer, CL_FALSE, 16, 1000, host);
    ENQUEUE(clEnqueueReadBuffer, rig->buffer, CL_TRUE, 32, 2000, host);
    ENQUEUE(clEnqueueCopyBuffer, rig->buffer, other, 8, 24, 3000);
    ENQUEUE(clEnqueueFillBuffer, other, &(cl_int){7}, 4, 64, 4000);
    ENQUEUE(clEnqueueWriteBufferRect, rig->buffer, CL_TRUE, origin, origin, ((size_t[]){10, 3, 2}),
            64, 256, 32, 128, host);
    ENQUEUE(clEnqueueReadBufferRect, rig->buffer, CL_TRUE, origin, origin, ((size_t[]){11, 3, 2}),
            64, 256, 32, 128, host);
    ENQUEUE(clEnqueueCopyBufferRect, rig->buffer, other, origin, origin, ((size_t[]){12, 3, 2}), 64,
            256, 32, 128);
    map_and_unmap(rig, CL_MAP_READ | CL_MAP_WRITE, 5000);
    ENQUEUE(clEnqueueMigrateMemObjects, 1, &other, 0);
    CALL(clFinish, rig->queue);
    CALL(clReleaseMemObject, other);
}

/* Two images with pixels of 16 bytes and one with pixels of 4. */
STEP(image_commands) {
    const cl_image_format floats = {CL_RGBA, CL_FLOAT}, bytes = {CL_RGBA, CL_UNORM_INT8};
    const cl_image_desc flat = {CL_MEM_OBJECT_IMAGE2D, .image_width = 32, .image_height = 16};
    cl_mem image = MAKE(clCreateImage, rig->context, CL_MEM_READ_WRITE, &floats, &flat, NULL);
    cl_mem twin = MAKE(clCreateImage2D, rig->context, CL_MEM_READ_WRITE, &floats, 32, 8, 0, NULL);
    cl_mem cube =
        MAKE(clCreateImage3D, rig->context, CL_MEM_READ_ONLY, &bytes, 8, 8, 4, 0, 0, NULL);
    size_t pitch;
    ENQUEUE(clEnqueueWriteImage, image, CL_TRUE, origin, ((size_t[]){5, 2, 1}), 0, 0, host);
    ENQUEUE(clEnqueueReadImage, cube, CL_TRUE, origin, ((size_t[]){5, 3, 2}), 0, 0, host);
    ENQUEUE(clEnqueueCopyImage, image, twin, origin, origin, ((size_t[]){6, 2, 1}));
    ENQUEUE(clEnqueueCopyImageToBuffer, image, rig->buffer, origin, ((size_t[]){7, 2, 1}), 0);
    ENQUEUE(clEnqueueCopyBufferToImage, rig->buffer, cube, 0, origin, ((size_t[]){7, 3, 2}));
    ENQUEUE(clEnqueueFillImage, image, ((float[]){0, 0, 0, 1}), origin, ((size_t[]){8, 2, 1}));
    void *mapped = MAP(clEnqueueMapImage, image, CL_TRUE, CL_MAP_READ, origin,
                       ((size_t[]){9, 2, 1}), &pitch, NULL);
    ENQUEUE(clEnqueueUnmapMemObject, image, mapped);
    CALL(clFinish, rig->queue);
    CALL(clReleaseMemObject, image);
    CALL(clReleaseMemObject, twin);
    CALL(clReleaseMemObject, cube);
}

static char *svm_alloc(struct rig *rig, size_t bytes) {
    return WITNESS_OBJECT("clSVMAlloc", clSVMAlloc(rig->context, CL_MEM_READ_WRITE, bytes, 0));
}

STEP(svm_commands) {
    char *first = svm_alloc(rig, 4096), *second = svm_alloc(rig, 8192);
    ENQUEUE(clEnqueueSVMMemcpy, CL_TRUE, first + 128, host, 100);
    ENQUEUE(clEnqueueSVMMemcpy, CL_TRUE, host, first + 256, 200);
    ENQUEUE(clEnqueueSVMMemcpy, CL_TRUE, second, first, 300);
    ENQUEUE(clEnqueueSVMMemcpy, CL_TRUE, host, host + 1024, 400);
    ENQUEUE(clEnqueueSVMMemFill, second, &(cl_int){7}, 4, 500);
    ENQUEUE(clEnqueueSVMMap, CL_TRUE, CL_MAP_READ, first, 600);
    ENQUEUE(clEnqueueSVMUnmap, first);
    CALL(clFinish, rig->queue);
    WITNESS("clSVMFree", (clSVMFree(rig->context, first), CL_SUCCESS));
    WITNESS("clSVMFree", (clSVMFree(rig->context, second), CL_SUCCESS));
}
