/* A fake OpenCL driver that misbehaves on request. It computes nothing and runs no threads of its
 * own but for callbacks: a command gets its times when it is enqueued, and is complete once the
 * clock has passed them. settings.c lists what FAKE_CL can ask for. */
#pragma once

/* Every handle is a `struct object *`. */
#define _cl_platform_id object
#define _cl_device_id object
#define _cl_context object
#define _cl_command_queue object
#define _cl_mem object
#define _cl_program object
#define _cl_kernel object
#define _cl_event object
#define _cl_sampler object
#define _cl_command_buffer_khr object
#define _cl_semaphore_khr object

#include <CL/cl_icd.h>
#include <stdbool.h>
#include <stdint.h>

enum kind { DEAD, PLATFORM, DEVICE, CONTEXT, QUEUE, MEMORY, PROGRAM, KERNEL, EVENT, OTHER };

struct object {
    const cl_icd_dispatch *dispatch;
    enum kind kind;
    cl_uint references;
    struct object *owner; /* retained: an event's queue, a queue's context, and so on */
    struct object *used;  /* retained: an event's memory, a sub-buffer's parent */
    struct object *device;
    void *data;            /* freed with the object: a name, a source, mapped memory, a wait list */
    uint64_t arguments[4]; /* of a kernel, for nvidia.c */
    union {
        int index; /* of a platform, or of a device among all */
        struct {
            cl_command_queue_properties properties;
            cl_queue_properties list[5];
            size_t list_length;
            long enqueued, scheduled, tagged; /* how many of its commands */
            int64_t barrier_ns, idle_ns;
        } queue;
        struct {
            cl_mem_object_type type;
            cl_mem_flags flags;
            size_t bytes, pixel_bytes, extent[3];
            cl_image_format format;
            int64_t unmap_ns;
            void(CL_CALLBACK *destructor)(cl_mem, void *);
            void *destructor_data;
        } memory;
        struct {
            cl_build_status status;
            char options[64];
        } program;
        struct {
            cl_command_type type;
            cl_int outcome; /* the status once it has ended */
            bool is_scheduled, is_calling_back, is_profiled;
            cl_uint wait_count;
            long position;
            int64_t queued_ns, submit_ns, start_ns, work_ns, step_ns; /* on the host's clock */
        } event;
    };
};

/* settings.c */

extern struct settings {
    int64_t platforms, devices, old, vendor, discrete, uuid, pci, hidden, hostile, reuse, timer;
    int64_t late_destructor;
    int64_t epoch_ns, drift_ppm, step_at, step_ns, rest_ns, slow_start_ns, launch_ns;
    int64_t no_profiling, fail_every, refuse_every, early_return, teardown, hang_once, lazy_tag;
    int64_t suggests, slow_helper_ns;
    const char *nvidia, *rusticl, *stamps, *unprofiled, *hang, *crash;
} settings;

void settings_read(void);

/* object.c. All but fake_enter() need the lock that it takes. */

/* `early_status_queries` are about unfinished commands, and flush the queue on some drivers.
 * `program_calls` and `early_queries`, of a status or a time, leave out clprof's own thread. */
extern struct counters {
    long flushes, waits, early_status_queries, time_queries, binary_queries, enqueues,
        queues_refused;
    long events_asked, events_alive, most_events_alive, objects_alive, bad_handles;
    long program_calls, early_queries, suggestions;
    long stamped, binary_programs, blocking_builds, results; /* of nvidia.c */
} counters;

extern cl_icd_dispatch dispatch;

bool fake_enter(const char *function);
bool fake_is_programs_thread(void);
void fake_leave(const bool *unused);
/* Gives up the lock for a moment, no longer than until `deadline_ns`. */
void fake_pause(int64_t deadline_ns);
int64_t fake_now_ns(void);

struct object *object_new(enum kind kind, struct object *owner);
/* Safe with any pointer. */
bool object_is(const struct object *object, enum kind kind);
struct object *object_retain(struct object *object);
void object_release(struct object *object);
struct object *object_platform(struct object *object);
/* Sets *errcode_ret, if given, and returns `object`. */
void *made(void *object, cl_int status, cl_int *errcode_ret);
cl_int answer(size_t size, void *value, size_t *size_ret, const void *data, size_t bytes);

/* nvidia.c */

void nvidia_install(void);
/* Stores the times of the stamped launches that have begun or ended. Needs the lock. */
void nvidia_run_kernels(void);

/* command.c */

struct command {
    cl_command_type type;
    int64_t work_ns;
    struct object *memory;
    bool blocks;
};

#define WAIT_LIST cl_uint wait_count, const cl_event *waits, cl_event *event
cl_int command_enqueue(cl_command_queue queue, struct command command, WAIT_LIST);
#define ENQUEUE(...) command_enqueue(queue, (struct command){__VA_ARGS__}, wait_count, waits, event)

/* What a device's clock shows at `host_ns`, had it never stepped. */
cl_ulong device_clock_ns(const struct object *device, int64_t host_ns);

/* Starts a function: takes the lock until it returns, or hangs or crashes there on request. */
#define ENTER() __attribute__((cleanup(fake_leave), unused)) bool entered_ = fake_enter(__func__)

/* Defines a function and puts it in the dispatch table. */
#define ENTRY(type, name, ...)                                                                     \
    static type fake_##name(__VA_ARGS__);                                                          \
    __attribute__((constructor)) static void provide_##name(void) {                                \
        dispatch.name = fake_##name;                                                               \
    }                                                                                              \
    static type fake_##name(__VA_ARGS__)

#define REQUIRE(condition, status)                                                                 \
    if (!(condition))                                                                              \
    return status
#define REQUIRE_TO_MAKE(condition, status) REQUIRE(condition, made(NULL, status, errcode_ret))

#define QUERY cl_uint query, size_t size, void *value, size_t *size_ret
#define ANSWER(name, type, ...)                                                                    \
    case name:                                                                                     \
        return answer(size, value, size_ret, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define ANSWER_TEXT(name, text)                                                                    \
    case name:                                                                                     \
        return answer(size, value, size_ret, text, strlen(text) + 1)
