#include "analysis/tally/kernels.h"

#include "analysis/amount.h"
#include "analysis/records.h"
#include "analysis/tally/distribution.h"
#include "analysis/tally/first_launch.h"
#include "base/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REMEMBERED_SHAPE_IDS = 1 << 16, RECENT_GROUPS = 64 };

/* Some launches that were timed in one way. */
struct timed_launches {
    struct distribution durations;
    int64_t wait_count, wait_ns;
    int64_t first_count, first_total_ns; /* those that were a process's first */
};

/* A kernel's launches on a device: all of them, or those of one shape. */
struct launch_group {
    int64_t name_id, device_id, code_id, shape_id;
    size_t kernel; /* the index of the group with all shapes, which may be this one */
    int64_t count, skipped_count, kernel_clock_count, critical_ns;
    int64_t shape_count; /* only where it has all shapes */
    /* As in struct kernel_statistics. Until choose_methods, `timed` has a shape's launches with
     * events and `set_aside` the others, and a group with all shapes has none. */
    int64_t timed_by;
    struct timed_launches timed, set_aside;
};

struct first {
    struct first_launch launch;
    size_t group;
    bool is_by_kernel_clock;
};

struct skipped {
    int64_t queue_id, count;
    size_t group;
};

struct recent_group {
    int64_t name_id, device_id, shape_id;
    size_t index; /* 0 if unused, since a kernel's group comes before those of its shapes */
};

struct kernel_tally {
    const struct analysis *analysis;
    int64_t *shared_room;
    ARRAY(struct launch_group) groups;
    int64_t shape_count;
    /* To indexes of `groups`. Equal shapes can have different ids, so `by_shape` goes by what they
     * hold; `by_shape_id` spares reading that. */
    struct map by_kernel, by_shape, by_shape_id;
    struct recent_group recent[RECENT_GROUPS]; /* by the low bits of the shape's id */
    struct map skipped;                        /* by queue and group */
    struct map firsts;                         /* by process and kernel; only in a sampled trace */
};

struct kernel_tally *kernel_tally_start(const struct analysis *analysis, int64_t *shared_room) {
    struct kernel_tally *tally = alloc_zeroed(1, sizeof *tally);
    tally->analysis = analysis;
    tally->shared_room = shared_room;
    tally->by_kernel = tally->by_shape = tally->by_shape_id = MAP_OF(size_t);
    tally->skipped = MAP_OF(struct skipped);
    tally->firsts = MAP_OF(struct first);
    return tally;
}

static size_t find_kernel(struct kernel_tally *tally, int64_t name_id, int64_t device_id,
                          int64_t code_id) {
    const int64_t key[] = {name_id, device_id, code_id};
    bool added;
    size_t *index = map_insert(&tally->by_kernel, map_hash(key, sizeof key, 0), &added);
    if (added) {
        *index = tally->groups.count;
        *ARRAY_PUSH(tally->groups) = (struct launch_group){
            .name_id = name_id, .device_id = device_id, .code_id = code_id, .kernel = *index};
    }
    return *index;
}

static size_t find_shape(struct kernel_tally *tally, size_t kernel, const struct shape *shape) {
    const int64_t sizes[] = {shape->global[0],       shape->global[1], shape->global[2],
                             shape->local[0],        shape->local[1],  shape->local[2],
                             shape->local_mem_bytes, shape->registers, shape->argument_local_bytes};
    uint64_t key = map_hash(sizes, sizeof sizes, map_hash(&kernel, sizeof kernel, 0));
    struct launch_group *all = &tally->groups.items[kernel];
    bool is_full = all->shape_count >= MAX_SHAPES_PER_KERNEL ||
                   (tally->shape_count >= MAX_SHAPES && all->shape_count > 0);
    bool is_other = is_full && !map_find(&tally->by_shape, key), added;
    size_t *index = map_insert(&tally->by_shape, is_other ? kernel : key, &added);
    if (added) {
        struct launch_group group = {.name_id = all->name_id,
                                     .device_id = all->device_id,
                                     .code_id = all->code_id,
                                     .shape_id = is_other ? 0 : shape->id,
                                     .kernel = kernel};
        all->shape_count++;
        tally->shape_count++;
        *index = tally->groups.count;
        *ARRAY_PUSH(tally->groups) = group;
    }
    return *index;
}

