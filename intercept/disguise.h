/* Turns profiling on in every queue, and hides that from a program that did not ask for it. */
#pragma once

#include "call.h"

void disguise_handle_create_queue(struct call *call);
void disguise_handle_queue_info(struct call *call);
void disguise_handle_profiling_info(struct call *call);
void disguise_handle_set_property(struct call *call);
