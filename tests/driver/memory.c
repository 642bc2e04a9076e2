/* Buffers, images and shared virtual memory, and the commands on them. No data moves. */
#include "fake.h"

#include <stdlib.h>

static cl_mem make_memory(cl_context context, cl_mem_object_type type, cl_mem_flags flags,
                          size_t bytes, cl_int *errcode_ret) {
    REQUIRE_TO_MAKE(object_is(context, CONTEXT), CL_INVALID_CONTEXT);
    REQUIRE_TO_MAKE(bytes > 0 && bytes <= 1ULL << 32, CL_INVALID_BUFFER_SIZE);
    struct object *memory = object_new(MEMORY, context);
    memory->memory.type = type;
    memory->memory.flags = flags;
    memory->memory.bytes = bytes;
    return made(memory, CL_SUCCESS, errcode_ret);
}

ENTRY(cl_mem, clCreateBuffer, cl_context context, cl_mem_flags flags, size_t bytes, void *host,
      cl_int *errcode_ret) {
    ENTER();
    return make_memory(context, CL_MEM_OBJECT_BUFFER, flags, bytes, errcode_ret);
}

ENTRY(cl_mem, clCreateBufferWithProperties, cl_context context, const cl_mem_properties *properties,
      cl_mem_flags flags, size_t bytes, void *host, cl_int *errcode_ret) {
    ENTER();
    return make_memory(context, CL_MEM_OBJECT_BUFFER, flags, bytes, errcode_ret);
}

ENTRY(cl_mem, clCreateSubBuffer, cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
      const void *region, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(parent, MEMORY), CL_INVALID_MEM_OBJECT);
    REQUIRE_TO_MAKE(type == CL_BUFFER_CREATE_TYPE_REGION && region, CL_INVALID_VALUE);
    struct object *part = make_memory(parent->owner, CL_MEM_OBJECT_BUFFER, flags,
                                      ((const cl_buffer_region *)region)->size, errcode_ret);
    if (part)
        part->used = object_retain(parent);
    return part;
}

