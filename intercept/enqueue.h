/* Gives each command an event to take its times from. */
#pragma once

#include "call.h"

void enqueue_handle(struct call *call);