static void add_launch(struct kernel_tally *tally, struct launch_group *group,
                       const struct command_row *launch) {
    group->count++;
    group->skipped_count += launch->timing == TIMING_SKIPPED;
    if (launch->timing != TIMING_OK)
        return;
    bool is_by_kernel_clock = launch->timed_by == TIMED_BY_KERNEL_CLOCK;
    struct timed_launches *timed = is_by_kernel_clock ? &group->set_aside : &group->timed;
    group->kernel_clock_count += is_by_kernel_clock;
    distribution_add(&timed->durations, launch->duration_ns, 1, launch->id, tally->shared_room);
    if (launch->queued_ns != UNKNOWN) {
        timed->wait_count++;
        amount_add(&timed->wait_ns, launch->start_ns - launch->queued_ns);
    }
}

static void offer_first(struct kernel_tally *tally, const struct command_row *launch,
                        size_t group) {
    const int64_t key[] = {catalog_queue(tally->analysis->catalog, launch->queue_id)->process_id,
                           (int64_t)tally->groups.items[group].kernel};
    struct first *first = map_insert(&tally->firsts, map_hash(key, sizeof key, 0), NULL);
    if (first_launch_offer(&first->launch, launch))
        *first = (struct first){first->launch, group, launch->timed_by == TIMED_BY_KERNEL_CLOCK};
}

/* The index of the launch's shape in `groups`. NULL if the trace cannot be read. */
static const size_t *find_group(struct kernel_tally *tally, const struct command_row *launch,
                                int64_t device_id, struct error *error) {
    struct recent_group *recent = &tally->recent[(uint64_t)launch->shape_id % RECENT_GROUPS];
    if (recent->index && recent->shape_id == launch->shape_id &&
        recent->name_id == launch->name_id && recent->device_id == device_id)
        return &recent->index;
    const int64_t ids[] = {launch->name_id, device_id, launch->shape_id};
    uint64_t key = map_hash(ids, sizeof ids, 0);
    size_t *index = map_find(&tally->by_shape_id, key);
    if (!index) {
        const struct shape *shape = shapes_find(tally->analysis->shapes, launch->shape_id, error);
        if (!shape)
            return NULL;
        if (tally->by_shape_id.count >= MAX_REMEMBERED_SHAPE_IDS)
            map_free(&tally->by_shape_id);
        index = map_insert(&tally->by_shape_id, key, NULL);
        int64_t code_id = catalog_code(tally->analysis->catalog, shape->code_id)->id;
        *index = find_shape(tally, find_kernel(tally, launch->name_id, device_id, code_id), shape);
    }
    *recent = (struct recent_group){launch->name_id, device_id, launch->shape_id, *index};
    return index;
}

bool kernel_tally_has_launches(const struct kernel_tally *tally) {
    return tally->groups.count > 0;
}

void kernel_tally_add_critical(void *kernel_tally, const struct command_row *launch,
                               int64_t time_ns) {
    struct kernel_tally *tally = kernel_tally;
    int64_t device_id = catalog_queue(tally->analysis->catalog, launch->queue_id)->device_id;
    const size_t *index = find_group(tally, launch, device_id, &(struct error){0});
    if (!index)
        return;
    struct launch_group *group = &tally->groups.items[*index];
    amount_add(&group->critical_ns, time_ns);
    amount_add(&tally->groups.items[group->kernel].critical_ns, time_ns);
}

bool kernel_tally_add(struct kernel_tally *tally, const struct command_row *launch,
                      int64_t device_id, struct error *error) {
    const size_t *index = find_group(tally, launch, device_id, error);
    if (!index)
        return false;
    struct launch_group *group = &tally->groups.items[*index];
    if (launch->timing == TIMING_OK && analysis_skips_launches(tally->analysis))
        offer_first(tally, launch, *index);
    add_launch(tally, group, launch);
    if (launch->timing == TIMING_SKIPPED) {
        const int64_t where[] = {launch->queue_id, (int64_t)*index};
        struct skipped *skipped =
            map_insert(&tally->skipped, map_hash(where, sizeof where, 0), NULL);
        *skipped = (struct skipped){launch->queue_id, skipped->count + 1, *index};
    }
    return true;
}

