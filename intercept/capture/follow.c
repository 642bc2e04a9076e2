#include "intercept/capture/follow.h"

#include "intercept/capture/headers.h"
#include "intercept/capture/registry.h"

#include <stdlib.h>
#include <string.h>

static _Atomic int open_user_events;

bool follow_has_open_user_event(void) {
    return open_user_events > 0;
}

static void forget(enum known_kind kind, uint64_t key) {
    registry_lock();
    registry_remove(kind, key);
    registry_unlock();
}

static void count(enum known_kind kind, uint64_t key, int change) {
    registry_lock();
    struct known *known = registry_add(kind, key);
    if (known && (known->count += change) <= 0)
        registry_remove(kind, key);
    registry_unlock();
}

/* NVIDIA's driver may call this after it has given the handle to a new object. */
static void CL_CALLBACK forget_memory(cl_mem handle, void *unused) {
    (void)unused;
    count(KNOWN_MEMORY, (uintptr_t)handle, -1);
}

static void add_allocation(const struct call *call) {
    struct draft_memory memory = {.kind =
                                      call->id == API_clHostMemAllocINTEL     ? MEMORY_USM_HOST
                                      : call->id == API_clDeviceMemAllocINTEL ? MEMORY_USM_DEVICE
                                      : call->id == API_clSharedMemAllocINTEL ? MEMORY_USM_SHARED
                                                                              : MEMORY_SVM,
                                  .size_bytes = (int64_t)call_argument(call, ROLE_SIZE),
                                  .flags = (int64_t)call_argument(call, ROLE_FLAGS),
                                  .address = call->returned};
    registry_lock();
    struct known *known = registry_add(KNOWN_ALLOCATION, call->returned);
    if (known) {
        known->allocation.memory = memory;
        known->allocation.context = (cl_context)call->arguments[0];
    }
    registry_unlock();
}

static void add_program(const struct call *call) {
    const uint64_t *arguments = call->arguments;
    struct entries origin = {0};
    if (call->id == API_clCreateProgramWithSource) {
        const char **strings = (const char **)arguments[2];
        const size_t *lengths = (const size_t *)arguments[3];
        entries_add(&origin, DRAFT_SOURCE, NULL, 0);
        for (uint64_t i = 0; i < arguments[1]; i++)
            entries_extend(&origin, strings[i],
                           lengths && lengths[i] ? lengths[i] : strlen(strings[i]));
    } else if (call->id == API_clCreateProgramWithBinary) {
        entries_add(&origin, DRAFT_BINARY, *(const void **)arguments[4],
                    *(const size_t *)arguments[3]);
    } else if (call->id == API_clCreateProgramWithIL || call->id == API_clCreateProgramWithILKHR) {
        entries_add(&origin, DRAFT_IL, (const void *)arguments[1], arguments[2]);
    }
    registry_lock();
    registry_remove(KNOWN_PROGRAM, call->returned);
    struct known *known = registry_add(KNOWN_PROGRAM, call->returned);
    if (known) {
        known->program.origin = origin;
        known->program.has_binary_per_device =
            call->id == API_clCreateProgramWithBinary && arguments[1] > 1;
    } else {
        entries_free(&origin);
    }
    registry_unlock();
}

static void add_constant(const uint64_t *arguments) {
    registry_lock();
    struct known *known = registry_find(KNOWN_PROGRAM, arguments[0]);
    if (known) {
        entries_add(&known->program.origin, DRAFT_CONSTANT, &arguments[1], sizeof arguments[1]);
        entries_extend(&known->program.origin, (const void *)arguments[3], arguments[2]);
    }
    registry_unlock();
}

/* A binary may be linked without having been compiled. */
static void copy_program(struct entries *out, uint64_t handle, bool is_built) {
    registry_lock();
    const struct known *known = registry_find(KNOWN_PROGRAM, handle);
    if (known)
        entries_add_all(out, is_built && known->program.built.size ? &known->program.built
                                                                   : &known->program.origin);
    registry_unlock();
}

