#include "analysis/totals.h"

#include "analysis/amount.h"

struct totals totals_of(const struct statistics *statistics) {
    struct totals totals = {0};
    for (size_t i = 0; i < statistics->kernels.count; i++)
        amount_add(&totals.launch_count, statistics->kernels.items[i].count);
    for (size_t i = 0; i < statistics->transfers.count; i++)
        if (!statistics->transfers.items[i].is_zero_copy)
            amount_add(&totals.moved_bytes, statistics->transfers.items[i].bytes);
    for (size_t i = 0; i < statistics->errors.count; i++)
        amount_add(&totals.error_count, statistics->errors.items[i].count);
    return totals;
}