static void count_firsts(struct kernel_tally *tally) {
    size_t cursor = 0;
    for (const struct first *first; (first = map_next(&tally->firsts, &cursor, NULL));) {
        struct launch_group *group = &tally->groups.items[first->group];
        struct timed_launches *timed =
            first->is_by_kernel_clock ? &group->set_aside : &group->timed;
        timed->first_count++;
        amount_add(&timed->first_total_ns, first->launch.duration_ns);
    }
    map_free(&tally->firsts);
}

static void add_launches(struct timed_launches *into, const struct timed_launches *from) {
    distribution_merge(&into->durations, &from->durations);
    into->wait_count += from->wait_count;
    amount_add(&into->wait_ns, from->wait_ns);
    into->first_count += from->first_count;
    amount_add(&into->first_total_ns, from->first_total_ns);
}

/* The kernel's clock is the truer one, so it speaks for a shape once it has a fair part of it. */
static void choose_methods(struct kernel_tally *tally) {
    enum { LEAST_SHARE_DIVISOR = 10 };
    for (size_t i = 0; i < tally->groups.count; i++) {
        struct launch_group *group = &tally->groups.items[i];
        struct launch_group *all = &tally->groups.items[group->kernel];
        if (group == all)
            continue;
        if (group->kernel_clock_count > 0 &&
            group->kernel_clock_count * LEAST_SHARE_DIVISOR >=
                group->kernel_clock_count + group->timed.durations.count) {
            struct timed_launches by_event = group->timed;
            group->timed = group->set_aside;
            group->set_aside = by_event;
            group->timed_by = TIMED_BY_KERNEL_CLOCK;
        }
        if (group->timed.durations.count > 0 && all->timed_by != group->timed_by)
            all->timed_by = all->timed.durations.count > 0 ? TIMED_BY_MIXED : group->timed_by;
        all->count += group->count;
        all->skipped_count += group->skipped_count;
        all->kernel_clock_count += group->kernel_clock_count;
        add_launches(&all->timed, &group->timed);
        add_launches(&all->set_aside, &group->set_aside);
    }
}

static double later_mean_ns(const struct launch_group *group) {
    const struct timed_launches *timed = &group->timed;
    return mean_of_later_ns(timed->durations.count, timed->durations.total_ns, timed->first_count,
                            timed->first_total_ns);
}

/* UNKNOWN if no launch of the kernel was timed. */
static int64_t estimate_ns(const struct kernel_tally *tally, size_t index, int64_t count) {
    const struct launch_group *group = &tally->groups.items[index];
    const struct launch_group *all = &tally->groups.items[group->kernel];
    if (count == 0 || all->timed.durations.count == 0)
        return UNKNOWN;
    double mean_ns = later_mean_ns(group);
    if (isnan(mean_ns))
        mean_ns = later_mean_ns(all);
    if (isnan(mean_ns))
        mean_ns = (double)all->timed.durations.total_ns / (double)all->timed.durations.count;
    return amount_round(mean_ns * (double)count);
}

void kernel_tally_estimate(struct kernel_tally *tally, skipped_time_visitor *visit, void *context) {
    count_firsts(tally);
    choose_methods(tally);
    size_t cursor = 0;
    for (const struct skipped *skipped; (skipped = map_next(&tally->skipped, &cursor, NULL));)
        visit(context, skipped->queue_id, estimate_ns(tally, skipped->group, skipped->count));
}

/* A group's record, behind what it is sorted by. */
struct ranked {
    int64_t variant_total_ns, name_id, variant_id, kernel_rank, shape_rank, is_shape;
    struct kernel_statistics record;
};

