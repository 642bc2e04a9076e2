/* Tells each command that waits for user events when the last of them was set. */
#pragma once

#include "capture/ingest/parsed.h"
#include "capture/ingest/process.h"

/* Follows a clCreateUserEvent. */
void gates_create(struct process *process, const struct parsed_call *call);

/* The command with this key of a record_command waits for the user event. */
void gates_add_waiter(struct process *process, uint64_t event, uint64_t key);

/* Follows a clSetUserEventStatus. */
void gates_open(struct process *process, const struct parsed_call *call);

/* Frees the detail of an OBJECT_USER_EVENT. */
void gates_free(void *detail);
