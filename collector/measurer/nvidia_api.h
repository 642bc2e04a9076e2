/* As much of CUDA's driver API and of CUPTI as measuring one kernel needs, beyond what
 * record/counters/cupti_api.h has. tests/e2e/test_counters_cupti.py holds the layouts against the
 * toolkit's headers. */
#pragma once

#include "record/counters/cupti_api.h"

enum {
    CUDA_JIT_MOST_REGISTERS = 0,
    CUDA_JIT_ERROR_LOG = 5,
    CUDA_JIT_ERROR_LOG_BYTES = 6,
    CUDA_JIT_OPTIMIZATION = 7,
    CUDA_JIT_LINES = 13,
    CUDA_KERNEL_REGISTERS = 4,
    CUDA_KERNEL_MOST_LOCAL_BYTES = 8,
    CUDA_DEVICE_UNITS = 16,
    CUDA_DEVICE_MAJOR = 75,
    CUDA_MEMORY_HOST = 1,
    CUDA_MEMORY_DEVICE = 2,
    CUDA_MEMORY_ARRAY = 3,
    CUDA_ARRAY_LAYERED = 1,
    CUDA_ARRAY_WRITABLE = 2,
    CUDA_ADDRESS_WRAP = 0,
    CUDA_ADDRESS_CLAMP = 1,
    CUDA_ADDRESS_MIRROR = 2,
    CUDA_ADDRESS_BORDER = 3,
    CUDA_SAMPLER_RAW = 1,
    CUDA_SAMPLER_NORMALIZED = 2,
};

struct cuda_array_shape {
    size_t width, height, depth;
    int format;
    unsigned channels, flags;
};
struct cuda_copy_end {
    size_t x_bytes, y, z, level;
    int kind;
    void *host;
    uint64_t address;
    void *array, *reserved;
    size_t pitch_bytes, height;
};
struct cuda_copy {
    struct cuda_copy_end from, to;
    size_t width_bytes, height, depth;
};
struct cuda_resource {
    int kind; /* 0 for an array */
    void *array;
    char rest[128];
};
struct cuda_sampler {
    int addressing[3];
    int is_linear;
    unsigned flags;
    char rest[84];
};

/* Our name, CUDA's, and the parameters. */
#define CUDA_FUNCTIONS(X)                                                                          \
    X(initialize, cuInit, unsigned)                                                                \
    X(error_name, cuGetErrorName, int, const char **)                                              \
    X(count, cuDeviceGetCount, int *)                                                              \
    X(device, cuDeviceGet, int *, int)                                                             \
    X(uuid, cuDeviceGetUuid, void *, int)                                                          \
    X(attribute, cuDeviceGetAttribute, int *, int, int)                                            \
    X(context, cuDevicePrimaryCtxRetain, void **, int)                                             \
    X(use_context, cuCtxSetCurrent, void *)                                                        \
    X(wait, cuCtxSynchronize, void)                                                                \
    X(load, cuModuleLoadDataEx, void **, const void *, unsigned, int *, uintptr_t *)               \
    X(unload, cuModuleUnload, void *)                                                              \
    X(kernel, cuModuleGetFunction, void **, void *, const char *)                                  \
    X(kernel_attribute, cuFuncGetAttribute, int *, int, void *)                                    \
    X(set_kernel_attribute, cuFuncSetAttribute, void *, int, int)                                  \
    X(allocate, cuMemAlloc_v2, uint64_t *, size_t)                                                 \
    X(write, cuMemcpyHtoD_v2, uint64_t, const void *, size_t)                                      \
    X(read, cuMemcpyDtoH_v2, void *, uint64_t, size_t)                                             \
    X(copy, cuMemcpyDtoD_v2, uint64_t, uint64_t, size_t)                                           \
    X(array, cuArray3DCreate_v2, void **, const struct cuda_array_shape *)                         \
    X(copy_box, cuMemcpy3D_v2, const struct cuda_copy *)                                           \
    X(surface, cuSurfObjectCreate, uint64_t *, const struct cuda_resource *)                       \
    X(texture, cuTexObjectCreate, uint64_t *, const struct cuda_resource *,                        \
      const struct cuda_sampler *, const void *)                                                   \
    X(launch, cuLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,  \
      unsigned, void *, void **, void **)                                                          \
    X(event, cuEventCreate, void **, unsigned)                                                     \
    X(record, cuEventRecord, void *, void *)                                                       \
    X(elapsed_ms, cuEventElapsedTime, float *, void *, void *)