static struct kernel_statistics summarize(const struct kernel_tally *tally,
                                          struct launch_group *group,
                                          struct statistics *statistics) {
    /* Other programs interrupt the kernels of a CPU. */
    enum { TRIMMED_PERCENT = 1, TRIMMED_ON_CPU_PERCENT = 10 };
    const char *type = catalog_device(tally->analysis->catalog, group->device_id)->type;
    struct kernel_statistics record = {
        .name_id = group->name_id,
        .device_id = group->device_id,
        .code_id = group->code_id,
        .shape_id = group->shape_id,
        .shape_count = amount_max(group->shape_count, 1),
        .count = group->count,
        .skipped_count = group->skipped_count,
        .total_ns = UNKNOWN,
        .mean_wait_ns = amount_mean(group->timed.wait_ns, group->timed.wait_count),
        .longest_command_id = group->timed.durations.longest_id,
        .critical_ns = group->critical_ns,
        .timed_by = group->timed_by,
        .kernel_clock_count = group->kernel_clock_count,
        .set_aside = distribution_summarize(&group->set_aside.durations, NULL),
    };
    if (group->shape_count == 0)
        record.kept = distribution_keep(
            &group->timed.durations,
            strcmp(type, "cpu") == 0 ? TRIMMED_ON_CPU_PERCENT : TRIMMED_PERCENT, statistics);
    record.timed = distribution_summarize(&group->timed.durations, record.histogram);
    return record;
}

static int64_t *variant_total_ns(struct map *totals, const struct ranked *ranked) {
    const int64_t key[] = {ranked->name_id, ranked->variant_id};
    return map_insert(totals, map_hash(key, sizeof key, 0), NULL);
}

/* A kernel's group comes before those of its shapes, so each shape can add itself to it. */
static void add_totals(const struct kernel_tally *tally, struct ranked *ranked) {
    struct map variant_totals = MAP_OF(int64_t);
    for (size_t i = 0; i < tally->groups.count; i++) {
        struct ranked *shape = &ranked[i], *all = &ranked[tally->groups.items[i].kernel];
        if (shape == all)
            continue;
        int64_t *total_ns = &shape->record.total_ns;
        amount_add(total_ns, shape->record.timed.total_ns);
        amount_add(total_ns, shape->record.set_aside.total_ns);
        amount_add(total_ns, estimate_ns(tally, i, shape->record.skipped_count));
        amount_add(&all->record.total_ns, *total_ns);
        amount_add(variant_total_ns(&variant_totals, shape), *total_ns);
        shape->is_shape = true;
        shape->shape_rank = -amount_max(*total_ns, 0);
        if (!all->record.shape_id ||
            (shape->record.shape_id && shape->shape_rank < all->shape_rank)) {
            all->record.shape_id = shape->record.shape_id;
            all->shape_rank = shape->shape_rank;
        }
    }
    for (size_t i = 0; i < tally->groups.count; i++) {
        const struct ranked *all = &ranked[tally->groups.items[i].kernel];
        ranked[i].variant_total_ns = *variant_total_ns(&variant_totals, all);
        ranked[i].kernel_rank = -amount_max(all->record.total_ns, 0);
    }
    map_free(&variant_totals);
}

void kernel_tally_finish(struct kernel_tally *tally, struct statistics *statistics) {
    size_t count = tally->groups.count;
    struct ranked *ranked = alloc_zeroed(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++) {
        struct launch_group *group = &tally->groups.items[i];
        ranked[i] = (struct ranked){
            .name_id = group->name_id,
            .variant_id = catalog_code(tally->analysis->catalog, group->code_id)->variant_id,
            .record = summarize(tally, group, statistics)};
    }
    add_totals(tally, ranked);
    records_sort(ranked, count, sizeof *ranked, (struct record_order){0, true});
    for (size_t i = 0; i < count; i++) {
        if (ranked[i].is_shape)
            *ARRAY_PUSH(statistics->kernel_shapes) = ranked[i].record;
        else
            *ARRAY_PUSH(statistics->kernels) = ranked[i].record;
        distribution_free(&tally->groups.items[i].timed.durations);
        distribution_free(&tally->groups.items[i].set_aside.durations);
    }
    free(ranked);
    free(tally->groups.items);
    map_free(&tally->by_kernel);
    map_free(&tally->by_shape);
    map_free(&tally->by_shape_id);
    map_free(&tally->skipped);
    free(tally);
}
