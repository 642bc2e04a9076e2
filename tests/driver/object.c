/* The driver's lock, and the lifetime of its objects. */
#include "fake.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { MAX_OBJECTS = 1 << 22, SPIN_NS = 200000 };

cl_icd_dispatch dispatch;
struct counters counters;

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct object *arena, *freed;
static size_t arena_used;
static pid_t exiting_tid;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

/* Lingers, so that a thread that still polls is caught. */
static void tear_down(void) {
    lock();
    exiting_tid = gettid();
    unlock();
    usleep(250000);
}

__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t size);

/* What belongs to an object that the program never released is no leak of clprof's. */
__attribute__((destructor)) static void show_arena_to_leak_checker(void) {
    if (__lsan_register_root_region && arena)
        __lsan_register_root_region(arena, arena_used * sizeof *arena);
}

static void start(void) {
    settings_read();
    if (*settings.nvidia)
        nvidia_install();
    arena = mmap(NULL, MAX_OBJECTS * sizeof *arena, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    pthread_atfork(lock, unlock, unlock);
    if (settings.teardown)
        atexit(tear_down);
}

/* The first leaves its thread's name in the file `hung`. A program may kill itself as soon as that
   file exists, so it is written under another name first. */
static bool is_first_to_hang(void) {
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_taken))
        return false;
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    FILE *file = fopen("hung.new", "we");
    if (!file)
        abort();
    fputs(name, file);
    fclose(file);
    rename("hung.new", "hung");
    return true;
}

bool fake_is_programs_thread(void) {
    static _Thread_local char name[16];
    if (!name[0])
        pthread_getname_np(pthread_self(), name, sizeof name);
    return strcmp(name, "clprof") != 0;
}

bool fake_enter(const char *function) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    const char *name = function + strlen("fake_");
    if (strcmp(name, settings.crash) == 0) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    if (strcmp(name, settings.hang) == 0 && (!settings.hang_once || is_first_to_hang()))
        for (;;)
            pause();
    lock();
    counters.program_calls += fake_is_programs_thread();
    if (exiting_tid && exiting_tid != gettid()) {
        fprintf(stderr, "fake driver: %s after teardown\n", name);
        abort();
    }
    return true;
}

void fake_leave(const bool *unused) {
    nvidia_run_kernels();
    unlock();
}

int64_t fake_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

void fake_pause(int64_t deadline_ns) {
    unlock();
    if (deadline_ns - fake_now_ns() > SPIN_NS)
        usleep(SPIN_NS / 2000);
    lock();
}

struct object *object_new(enum kind kind, struct object *owner) {
    struct object *object = freed;
    if (object)
        freed = object->owner;
    else if (arena_used < MAX_OBJECTS)
        object = &arena[arena_used++];
    else
        abort();
    *object = (struct object){&dispatch, kind, .references = 1, .owner = object_retain(owner),
                              .device = owner ? owner->device : NULL};
    counters.objects_alive += kind > DEVICE;
    counters.events_alive += kind == EVENT;
    if (counters.events_alive > counters.most_events_alive)
        counters.most_events_alive = counters.events_alive;
    return object;
}

bool object_is(const struct object *object, enum kind kind) {
    uintptr_t offset = (uintptr_t)object - (uintptr_t)arena;
    bool is_valid =
        offset < arena_used * sizeof *arena && offset % sizeof *arena == 0 && object->kind == kind;
    counters.bad_handles += !is_valid;
    return is_valid;
}

struct object *object_retain(struct object *object) {
    if (object)
        object->references++;
    return object;
}

void object_release(struct object *object) {
    if (!object || object->kind <= DEVICE || --object->references > 0)
        return;
    counters.objects_alive--;
    counters.events_alive -= object->kind == EVENT;
    object_release(object->owner);
    object_release(object->used);
    free(object->data);
    *object = (struct object){&dispatch, DEAD, .owner = freed};
    if (settings.reuse)
        freed = object;
}

struct object *object_platform(struct object *object) {
    while (object->owner)
        object = object->owner;
    return object;
}

void *made(void *object, cl_int status, cl_int *errcode_ret) {
    if (errcode_ret)
        *errcode_ret = status;
    return object;
}

cl_int answer(size_t size, void *value, size_t *size_ret, const void *data, size_t bytes) {
    errno = ENOTTY; /* as a real driver's system calls may leave it */
    REQUIRE(!value || size >= bytes, CL_INVALID_VALUE);
    if (value)
        memcpy(value, data, bytes);
    if (size_ret)
        *size_ret = bytes;
    return CL_SUCCESS;
}

#define COUNTED(Name, KIND, invalid)                                                               \
    ENTRY(cl_int, clRetain##Name, struct object *object) {                                         \
        ENTER();                                                                                   \
        REQUIRE(object_is(object, KIND), invalid);                                                 \
        object_retain(object);                                                                     \
        return CL_SUCCESS;                                                                         \
    }                                                                                              \
    ENTRY(cl_int, clRelease##Name, struct object *object) {                                        \
        ENTER();                                                                                   \
        REQUIRE(object_is(object, KIND), invalid);                                                 \
        object_release(object);                                                                    \
        return CL_SUCCESS;                                                                         \
    }

COUNTED(Device, DEVICE, CL_INVALID_DEVICE)
COUNTED(DeviceEXT, DEVICE, CL_INVALID_DEVICE)
COUNTED(Context, CONTEXT, CL_INVALID_CONTEXT)
COUNTED(CommandQueue, QUEUE, CL_INVALID_COMMAND_QUEUE)
COUNTED(Program, PROGRAM, CL_INVALID_PROGRAM)
COUNTED(Kernel, KERNEL, CL_INVALID_KERNEL)
COUNTED(Event, EVENT, CL_INVALID_EVENT)
COUNTED(Sampler, OTHER, CL_INVALID_SAMPLER)
