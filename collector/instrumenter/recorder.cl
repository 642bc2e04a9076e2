/* Goes before an instrumented program. inspect/model/log.def describes the log, and
 * inspect/model/sample.h the choice of groups and a record. */

/* Every instrumented function gains these. `log` is null in a group that does not count. `who` is
 * is_sampled << 24 | stratum << 16 | lane. */
#define __CLPROF_PARAMETERS __global uint *__clprof_log, uint __clprof_who, uint __clprof_context
#define __CLPROF_STATE __clprof_log, __clprof_who

/* A kernel may expect a warp to run in step, with fences in place of barriers. On NVIDIA the lanes
 * of instrumented code drift apart, unless they wait for each other there. */
#ifdef __CLPROF_SYNCS_WARPS
static void __clprof_fence(cl_mem_fence_flags flags) {
    mem_fence(flags);
    if (flags == CLK_LOCAL_MEM_FENCE)
        asm volatile("bar.warp.sync 0xffffffff;" ::: "memory");
}
#undef mem_fence
#define mem_fence __clprof_fence
#endif

static uint __clprof_mix(uint a, uint b) {
    uint hash = (a ^ a >> 15) * 0x85ebca6bu + b * 0x9e3779b1u + 1;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35u;
    return hash ^ hash >> 16;
}

/* Some simulators number their buffers in the top 16 bits. */
static uint __clprof_high(size_t address) {
    uint high = (uint)(address >> 16 >> 16);
    return (high ^ high >> 16 << 4) & 0xffff;
}

static __global uint *__clprof_counter(__global uint *log, uint who, uint site) {
    return log + __CLPROF_LOG_HEADER_WORDS + log[__CLPROF_LOG_SITES] * (1 + (who >> 16 & 255)) +
           site;
}

/* One call for each site keeps the code small, and so the compiler quick. */
__CLPROF_OUT_OF_LINE static void __clprof_visit(__global uint *log, uint who, uint site,
                                                uint context, size_t value, uint is_global) {
    if (!log)
        return;
    atomic_inc(__clprof_counter(log, who, site));
    if (!(who >> 24))
        return;
    uint stratum = who >> 16 & 255, lane = who & 0xffff, flags = 0;
    uint warp = lane / log[__CLPROF_LOG_WARP_WIDTH];
    if ((__clprof_mix(context + site, stratum << 16 | warp) & 0xffff) <
        log[__CLPROF_LOG_HEADER_WORDS + site])
        flags = __CLPROF_LOG_FOR_REQUEST;
    if (is_global && (__clprof_mix((uint)(value / __CLPROF_LOG_BLOCK_BYTES), stratum) & 0xffff) <
                         log[__CLPROF_LOG_ADDRESS_THRESHOLD])
        flags |= __CLPROF_LOG_FOR_ADDRESS;
    if (!flags || log[__CLPROF_LOG_RECORDS] >> 31)
        return;
    uint index = atomic_inc(log + __CLPROF_LOG_RECORDS);
    if (index >= log[__CLPROF_LOG_CAPACITY])
        return;
    log += __CLPROF_LOG_HEADER_WORDS + log[__CLPROF_LOG_SITES] * (1 + log[__CLPROF_LOG_STRATA]) +
           4 * index;
    log[0] = site << 10 | stratum << 2 | flags;
    log[1] = context;
    log[2] = (uint)value;
    log[3] = lane << 16 | __clprof_high(value);
}

__CLPROF_OUT_OF_LINE static uint __clprof_choose(__global uint *log, size_t group, size_t groups,
                                                 uint item, uint group_size) {
    uint warp_width = log[__CLPROF_LOG_WARP_WIDTH], strata = log[__CLPROF_LOG_STRATA];
    uint cluster_groups = group_size < warp_width ? warp_width / group_size : 1;
    size_t cluster = group / cluster_groups;
    size_t clusters = (groups + cluster_groups - 1) / cluster_groups;
    size_t stratum_clusters = (clusters + strata - 1) / strata;
    uint stratum = (uint)(cluster / stratum_clusters);
    size_t first = stratum * stratum_clusters;
    size_t count = clusters - first < stratum_clusters ? clusters - first : stratum_clusters;
    uint is_sampled = cluster == first + __clprof_mix(stratum, strata) % count;
    uint lane = (uint)(group % cluster_groups) * group_size + item;
    return is_sampled << 24 | stratum << 16 | (lane & 0xffff);
}

#define __CLPROF_LINEAR(id, size) (id(0) + size(0) * (id(1) + size(1) * id(2)))
#define __CLPROF_IS_FIRST                                                                          \
    (__CLPROF_LINEAR(get_group_id, get_num_groups) + __CLPROF_LINEAR(get_local_id, get_local_size) == 0)

