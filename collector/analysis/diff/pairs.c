#include "analysis/diff/pairs.h"

#include "analysis/amount.h"
#include "base/map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct diff_item *find_item(const struct analysis *analysis, struct diff_items *items,
                                   struct map *indexes, const char *name, int64_t device_id) {
    bool added;
    size_t *index = map_insert(indexes, map_hash(name, strlen(name), (uint64_t)device_id), &added);
    if (added) {
        *index = items->all.count;
        *ARRAY_PUSH(items->all) = (struct diff_item){
            .name = name,
            .device = device_id ? catalog_device(analysis->catalog, device_id)->label : "",
            .device_id = device_id,
            .total_ns = UNKNOWN,
            .bytes = UNKNOWN,
            .total = {NAN, 0}};
    }
    return &items->all.items[*index];
}

void diff_items_of_kernels(const struct analysis *analysis, struct diff_items *items) {
    struct map indexes = MAP_OF(size_t);
    for (size_t i = 0; i < analysis->statistics.kernel_shapes.count; i++) {
        const struct kernel_statistics *shape = &analysis->statistics.kernel_shapes.items[i];
        struct diff_item *item =
            find_item(analysis, items, &indexes, catalog_name(analysis->catalog, shape->name_id),
                      shape->device_id);
        amount_add(&item->count, shape->count);
        amount_add(&item->total_ns, shape->total_ns);
        item->is_estimate |= shape->skipped_count > 0 && shape->total_ns != UNKNOWN;
        *ARRAY_PUSH(item->shapes) = shape;
    }
    map_free(&indexes);
}

void diff_items_of_transfers(const struct analysis *analysis, struct diff_items *items) {
    struct map indexes = MAP_OF(size_t);
    for (size_t i = 0; i < analysis->statistics.transfers.count; i++) {
        const struct transfer_statistics *alike = &analysis->statistics.transfers.items[i];
        const char *name = direction_name((enum direction)alike->direction);
        struct diff_item *item = find_item(analysis, items, &indexes,
                                           name                  ? name
                                           : alike->is_zero_copy ? "zero_copy"
                                                                 : "unknown",
                                           alike->device_id);
        amount_add(&item->count, alike->count);
        amount_add(&item->total_ns, alike->total_ns);
        amount_add(&item->bytes, alike->is_zero_copy ? 0 : alike->bytes);
        struct estimate part = estimate_sum(alike->timed_count, alike->total_ns, alike->longest_ns);
        if (!isnan(part.time_ns))
            item->total = (struct estimate){(double)item->total_ns,
                                            hypot(item->total.noise_ns, part.noise_ns)};
    }
    map_free(&indexes);
}

void diff_items_of_calls(const struct analysis *analysis, struct diff_items *items) {
    for (size_t i = 0; i < analysis->statistics.calls.count; i++) {
        const struct call_statistics *calls = &analysis->statistics.calls.items[i];
        *ARRAY_PUSH(items->all) =
            (struct diff_item){.name = catalog_name(analysis->catalog, calls->name_id),
                               .device = "",
                               .count = calls->count,
                               .total_ns = calls->returned.total_ns,
                               .total = estimate_total(&calls->returned)};
    }
}

void diff_items_free(struct diff_items *items) {
    for (size_t i = 0; i < items->all.count; i++)
        free(items->all.items[i].shapes.items);
    free(items->all.items);
}

static int compare_names(const struct diff_item *a, const struct diff_item *b) {
    return strcmp(a->name, b->name);
}

static int compare_items(const void *left, const void *right) {
    const struct diff_item *a = left, *b = right;
    int order = compare_names(a, b);
    return order ? order : strcmp(a->device, b->device);
}

typedef ARRAY(const struct diff_item *) item_list;

/* Walks two sorted lists, and leaves in them what found no equal. */
static void pair_equal(item_list lists[2], bool by_device, struct diff_pairs *pairs) {
    size_t read[2] = {0, 0}, kept[2] = {0, 0};
    while (read[0] < lists[0].count || read[1] < lists[1].count) {
        const struct diff_item *old = read[0] < lists[0].count ? lists[0].items[read[0]] : NULL;
        const struct diff_item *new = read[1] < lists[1].count ? lists[1].items[read[1]] : NULL;
        int order = !old        ? 1
                    : !new      ? -1
                    : by_device ? compare_items(old, new)
                                : compare_names(old, new);
        if (order == 0)
            *ARRAY_PUSH(pairs->all) = (struct diff_pair){{old, new}};
        else
            lists[order > 0].items[kept[order > 0]++] = order > 0 ? new : old;
        read[0] += order <= 0;
        read[1] += order >= 0;
    }
    lists[0].count = kept[0];
    lists[1].count = kept[1];
}

struct diff_pairs diff_pair_up(struct diff_items items[2]) {
    struct diff_pairs pairs = {0};
    item_list lists[2] = {{0}, {0}};
    for (int run = 0; run < 2; run++) {
        if (items[run].all.count)
            qsort(items[run].all.items, items[run].all.count, sizeof(struct diff_item),
                  compare_items);
        for (size_t i = 0; i < items[run].all.count; i++)
            *ARRAY_PUSH(lists[run]) = &items[run].all.items[i];
    }
    pair_equal(lists, true, &pairs);
    pair_equal(lists, false, &pairs);
    for (int run = 0; run < 2; run++) {
        for (size_t i = 0; i < lists[run].count; i++) {
            struct diff_pair *alone = ARRAY_PUSH(pairs.all);
            *alone = (struct diff_pair){{NULL, NULL}};
            alone->items[run] = lists[run].items[i];
        }
        free(lists[run].items);
    }
    return pairs;
}
