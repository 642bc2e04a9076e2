#include "fuzz/fuzz.h"
#include "fuzz/resources_check.h"

/* msgpack-c asks for room for as many items as an array claims, and copes with being refused. */
const char *__asan_default_options(void);
const char *__asan_default_options(void) {
    return "allocator_may_return_null=1:max_allocation_size_mb=256";
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct program_resources program = {0};
    resources_read_amd_binary(&program, data, size);
    check_and_free(&program);
    return 0;
}
