#include "inspect/model/rules.h"

#include "base/alloc.h"

#include <string.h>

/* The first row whose name starts an architecture's applies to it. */
static const struct {
    const char *start;
    int sector_bytes, banks, double_cost;
} families[] = {
    {"sm_60", 32, 32, 2},   {"sm_70", 32, 32, 2},   {"sm_80", 32, 32, 2},   {"sm_90", 32, 32, 2},
    {"sm_100", 32, 32, 2},  {"sm_107", 32, 32, 4},  {"sm_5", 32, 32, 32},   {"sm_6", 32, 32, 32},
    {"sm_7", 32, 32, 32},   {"sm_", 32, 32, 64},    {"gfx701", 64, 32, 2},  {"gfx906", 64, 32, 2},
    {"gfx908", 64, 32, 2},  {"gfx90a", 64, 32, 1},  {"gfx942", 128, 32, 1}, {"gfx950", 128, 64, 1},
    {"gfx125", 128, 64, 0}, {"gfx10", 128, 32, 16}, {"gfx1", 128, 32, 32},  {"gfx", 64, 32, 16},
    {"gen9", 64, 16, 4},    {"xe-hpc", 64, 16, 1},  {"", 64, 16, 0},
};

struct memory_rules rules_of_architecture(const struct architecture *architecture, int simd_width) {
    enum { USUAL_INTEL_WIDTH = 16 };
    size_t row = 0;
    while (strncmp(architecture->name, families[row].start, strlen(families[row].start)) != 0)
        row++;
    enum gpu_vendor vendor = architecture->vendor;
    return (struct memory_rules){
        .warp_width = simd_width > 0 && simd_width <= RULES_MOST_LANES ? simd_width
                      : architecture->default_simd                     ? architecture->default_simd
                                                                       : USUAL_INTEL_WIDTH,
        .sector_bytes = families[row].sector_bytes,
        .banks = families[row].banks,
        .bank_bytes = 4,
        .double_cost = families[row].double_cost,
        .splits_unaligned = vendor == GPU_NVIDIA,
        .merges_read_pairs = vendor == GPU_NVIDIA,
        .crosses_wide_reads = architecture->default_simd == 64,
        .serializes_writes = vendor == GPU_INTEL,
    };
}

/* Most requests are in order already. */
static void sort_addresses(uint64_t *addresses, int count) {
    for (int i = 1; i < count; i++) {
        uint64_t address = addresses[i];
        int at = i;
        for (; at > 0 && addresses[at - 1] > address; at--)
            addresses[at] = addresses[at - 1];
        addresses[at] = address;
    }
}

/* The units of memory that sorted accesses touch. */
static int count_units(const uint64_t *addresses, int count, int bytes, int unit_bytes) {
    uint64_t units = 0, next = 0;
    for (int i = 0; i < count; i++) {
        uint64_t first = addresses[i] / unit_bytes,
                 end = (addresses[i] + bytes - 1) / unit_bytes + 1;
        units += end - (first > next ? first : next);
        next = end;
    }
    return (int)units;
}

struct request_cost rules_sectors(const struct memory_rules *rules,
                                  const struct lane_access *accesses, int count, int bytes) {
    uint64_t addresses[RULES_MOST_LANES];
    for (int i = 0; i < count; i++)
        addresses[i] = accesses[i].address;
    sort_addresses(addresses, count);
    int sector_bytes = rules->sector_bytes, used_bytes = count_units(addresses, count, bytes, 1);
    return (struct request_cost){count_units(addresses, count, bytes, sector_bytes),
                                 (used_bytes + sector_bytes - 1) / sector_bytes};
}

static bool shares_in_pairs(const struct lane_access *accesses, int count, int distance) {
    for (int i = 0; i < count; i++)
        for (int j = i + 1; j < count && j <= i + distance; j++)
            if ((accesses[i].lane ^ distance) == accesses[j].lane &&
                accesses[i].address != accesses[j].address)
                return false;
    return true;
}

/* The most words that sorted accesses need from one bank. */
static int busiest_bank(const struct memory_rules *rules, const uint64_t *addresses, int count,
                        int bytes, bool shares_words) {
    int loads[RULES_MOST_BANKS] = {0}, most = 0;
    uint64_t next = 0;
    for (int i = 0; i < count; i++) {
        uint64_t word = addresses[i] / rules->bank_bytes;
        uint64_t end = (addresses[i] + bytes - 1) / rules->bank_bytes + 1;
        for (word = shares_words && next > word ? next : word; word < end; word++) {
            int load = ++loads[word % rules->banks];
            most = load > most ? load : most;
        }
        next = end;
    }
    return most;
}

/* With 32 banks, lanes 0-3 go with 20-23, and 4-7 with 16-19. With 64, lanes 0-3 go with 12-15 and
 * 20-27, and the rest of the first 32 go together. */
static int crossed_phase(const struct memory_rules *rules, int lane) {
    return rules->banks == 32 ? (lane & 4 ? lane ^ 16 : lane) / 8
                              : lane / 32 * 2 + __builtin_parity((unsigned)lane >> 2 & 7);
}

static int phase_of(const struct memory_rules *rules, int lane, int phase_lanes, bool is_crossed) {
    return is_crossed ? crossed_phase(rules, lane) : lane / phase_lanes;
}

/* The banks serve as many lanes at once as their width allows. Each such phase takes a pass, and
 * more if its lanes need different words of one bank. */
struct request_cost rules_passes(const struct memory_rules *rules,
                                 const struct lane_access *accesses, int count, int bytes,
                                 enum request_kind kind) {
    int words = 1;
    while (words * rules->bank_bytes < bytes && words < rules->banks)
        words *= 2;
    int phase_lanes = rules->banks / words > 0 ? rules->banks / words : 1;
    uint64_t plain_phases = 0;
    bool is_crossed = rules->crosses_wide_reads && kind == REQUEST_READ && bytes == 16;
    for (int i = 0; i < count; i++)
        plain_phases |= UINT64_C(1)
                        << phase_of(rules, accesses[i].lane, phase_lanes, is_crossed) % 64;
    if (rules->merges_read_pairs && words > 1 && kind == REQUEST_READ &&
        (shares_in_pairs(accesses, count, 1) || shares_in_pairs(accesses, count, 2)))
        phase_lanes *= 2;
    bool shares_words =
        kind == REQUEST_READ || (kind == REQUEST_WRITE && !rules->serializes_writes);
    struct request_cost cost = {0};
    for (int phase = 0; phase * phase_lanes < rules->warp_width; phase++) {
        uint64_t addresses[RULES_MOST_LANES];
        int taken = 0;
        for (int i = 0; i < count; i++)
            if (phase_of(rules, accesses[i].lane, phase_lanes, is_crossed) == phase)
                addresses[taken++] = accesses[i].address;
        sort_addresses(addresses, taken);
        cost.actual += busiest_bank(rules, addresses, taken, bytes, shares_words);
    }
    /* As NVIDIA counts it: to miss the saving for pairs is no conflict. */
    int plain_passes = __builtin_popcountll(plain_phases);
    cost.ideal = cost.actual < plain_passes ? cost.actual : plain_passes;
    return cost;
}