enum {
    CUPTI_FOR_RANGES = 0,
    CUPTI_RANGE_OF_KERNEL = 1,
    CUPTI_REPLAY_BY_CALLER = 3,
    CUPTI_RESOURCES = 3,
    CUPTI_MODULE_LOADED = 6,
    CUPTI_SET_PERIOD = 1,
    CUPTI_SET_REASONS = 2,
    CUPTI_SET_MODE = 5,
    CUPTI_SET_BUFFER = 8,
    CUPTI_MODE_SERIALIZED = 2,
    CUPTI_REASON_NAME_BYTES = 128,
};

/* What a callback learns of a module. */
struct cupti_resource {
    void *context;
    void *handle;
    const struct cupti_module *module;
};
struct cupti_module {
    uint32_t id;
    size_t size;
    const char *cubin;
};
typedef void cupti_callback(void *context, int domain, uint32_t event, const void *resource);

struct cupti_in_context {
    struct cupti_head head;
    void *context;
};
struct cupti_source_line {
    size_t size;
    const void *cubin;
    const char *function;
    size_t cubin_size;
    uint32_t line;
    uint64_t offset;
    char *file;
    char *folder;
};

/* The hardware's counters over one kernel. */
struct cupti_range_availability {
    struct cupti_head head;
    void *context;
    size_t size;
    void *image;
};
struct cupti_range_enable {
    struct cupti_head head;
    void *context;
    void *session;
};
struct cupti_range_image_size {
    struct cupti_head head;
    void *session;
    const char **names;
    size_t count;
    size_t most_ranges;
    uint32_t most_nodes;
    size_t size;
};
struct cupti_range_configure {
    struct cupti_head head;
    void *session;
    size_t config_size;
    const void *config;
    size_t image_size;
    void *image;
    int range;
    int replay;
    size_t most_ranges;
    uint16_t levels;
    uint16_t least_level;
    size_t pass;
    uint16_t level;
};
struct cupti_range_stop {
    struct cupti_head head;
    void *session;
    size_t pass;
    size_t level;
    uint8_t is_done;
};
struct cupti_range_decode {
    struct cupti_head head;
    void *session;
    size_t dropped;
};

/* Samples of the instruction that a warp is at, and why it waits. */
struct cupti_reason_count {
    struct cupti_head head;
    void *context;
    size_t *count;
};
struct cupti_reasons {
    struct cupti_head head;
    void *context;
    size_t count;
    uint32_t *ids;
    char **names;
};
struct cupti_setting {
    int kind;
    int status;
    uint64_t value[3];
};
struct cupti_settings {
    struct cupti_head head;
    void *context;
    size_t count;
    struct cupti_setting *settings;
};
struct cupti_reason_samples {
    uint32_t id;
    uint32_t count;
};
struct cupti_sampled_place {
    size_t size;
    uint64_t cubin;
    uint64_t offset;
    uint32_t function_index;
    uint32_t padding;
    char *function;
    size_t reason_count;
    struct cupti_reason_samples *reasons;
    uint32_t launch;
};
struct cupti_samples {
    size_t size;
    size_t room;
    uint64_t total;
    uint64_t dropped;
    size_t count;
    size_t remaining;
    uint64_t range;
    struct cupti_sampled_place *places;
    uint64_t foreign;
    uint8_t has_overflowed;
};
struct cupti_take_samples {
    struct cupti_head head;
    void *context;
    struct cupti_samples *samples;
};

