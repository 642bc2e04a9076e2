#include "measurer/cuda_memory.h"

#include "intercept/capture/piece.h"
#include "measurer/nvidia_api.h"
#include "replay/folder.h"

#include <unistd.h>

static char from_file[PIECE_MOST_BYTES], from_device[PIECE_MOST_BYTES];

static const struct format {
    int64_t channel_type;
    int code;
    bool is_normalized; /* there is a code each for 1, 2 and 4 channels */
} formats[] = {
    {CL_UNSIGNED_INT8, 0x01, false},  {CL_UNSIGNED_INT16, 0x02, false},
    {CL_UNSIGNED_INT32, 0x03, false}, {CL_SIGNED_INT8, 0x08, false},
    {CL_SIGNED_INT16, 0x09, false},   {CL_SIGNED_INT32, 0x0a, false},
    {CL_HALF_FLOAT, 0x10, false},     {CL_FLOAT, 0x20, false},
    {CL_UNORM_INT8, 0xc0, true},      {CL_UNORM_INT16, 0xc3, true},
    {CL_SNORM_INT8, 0xc6, true},      {CL_SNORM_INT16, 0xc9, true},
};

static const struct format *format_of(const struct capture_image *image) {
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i].channel_type == image->channel_type)
            return &formats[i];
    return NULL;
}