static void set_built(uint64_t handle, struct entries *built) {
    registry_lock();
    struct known *known = registry_add(KNOWN_PROGRAM, handle);
    entries_free(known ? &known->program.built : built);
    if (known)
        known->program.built = *built;
    registry_unlock();
}

static void add_build(const struct call *call) {
    const uint64_t *arguments = call->arguments;
    const char *options = (const char *)call_argument(call, ROLE_STRING);
    size_t count = call->id == API_clCompileProgram ? arguments[4] : 0;
    struct given_header *given = calloc(count + 1, sizeof *given);
    struct entries origin = {0}, built = {.has_failed = !given};
    copy_program(&origin, arguments[0], false);
    for (size_t i = 0; given && i < count; i++) {
        given[i].name = ((const char **)arguments[6])[i];
        copy_program(&given[i].origin, ((const uint64_t *)arguments[5])[i], false);
    }
    if (given && origin.size > 0) {
        entries_add_all(&built, &origin);
        entries_add_text(&built, DRAFT_OPTIONS, options);
        headers_add(&built, &origin, &(struct header_search){options ? options : "", given, count});
        set_built(arguments[0], &built);
    }
    for (size_t i = 0; given && i < count; i++)
        entries_free(&given[i].origin);
    entries_free(&origin);
    free(given);
}

/* A library's parts join those of the program that it goes into, whose options come last. */
static void add_link(const struct call *call) {
    struct entries built = {0};
    for (uint64_t i = 0; i < call->arguments[4]; i++)
        copy_program(&built, ((const uint64_t *)call->arguments[5])[i], true);
    entries_add_text(&built, DRAFT_LINK_OPTIONS, (const char *)call_argument(call, ROLE_STRING));
    forget(KNOWN_PROGRAM, call->returned);
    set_built(call->returned, &built);
}

void follow_before_call(const struct call *call) {
    if (call->id == API_clReleaseSampler)
        count(KNOWN_SAMPLER, call->arguments[0], -1);
    else if (call->function->effect == EFFECT_FREE)
        forget(KNOWN_ALLOCATION, call_argument(call, ROLE_TARGET));
}

void follow_after_call(const struct call *call) {
    const struct api_function *function = call->function;
    if (call->status != CL_SUCCESS || (api_returns_value(function) && !call->returned))
        return;
    if (function->return_type == TYPE_MEMORY) {
        count(KNOWN_MEMORY, call->returned, 1);
        OWN_CALL(call->route, clSetMemObjectDestructorCallback, (cl_mem)call->returned,
                 forget_memory, NULL);
    } else if (function->return_type == TYPE_SAMPLER) {
        count(KNOWN_SAMPLER, call->returned, 1);
    } else if (call->id == API_clRetainSampler) {
        count(KNOWN_SAMPLER, call->arguments[0], 1);
    } else if (function->effect == EFFECT_ALLOCATE) {
        add_allocation(call);
    } else if (function->effect == EFFECT_FREE_COMMAND) {
        const uint64_t *addresses = (const uint64_t *)call_argument(call, ROLE_LIST);
        for (uint64_t i = 0; addresses && i < call_list_length(call, ROLE_LIST); i++)
            forget(KNOWN_ALLOCATION, addresses[i]);
    } else if (call->id == API_clLinkProgram) {
        add_link(call);
    } else if (function->effect == EFFECT_BUILD) {
        add_build(call);
    } else if (function->return_type == TYPE_PROGRAM) {
        add_program(call);
    } else if (call->id == API_clSetProgramSpecializationConstant) {
        add_constant(call->arguments);
    } else if (call->id == API_clCreateUserEvent || call->id == API_clSetUserEventStatus) {
        open_user_events += call->id == API_clCreateUserEvent ? 1 : -1;
    }
}
