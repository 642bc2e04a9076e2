#include "fuzz/fuzz.h"

#include "analysis/calibration.h"
#include "analysis/sections/calibration.h"
#include "calibration/cache.h"

#include <stdlib.h>

/* Whatever is accepted can be read, shown, and written so that it is accepted again. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct calibration calibration;
    if (!calibration_parse((const char *)data, size, &calibration))
        return 0;
    table_free(calibration_table(&calibration));
    if (calibration_peak_gb_per_s(&calibration, DIRECTION_HOST_TO_DEVICE, 5000) <= 0)
        abort();
    struct buffer text = {0};
    calibration_format(&calibration, &text);
    if (!calibration_parse(text.data, text.size, &calibration))
        abort();
    buffer_free(&text);
    return 0;
}