static cl_mem make_image(cl_context context, cl_mem_flags flags, const cl_image_format *format,
                         size_t width, size_t height, size_t depth, cl_int *errcode_ret) {
    REQUIRE_TO_MAKE(width > 0 && height > 0, CL_INVALID_IMAGE_SIZE);
    REQUIRE_TO_MAKE(format && format->image_channel_order == CL_RGBA,
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
    size_t pixel_bytes = format->image_channel_data_type == CL_FLOAT ? 16 : 4;
    struct object *image =
        make_memory(context, depth ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D, flags,
                    pixel_bytes * width * height * (depth ? depth : 1), errcode_ret);
    REQUIRE(image, NULL);
    image->memory.pixel_bytes = pixel_bytes;
    image->memory.format = *format;
    image->memory.extent[0] = width;
    image->memory.extent[1] = height;
    image->memory.extent[2] = depth;
    return image;
}

ENTRY(cl_mem, clCreateImage, cl_context context, cl_mem_flags flags, const cl_image_format *format,
      const cl_image_desc *shape, void *host, cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(format && shape, CL_INVALID_IMAGE_DESCRIPTOR);
    return make_image(context, flags, format, shape->image_width, shape->image_height,
                      shape->image_depth, errcode_ret);
}

ENTRY(cl_mem, clCreateImage2D, cl_context context, cl_mem_flags flags,
      const cl_image_format *format, size_t width, size_t height, size_t pitch, void *host,
      cl_int *errcode_ret) {
    ENTER();
    return make_image(context, flags, format, width, height, 0, errcode_ret);
}

ENTRY(cl_mem, clCreateImage3D, cl_context context, cl_mem_flags flags,
      const cl_image_format *format, size_t width, size_t height, size_t depth, size_t row_pitch,
      size_t slice_pitch, void *host, cl_int *errcode_ret) {
    ENTER();
    return make_image(context, flags, format, width, height, depth, errcode_ret);
}

ENTRY(cl_int, clGetMemObjectInfo, cl_mem memory, QUERY) {
    ENTER();
    REQUIRE(object_is(memory, MEMORY), CL_INVALID_MEM_OBJECT);
    switch (query) {
        ANSWER(CL_MEM_TYPE, cl_mem_object_type, memory->memory.type);
        ANSWER(CL_MEM_FLAGS, cl_mem_flags, memory->memory.flags);
        ANSWER(CL_MEM_SIZE, size_t, memory->memory.bytes);
        ANSWER(CL_MEM_HOST_PTR, void *, NULL);
        ANSWER(CL_MEM_CONTEXT, cl_context, memory->owner);
        ANSWER(CL_MEM_ASSOCIATED_MEMOBJECT, cl_mem, memory->used);
        ANSWER(CL_MEM_REFERENCE_COUNT, cl_uint, memory->references);
    }
    return CL_INVALID_VALUE;
}

ENTRY(cl_int, clGetImageInfo, cl_mem image, QUERY) {
    ENTER();
    REQUIRE(object_is(image, MEMORY) && image->memory.pixel_bytes, CL_INVALID_MEM_OBJECT);
    switch (query) {
        ANSWER(CL_IMAGE_FORMAT, cl_image_format, image->memory.format);
        ANSWER(CL_IMAGE_ELEMENT_SIZE, size_t, image->memory.pixel_bytes);
        ANSWER(CL_IMAGE_WIDTH, size_t, image->memory.extent[0]);
        ANSWER(CL_IMAGE_HEIGHT, size_t, image->memory.extent[1]);
        ANSWER(CL_IMAGE_DEPTH, size_t, image->memory.extent[2]);
    }
    return CL_INVALID_VALUE;
}

ENTRY(void *, clSVMAlloc, cl_context context, cl_svm_mem_flags flags, size_t bytes,
      unsigned alignment) {
    return bytes ? calloc(1, bytes) : NULL;
}

ENTRY(void, clSVMFree, cl_context context, void *pointer) {
    free(pointer);
}

/* A command on `object`, which is checked before any pointer is followed. */
#define ON_MEMORY(name, TYPE, object, is_valid, bytes, blocking, ...)                              \
    ENTRY(cl_int, clEnqueue##name, cl_command_queue queue, __VA_ARGS__, WAIT_LIST) {               \
        ENTER();                                                                                   \
        REQUIRE(object_is(object, MEMORY), CL_INVALID_MEM_OBJECT);                                 \
        REQUIRE(is_valid, CL_INVALID_VALUE);                                                       \
        return ENQUEUE(CL_COMMAND_##TYPE, bytes, object, blocking);                                \
    }
#define FITS (bytes > 0 && bytes <= memory->memory.bytes)
#define VOLUME (region[0] * region[1] * region[2])
#define PITCHES size_t row_1, size_t slice_1, size_t row_2, size_t slice_2
typedef const size_t *triple;

/* clang-format off */
ON_MEMORY(ReadBuffer, READ_BUFFER, memory, FITS && host, bytes, blocks,
          cl_mem memory, cl_bool blocks, size_t offset, size_t bytes, void *host)
ON_MEMORY(WriteBuffer, WRITE_BUFFER, memory, FITS && host, bytes, blocks,
          cl_mem memory, cl_bool blocks, size_t offset, size_t bytes, const void *host)
ON_MEMORY(CopyBuffer, COPY_BUFFER, memory, FITS && other, bytes, false,
          cl_mem memory, cl_mem other, size_t from, size_t to, size_t bytes)
ON_MEMORY(FillBuffer, FILL_BUFFER, memory, FITS && pattern, bytes, false,
          cl_mem memory, const void *pattern, size_t pattern_bytes, size_t offset, size_t bytes)
ON_MEMORY(ReadBufferRect, READ_BUFFER_RECT, memory, region, VOLUME, blocks,
          cl_mem memory, cl_bool blocks, triple from, triple to, triple region, PITCHES, void *host)
ON_MEMORY(WriteBufferRect, WRITE_BUFFER_RECT, memory, region, VOLUME, blocks,
          cl_mem memory, cl_bool blocks, triple to, triple from, triple region, PITCHES,
          const void *host)
ON_MEMORY(CopyBufferRect, COPY_BUFFER_RECT, memory, region, VOLUME, false,
          cl_mem memory, cl_mem other, triple from, triple to, triple region, PITCHES)
ON_MEMORY(ReadImage, READ_IMAGE, image, region, VOLUME, blocks,
          cl_mem image, cl_bool blocks, triple from, triple region, size_t row, size_t slice,
          void *host)
ON_MEMORY(WriteImage, WRITE_IMAGE, image, region, VOLUME, blocks,
          cl_mem image, cl_bool blocks, triple to, triple region, size_t row, size_t slice,
          const void *host)
ON_MEMORY(CopyImage, COPY_IMAGE, image, region, VOLUME, false,
          cl_mem image, cl_mem other, triple from, triple to, triple region)
ON_MEMORY(CopyImageToBuffer, COPY_IMAGE_TO_BUFFER, image, region, VOLUME, false,
          cl_mem image, cl_mem buffer, triple from, triple region, size_t to)
ON_MEMORY(CopyBufferToImage, COPY_BUFFER_TO_IMAGE, image, region, VOLUME, false,
          cl_mem buffer, cl_mem image, size_t from, triple to, triple region)
ON_MEMORY(FillImage, FILL_IMAGE, image, region, VOLUME, false,
          cl_mem image, const void *color, const size_t to[3], const size_t region[3])
ON_MEMORY(UnmapMemObject, UNMAP_MEM_OBJECT, memory, mapped && mapped == memory->data,
          memory->memory.unmap_ns, false, cl_mem memory, void *mapped)
/* clang-format on */

ENTRY(cl_int, clEnqueueMigrateMemObjects, cl_command_queue queue, cl_uint count,
      const cl_mem *objects, cl_mem_migration_flags flags, WAIT_LIST) {
    ENTER();
    REQUIRE(count > 0 && objects, CL_INVALID_VALUE);
    return ENQUEUE(.type = CL_COMMAND_MIGRATE_MEM_OBJECTS);
}

/* A discrete device copies for a map unless it is to be overwritten, and back unless it was only
 * to be read. */
static void *map(cl_command_queue queue, cl_command_type type, cl_mem memory, bool blocks,
                 cl_map_flags flags, size_t bytes, WAIT_LIST, cl_int *errcode_ret) {
    REQUIRE_TO_MAKE(object_is(memory, MEMORY), CL_INVALID_MEM_OBJECT);
    REQUIRE_TO_MAKE(FITS, CL_INVALID_VALUE);
    int64_t copy_ns = settings.discrete ? bytes : 0;
    memory->memory.unmap_ns = flags == CL_MAP_READ ? 0 : copy_ns;
    if (!memory->data)
        memory->data = calloc(1, memory->memory.bytes);
    cl_int status =
        ENQUEUE(type, flags & CL_MAP_WRITE_INVALIDATE_REGION ? 0 : copy_ns, memory, blocks);
    return made(status == CL_SUCCESS ? memory->data : NULL, status, errcode_ret);
}

ENTRY(void *, clEnqueueMapBuffer, cl_command_queue queue, cl_mem memory, cl_bool blocks,
      cl_map_flags flags, size_t offset, size_t bytes, WAIT_LIST, cl_int *errcode_ret) {
    ENTER();
    return map(queue, CL_COMMAND_MAP_BUFFER, memory, blocks, flags, bytes, wait_count, waits, event,
               errcode_ret);
}

ENTRY(void *, clEnqueueMapImage, cl_command_queue queue, cl_mem image, cl_bool blocks,
      cl_map_flags flags, triple origin, triple region, size_t *row, size_t *slice, WAIT_LIST,
      cl_int *errcode_ret) {
    ENTER();
    REQUIRE_TO_MAKE(object_is(image, MEMORY) && region && row, CL_INVALID_VALUE);
    *row = image->memory.extent[0] * image->memory.pixel_bytes;
    return map(queue, CL_COMMAND_MAP_IMAGE, image, blocks, flags, VOLUME, wait_count, waits, event,
               errcode_ret);
}

#define ON_POINTER(name, TYPE, bytes, blocking, ...)                                               \
    ENTRY(cl_int, clEnqueueSVM##name, cl_command_queue queue, __VA_ARGS__, WAIT_LIST) {            \
        ENTER();                                                                                   \
        REQUIRE(pointer, CL_INVALID_VALUE);                                                        \
        return ENQUEUE(CL_COMMAND_SVM_##TYPE, bytes, NULL, blocking);                              \
    }

/* clang-format off */
ON_POINTER(Memcpy, MEMCPY, bytes, blocks,
           cl_bool blocks, void *pointer, const void *from, size_t bytes)
ON_POINTER(MemFill, MEMFILL, bytes, false,
           void *pointer, const void *pattern, size_t pattern_bytes, size_t bytes)
ON_POINTER(Map, MAP, 0, blocks, cl_bool blocks, cl_map_flags flags, void *pointer, size_t bytes)
ON_POINTER(Unmap, UNMAP, 0, false, void *pointer)
/* clang-format on */

ENTRY(cl_int, clRetainMemObject, cl_mem memory) {
    ENTER();
    REQUIRE(object_is(memory, MEMORY), CL_INVALID_MEM_OBJECT);
    object_retain(memory);
    return CL_SUCCESS;
}

typedef void(CL_CALLBACK *memory_callback)(cl_mem, void *);

static _Thread_local struct late_call {
    memory_callback function;
    cl_mem memory;
    void *user;
} late;

ENTRY(cl_int, clSetMemObjectDestructorCallback, cl_mem memory, memory_callback function,
      void *user) {
    if (late.function)
        late.function(late.memory, late.user);
    late.function = NULL;
    ENTER();
    REQUIRE(object_is(memory, MEMORY), CL_INVALID_MEM_OBJECT);
    memory->memory.destructor = function;
    memory->memory.destructor_data = user;
    return CL_SUCCESS;
}

/* Calls the destructor only if this is the last reference, and then without the lock. */
ENTRY(cl_int, clReleaseMemObject, cl_mem memory) {
    struct object before;
    {
        ENTER();
        REQUIRE(object_is(memory, MEMORY), CL_INVALID_MEM_OBJECT);
        before = *memory;
        object_release(memory);
    }
    if (before.references == 1 && settings.late_destructor)
        late = (struct late_call){before.memory.destructor, memory, before.memory.destructor_data};
    else if (before.references == 1 && before.memory.destructor)
        before.memory.destructor(memory, before.memory.destructor_data);
    return CL_SUCCESS;
}
