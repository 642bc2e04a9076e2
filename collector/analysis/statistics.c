#include "analysis/statistics.h"

#include <math.h>
#include <stdlib.h>

double histogram_edge_ns(const struct durations *durations, int edge) {
    double least = fmax((double)durations->min_ns, 1);
    double most = fmax((double)durations->max_ns, least + 1);
    return least * pow(most / least, (double)edge / HISTOGRAM_BINS);
}

void statistics_free(struct statistics *statistics) {
#define FREE(array) free(statistics->array.items);
    STATISTICS_ARRAYS(FREE)
#undef FREE
    *statistics = (struct statistics){0};
}
