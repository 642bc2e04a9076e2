#include "fuzz/fuzz.h"
#include "fuzz/resources_check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct program_resources program = {0};
    resources_read_nvidia_log(&program, (const char *)data, size);
    check_and_free(&program);
    return 0;
}