static bool create_array(struct cuda_memory *memory, struct error *error) {
    const struct capture_image *image = &memory->captured->image;
    const struct format *format = format_of(image);
    unsigned channels = image->channel_order == CL_R      ? 1
                        : image->channel_order == CL_RG   ? 2
                        : image->channel_order == CL_RGBA ? 4
                                                          : 0;
    if (!format || !channels || image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
        return error_set(error, "it takes an image of a format that CUDA lacks");
    struct cuda_array_shape shape = {
        .width = (size_t)image->width,
        .height = (size_t)image->height,
        .depth = (size_t)(image->layers ? image->layers : image->depth),
        .format = format->code + (format->is_normalized ? (int)channels / 2 : 0),
        .channels = channels,
        .flags = CUDA_ARRAY_WRITABLE | (image->layers ? CUDA_ARRAY_LAYERED : 0)};
    return cuda_check(cuda.array(&memory->array, &shape), "make an image", error);
}

static struct piece first_piece(const struct cuda_memory *memory) {
    size_t region[3] = {(size_t)memory->captured->size_bytes, 1, 1};
    if (!memory->array)
        return piece_first(region, 1);
    capture_image_region(&memory->captured->image, region);
    return piece_first(region, (size_t)memory->captured->image.pixel_bytes);
}

/* Between a piece of the array and memory without gaps. */
static int copy_pixels(const struct cuda_memory *memory, const struct piece *piece,
                       struct cuda_copy_end flat, bool is_write) {
    struct cuda_copy_end array = {.x_bytes = piece->origin[0] * piece->pixel_bytes,
                                  .y = piece->origin[1],
                                  .z = piece->origin[2],
                                  .kind = CUDA_MEMORY_ARRAY,
                                  .array = memory->array};
    flat.pitch_bytes = piece->region[0] * piece->pixel_bytes;
    flat.height = piece->region[1];
    return cuda.copy_box(&(struct cuda_copy){is_write ? flat : array, is_write ? array : flat,
                                             flat.pitch_bytes, flat.height, piece->region[2]});
}

enum pass { PASS_LOAD, PASS_LOAD_COPY, PASS_COMPARE, PASS_FIND_CHANGES };

static int move_piece(const struct cuda_memory *memory, const struct piece *piece, enum pass pass) {
    bool is_read = pass == PASS_COMPARE || pass == PASS_FIND_CHANGES;
    char *host = is_read ? from_device : from_file;
    if (memory->array && pass != PASS_LOAD_COPY)
        return copy_pixels(memory, piece,
                           (struct cuda_copy_end){.kind = CUDA_MEMORY_HOST, .host = host},
                           pass == PASS_LOAD);
    uint64_t at = (pass == PASS_LOAD_COPY ? memory->copy : memory->address) + piece->offset_bytes;
    return is_read ? cuda.read(host, at, piece->size_bytes)
                   : cuda.write(at, host, piece->size_bytes);
}

static bool pass_over(struct cuda_memory *memory, enum pass pass, struct comparison *comparison,
                      struct error *error) {
    const struct capture_file *file =
        pass == PASS_COMPARE ? &memory->captured->after : &memory->captured->before;
    int descriptor = folder_open_file(memory->capture, file, error);
    bool ok = descriptor >= 0;
    for (struct piece piece = first_piece(memory); ok && piece.size_bytes; piece_next(&piece)) {
        ok =
            (folder_read_at(descriptor, from_file, piece.size_bytes, (int64_t)piece.offset_bytes) ||
             error_set_errno(error, "cannot read %s/%s", memory->capture->folder, file->path)) &&
            cuda_check(move_piece(memory, &piece, pass), "move the data", error);
        if (ok && pass == PASS_COMPARE)
            comparison_add(comparison, from_file, from_device, piece.size_bytes);
        if (ok && pass == PASS_FIND_CHANGES)
            changed_parts_add(&memory->changed, &piece, from_file, from_device);
    }
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

bool cuda_memory_create(struct cuda_memory *memory, const struct capture *capture, size_t index,
                        struct error *error) {
    const struct capture_memory *captured = &capture->memories.items[index];
    *memory = (struct cuda_memory){.capture = capture, .captured = captured};
    if (captured->kind == MEMORY_IMAGE
            ? !create_array(memory, error)
            : !cuda_check(cuda.allocate(&memory->address, (size_t)captured->size_bytes),
                          "allocate the memory", error))
        return false;
    struct piece piece = first_piece(memory);
    changed_parts_init(&memory->changed, &piece);
    return pass_over(memory, PASS_LOAD, NULL, error);
}

bool cuda_memory_find_changes(struct cuda_memory *memory, struct error *error) {
    return pass_over(memory, PASS_FIND_CHANGES, NULL, error);
}

static int restore_box(const struct cuda_memory *memory, const struct piece *box) {
    struct cuda_copy_end copy = {.kind = CUDA_MEMORY_DEVICE,
                                 .address = memory->copy + box->offset_bytes};
    return memory->array
               ? copy_pixels(memory, box, copy, true)
               : cuda.copy(memory->address + box->offset_bytes, copy.address, box->size_bytes);
}

bool cuda_memory_restore(struct cuda_memory *memory, struct error *error) {
    size_t size = (size_t)memory->captured->size_bytes;
    if (!memory->copy && cuda.allocate(&memory->copy, size) == 0 &&
        !pass_over(memory, PASS_LOAD_COPY, NULL, error))
        return false;
    if (!memory->copy)
        return pass_over(memory, PASS_LOAD, NULL, error);
    size_t cursor = 0;
    for (struct piece box; changed_parts_next(&memory->changed, &cursor, &box);)
        if (!cuda_check(restore_box(memory, &box), "restore the input", error))
            return false;
    return true;
}

bool cuda_memory_compare(struct cuda_memory *memory, struct comparison *comparison,
                         struct error *error) {
    bool ok = pass_over(memory, PASS_COMPARE, comparison, error);
    memory->is_written =
        capture_memory_is_changed(memory->captured) || comparison->match != MATCH_EXACT;
    return ok;
}

bool cuda_memory_bind(const struct cuda_memory *memory, const struct ptx_binding *binding,
                      uint64_t *object, struct error *error) {
    if (!memory->array)
        return error_set(error, "it takes an image that is made from a buffer");
    struct cuda_resource resource = {.array = memory->array};
    if (binding->is_surface)
        return cuda_check(cuda.surface(object, &resource), "make a surface", error);
    const struct capture_sampler *sampler = &binding->sampler;
    int mode = sampler->addressing == CL_ADDRESS_CLAMP             ? CUDA_ADDRESS_BORDER
               : sampler->addressing == CL_ADDRESS_REPEAT          ? CUDA_ADDRESS_WRAP
               : sampler->addressing == CL_ADDRESS_MIRRORED_REPEAT ? CUDA_ADDRESS_MIRROR
                                                                   : CUDA_ADDRESS_CLAMP;
    struct cuda_sampler description = {
        .addressing = {mode, mode, mode},
        .is_linear = sampler->filter == CL_FILTER_LINEAR,
        .flags = (format_of(&memory->captured->image)->is_normalized ? 0 : CUDA_SAMPLER_RAW) |
                 (sampler->is_normalized ? CUDA_SAMPLER_NORMALIZED : 0)};
    return cuda_check(cuda.texture(object, &resource, &description, NULL), "make a texture", error);
}
