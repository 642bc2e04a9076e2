#include "set_kernel_arg.h"

#include "call.h"
#include "ring.h"

#include <errno.h>
#include <string.h>

__attribute__((noinline)) static void record_failure(const uint64_t *words, uint64_t start_ticks,
                                                     uint64_t end_ticks, cl_int status) {
    int saved_errno = errno;
    struct call call = {.id = API_clSetKernelArg,
                        .function = &api_functions[API_clSetKernelArg],
                        .caller = self.caller,
                        .arguments = words,
                        .start_ticks = start_ticks,
                        .end_ticks = end_ticks,
                        .status = status};
    memcpy(call.passed, words, 4 * sizeof *words);
    call_record(&call);
    errno = saved_errno;
}

cl_int set_kernel_arg(cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    enum { WORDS = RECORD_HEAD_WORDS + 6 };
    __typeof__(&clSetKernelArg) next =
        (__typeof__(&clSetKernelArg))route_next(self.route, API_clSetKernelArg);
    if (__builtin_expect(!self.is_settled || !next || !value || (size != 4 && size != 8) ||
                             session_state() != WIRE_RECORDING,
                         false))
        return set_kernel_arg_slowly(kernel, index, size, value);

    uint64_t start_ticks = session_ticks();
    ring_open_call(API_clSetKernelArg, start_ticks, (uintptr_t)kernel);
    self.token = API_clSetKernelArg + 1;
    cl_int status = next(kernel, index, size, value);
    uint64_t end_ticks = session_ticks();
    self.token = 0;

    struct record *record;
    if (__builtin_expect(status != CL_SUCCESS, false)) {
        record_failure((uint64_t[]){(uintptr_t)kernel, index, size, (uintptr_t)value}, start_ticks,
                       end_ticks, status);
    } else if ((record = ring_reserve(WORDS)) != NULL) {
        uint64_t bytes = 0;
        if (size == 4)
            memcpy(&bytes, value, 4);
        else
            memcpy(&bytes, value, 8);
        record->header = record_header(WORDS, API_clSetKernelArg, ring_call_depth(), CL_SUCCESS);
        record->ticks = end_ticks;
        record->start_ticks = start_ticks;
        record->body[0] = (uintptr_t)kernel;
        record->body[1] = index;
        record->body[2] = size;
        record->body[3] = (uintptr_t)value;
        record->body[4] = record_item(3, (unsigned)size, (uint32_t)size);
        record->body[5] = bytes;
        ring_commit(WORDS);
    }
    ring_close_call();
    return status;
}
