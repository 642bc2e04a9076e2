#include "fuzz/fuzz.h"
#include "fuzz/resources_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct program_resources program = {0};
    resources_read_intel_binary(&program, data, size);
    check_and_free(&program);
    return 0;
}
