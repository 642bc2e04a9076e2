#include "inspect/measured/counters.h"

#include <math.h>

/* NVIDIA says "shared" for OpenCL's local memory, and "local" for its private memory. */
const char *const count_names[COUNT_KINDS] = {
    [COUNT_EXECUTED] = "smsp__sass_inst_executed",
    [COUNT_LANES] = "smsp__sass_thread_inst_executed_pred_on",
    [COUNT_GLOBAL] = "smsp__sass_inst_executed_op_global",
    [COUNT_GLOBAL_LOADS] = "smsp__sass_inst_executed_op_global_ld",
    [COUNT_SECTORS] = "smsp__sass_sectors_mem_global",
    [COUNT_IDEAL_SECTORS] = "smsp__sass_sectors_mem_global_ideal",
    [COUNT_CACHE_LINES] = "smsp__sass_l1tex_tags_mem_global",
    [COUNT_LOCAL] = "smsp__sass_inst_executed_op_shared",
    [COUNT_PASSES] = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared",
    [COUNT_IDEAL_PASSES] = "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal",
    [COUNT_PRIVATE] = "smsp__sass_inst_executed_op_local",
    [COUNT_PRIVATE_SECTORS] = "smsp__sass_sectors_mem_local",
    [COUNT_IMAGE] = "smsp__sass_inst_executed_op_texture",
};

enum unit { PERCENT, SECTORS, BYTES };

#define OF_PEAK ".avg.pct_of_peak_sustained_elapsed"

/* NVIDIA's own ratio takes the hits and the total from different passes. The first pass has a few
 * thousand sectors that are not the kernel's, which moves a short kernel's rate by 10 points. */
#define L2_HITS "lts__t_sectors_lookup_hit.sum"
#define L2_MISSES "lts__t_sectors_lookup_miss.sum"

static const struct {
    enum kernel_figure figure;
    enum unit unit;
    const char *spellings[2]; /* chips differ */
} kernel_counters[] = {
    {KERNEL_ACHIEVED_OCCUPANCY, PERCENT, {"sm__warps_active.avg.pct_of_peak_sustained_active"}},
    {KERNEL_L1_BYTES, SECTORS, {"l1tex__t_sectors.sum"}},
    {KERNEL_L1_HIT_RATE, PERCENT, {"l1tex__t_sector_hit_rate.pct"}},
    {KERNEL_L2_BYTES, SECTORS, {"lts__t_sectors_srcunit_tex.sum"}},
    {KERNEL_DRAM_READ_BYTES, BYTES, {"dram__bytes_read.sum", "dram__bytes_op_read.sum"}},
    {KERNEL_DRAM_WRITE_BYTES, BYTES, {"dram__bytes_write.sum", "dram__bytes_op_write.sum"}},
    {KERNEL_ISSUE_BUSY, PERCENT, {"smsp__issue_active" OF_PEAK}},
    {KERNEL_SINGLE_BUSY, PERCENT, {"sm__pipe_fma_cycles_active" OF_PEAK}},
    {KERNEL_DOUBLE_BUSY, PERCENT, {"sm__pipe_fp64_cycles_active" OF_PEAK}},
    {KERNEL_L1_BUSY, PERCENT, {"l1tex__throughput" OF_PEAK}},
    {KERNEL_L2_BUSY, PERCENT, {"lts__throughput" OF_PEAK}},
    {KERNEL_DRAM_BUSY, PERCENT, {"gpu__dram_throughput" OF_PEAK}},
};

json_t *counters_instruction_names(void) {
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_KINDS; i++)
        json_array_append_new(names, json_string(count_names[i]));
    return names;
}

json_t *counters_kernel_names(void) {
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(kernel_counters); i++)
        json_array_append_new(names, json_pack("[s s*]", kernel_counters[i].spellings[0],
                                               kernel_counters[i].spellings[1]));
    json_array_append_new(names, json_pack("[s]", L2_HITS));
    json_array_append_new(names, json_pack("[s]", L2_MISSES));
    return names;
}

/* The two sides of a ratio may come from different runs, so it can be a little over 100%. */
void counters_take(struct inspection *inspection, const json_t *answer) {
    enum { SECTOR_BYTES = 32 };
    for (size_t i = 0; i < COUNT_OF(kernel_counters); i++) {
        double value = json_real_at(answer, kernel_counters[i].spellings[0]);
        enum unit unit = kernel_counters[i].unit;
        if (value >= 0)
            inspection->figures[kernel_counters[i].figure] = unit == PERCENT ? fmin(value / 100, 1)
                                                             : unit == SECTORS
                                                                 ? value * SECTOR_BYTES
                                                                 : value;
    }
    double hits = json_real_at(answer, L2_HITS), misses = json_real_at(answer, L2_MISSES);
    if (hits >= 0 && misses >= 0 && hits + misses > 0)
        inspection->figures[KERNEL_L2_HIT_RATE] = hits / (hits + misses);
}