/* Counts by instruction, for which CUPTI patches the machine code. */
struct cupti_counter_details {
    uint64_t id;
    const char *name;
    const char *description;
};
struct cupti_find_counter {
    struct cupti_head head;
    const char *chip;
    const char *name;
    struct cupti_counter_details details;
};
struct cupti_counter_choice {
    uint64_t id;
    uint8_t granularity;
};
struct cupti_choose_counters {
    struct cupti_head head;
    size_t count;
    struct cupti_counter_choice *choices;
    uint32_t device;
};
struct cupti_patch {
    struct cupti_head head;
    void *context;
    uint8_t is_lazy;
};
struct cupti_unpatch {
    struct cupti_head head;
    void *context;
    size_t dropped;
};
struct cupti_count_sizes {
    struct cupti_head head;
    void *context;
    size_t places;
    size_t values;
};
struct cupti_count {
    uint64_t id;
    uint64_t value;
};
struct cupti_counted_place {
    struct cupti_head head;
    uint32_t cubin;
    uint32_t function_index;
    const char *function;
    uint32_t offset;
    struct cupti_count *values;
};
struct cupti_take_counts {
    struct cupti_head head;
    void *context;
    size_t count;
    size_t values;
    struct cupti_counted_place *places;
};

/* As CUPTI_FUNCTIONS. */
#define CUPTI_KERNEL_FUNCTIONS(X)                                                                  \
    X(source_line, cuptiGetSassToSourceCorrelation, source_line)                                   \
    X(range_availability, cuptiProfilerGetCounterAvailability, range_availability)                 \
    X(range_enable, cuptiRangeProfilerEnable, range_enable)                                        \
    X(range_disable, cuptiRangeProfilerDisable, session)                                           \
    X(range_image_size, cuptiRangeProfilerGetCounterDataSize, range_image_size)                    \
    X(range_image_clear, cuptiRangeProfilerCounterDataImageInitialize, image_clear)                \
    X(range_configure, cuptiRangeProfilerSetConfig, range_configure)                               \
    X(range_start, cuptiRangeProfilerStart, session)                                               \
    X(range_stop, cuptiRangeProfilerStop, range_stop)                                              \
    X(range_decode, cuptiRangeProfilerDecodeData, range_decode)                                    \
    X(sampling_enable, cuptiPCSamplingEnable, in_context)                                          \
    X(sampling_disable, cuptiPCSamplingDisable, in_context)                                        \
    X(reason_count, cuptiPCSamplingGetNumStallReasons, reason_count)                               \
    X(reasons, cuptiPCSamplingGetStallReasons, reasons)                                            \
    X(sampling_configure, cuptiPCSamplingSetConfigurationAttribute, settings)                      \
    X(take_samples, cuptiPCSamplingGetData, take_samples)                                          \
    X(find_counter, cuptiSassMetricsGetProperties, find_counter)                                   \
    X(choose_counters, cuptiSassMetricsSetConfig, choose_counters)                                 \
    X(patch, cuptiSassMetricsEnable, patch)                                                        \
    X(unpatch, cuptiSassMetricsDisable, unpatch)                                                   \
    X(count_sizes, cuptiSassMetricsGetDataProperties, count_sizes)                                 \
    X(take_counts, cuptiSassMetricsFlushData, take_counts)

#define CUDA_POINTER(name, symbol, ...) int (*(name))(__VA_ARGS__);
extern struct cuda { CUDA_FUNCTIONS(CUDA_POINTER) } cuda;
#undef CUDA_POINTER

#define CUPTI_POINTER(name, symbol, block) int (*(name))(struct cupti_##block *);
extern struct cupti_kernel {
    CUPTI_KERNEL_FUNCTIONS(CUPTI_POINTER)
    int (*subscribe)(void **subscriber, cupti_callback *callback, void *context);
    int (*enable_callback)(uint32_t is_on, void *subscriber, int domain, uint32_t event);
} cupti_kernel;
#undef CUPTI_POINTER

/* The first fills in `cuda`, and the second `cupti` and `cupti_kernel`. */
bool nvidia_load_cuda(struct error *error);
bool nvidia_load_cupti(struct error *error);

/* True for a status of 0. `doing` is such as "run the kernel". */
bool cuda_check(int status, const char *doing, struct error *error);
