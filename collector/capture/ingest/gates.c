#include "capture/ingest/gates.h"

#include "capture/ingest/timing.h"

#include <stdlib.h>

struct gate {
    bool is_open;
    ARRAY(uint64_t) waiters; /* keys, until it opens */
};

void gates_create(struct process *process, const struct parsed_call *call) {
    handles_add(&process->handles, call->returned, OBJECT_USER_EVENT,
                ++process->run->last_number[OBJECT_USER_EVENT], call->end_ns,
                alloc_zeroed(1, sizeof(struct gate)));
}

void gates_add_waiter(struct process *process, uint64_t event, uint64_t key) {
    struct gate *gate = handles_detail(&process->handles, event, OBJECT_USER_EVENT);
    if (gate && !gate->is_open && key >= COMMAND_FIRST_KEY)
        *ARRAY_PUSH(gate->waiters) = key;
}

void gates_open(struct process *process, const struct parsed_call *call) {
    struct gate *gate = handles_detail(&process->handles, call->arguments[0], OBJECT_USER_EVENT);
    if (!gate)
        return;
    for (size_t i = 0; i < gate->waiters.count; i++)
        timing_note_ready(process, gate->waiters.items[i], call->start_ns);
    free(gate->waiters.items);
    *gate = (struct gate){.is_open = true};
}

void gates_free(void *detail) {
    struct gate *gate = detail;
    free(gate->waiters.items);
    free(gate);
}