/* The kernel starts with these three, the second once for each pointer among its parameters. */
#define __CLPROF_DESCRIBE                                                                          \
    if (__CLPROF_IS_FIRST) {                                                                       \
        __clprof_log[__CLPROF_LOG_LOCAL_SIZE] = get_local_size(0);                                 \
        __clprof_log[__CLPROF_LOG_LOCAL_SIZE + 1] = get_local_size(1);                             \
        __clprof_log[__CLPROF_LOG_LOCAL_SIZE + 2] = get_local_size(2);                             \
        __clprof_log[__CLPROF_LOG_GROUP_COUNT] = get_num_groups(0);                                \
        __clprof_log[__CLPROF_LOG_GROUP_COUNT + 1] = get_num_groups(1);                            \
        __clprof_log[__CLPROF_LOG_GROUP_COUNT + 2] = get_num_groups(2);
#define __CLPROF_POINTER(index, pointer)                                                           \
    __clprof_log[__CLPROF_LOG_POINTERS + 2 * index] = (uint)(size_t)pointer;                       \
    __clprof_log[__CLPROF_LOG_POINTERS + 2 * index + 1] = __clprof_high((size_t)pointer);
#define __CLPROF_ENTER                                                                             \
    }                                                                                              \
    __clprof_who = __clprof_choose(__clprof_log, __CLPROF_LINEAR(get_group_id, get_num_groups),    \
                                   get_num_groups(0) * get_num_groups(1) * get_num_groups(2),      \
                                   __CLPROF_LINEAR(get_local_id, get_local_size),                  \
                                   get_local_size(0) * get_local_size(1) * get_local_size(2));     \
    if (!(__clprof_who >> 24) && !__clprof_log[__CLPROF_LOG_COUNTS_ALL])                           \
        __clprof_log = 0;

#define __CLPROF_REGION(site, context) __clprof_visit(__CLPROF_STATE, site, context, 0, 0)

static long __clprof_outcome(__global uint *log, uint who, uint site, uint context, long outcome) {
    __clprof_visit(log, who, site, context, (uint)outcome, 0);
    return outcome;
}

#define __CLPROF_BRANCH(site, context, condition)                                                  \
    ((int)__clprof_outcome(__CLPROF_STATE, site, context, !!condition))
#define __CLPROF_SWITCH(site, context, value)                                                      \
    ((__typeof__(value + 0))__clprof_outcome(__CLPROF_STATE, site, context, value))

/* A copy by the whole group counts its elements once. */
static size_t __clprof_copy(__global uint *log, uint who, uint site, size_t item, size_t count) {
    if (log && item == 0)
        atomic_add(__clprof_counter(log, who, site), (uint)count);
    return count;
}

#define __CLPROF_COPY(site, context, count)                                                        \
    __clprof_copy(__CLPROF_STATE, site, __CLPROF_LINEAR(get_local_id, get_local_size), count)

#define __CLPROF_SPACE(name, space, is_global)                                                     \
    static space char *name(__global uint *log, uint who, uint site, uint context,                 \
                            space char *pointer) {                                                 \
        __clprof_visit(log, who, site, context, (size_t)pointer, is_global);                       \
        return pointer;                                                                            \
    }
__CLPROF_SPACE(__clprof_global, __global, 1)
__CLPROF_SPACE(__clprof_local, __local, 0)
__CLPROF_SPACE(__clprof_constant, __constant, 0)

/* A generic access has two sites: a global one and then a local one. */
static char *__clprof_generic(__global uint *log, uint who, uint site, uint context,
                              char *pointer) {
#if __OPENCL_C_VERSION__ == 200 || defined __opencl_c_generic_address_space
    if (log && to_global(pointer) && to_private(pointer))
        log[__CLPROF_LOG_MIXES_SPACES] = 1;
    if (to_global(pointer))
        __clprof_visit(log, who, site, context, (size_t)to_global(pointer), 1);
    else if (to_local(pointer))
        __clprof_visit(log, who, site + 1, context, (size_t)to_local(pointer), 0);
#endif
    return pointer;
}

/* These give their last argument back: a pointer, or an object that can still be assigned to. */
#define __CLPROF_THROUGH(function, space, site, context, pointer)                                  \
    ((__typeof__(pointer + 0))function(__CLPROF_STATE, site, context, (space char *)pointer))
#define __CLPROF_AT(function, space, site, context, object)                                        \
    (*(__typeof__(&object))function(__CLPROF_STATE, site, context, (space char *)&object))
