/* Writes the rows that describe a run: its processes, hardware and OpenCL objects. The columns are
 * explained in share/schema/rows.sql. Each ..._add_... returns the new row's id. */
#pragma once

#include "store/arguments.h"
#include "store/writer.h"

void objects_add_notice(struct writer *writer, const char *topic, const char *text);
void objects_add_function(struct writer *writer, int64_t name_id, const char *role,
                          const char *returns, const char *parameters);

struct process_row {
    int64_t pid, parent_pid, rank, start_ns;
    const char *host, *command;
};
int64_t objects_add_process(struct writer *writer, const struct process_row *process);
void objects_end_process(struct writer *writer, int64_t id, int64_t end_ns);

int64_t objects_add_thread(struct writer *writer, int64_t process_id, int64_t tid,
                           const char *name);
void objects_name_thread(struct writer *writer, int64_t id, const char *name);
void objects_add_stall(struct writer *writer, int64_t thread_id, int64_t start_ns,
                       int64_t duration_ns);

void objects_add_range(struct writer *writer, const struct range_row *range);

struct site_row {
    const char *function, *file, *module;
    int64_t line, offset;
};
int64_t objects_add_site(struct writer *writer, const struct site_row *site);

int64_t objects_add_platform(struct writer *writer, const char *host, const char *name,
                             const char *vendor, const char *version);

struct device_row {
    int64_t platform_id, parent_id;
    const char *host, *name, *vendor, *type;
};
int64_t objects_add_device(struct writer *writer, const struct device_row *device);

/* No query of OpenCL's: the device's place in its platform's list. */
enum { DEVICE_PROPERTY_INDEX = 0 };
void objects_set_device_property(struct writer *writer, int64_t id, int64_t query,
                                 struct cell value);

int64_t objects_add_context(struct writer *writer, int64_t process_id, int64_t created_ns);
void objects_add_context_device(struct writer *writer, int64_t id, int64_t device_id);

struct queue_row {
    int64_t process_id, context_id, device_id, properties, out_of_order, created_ns;
};
int64_t objects_add_queue(struct writer *writer, const struct queue_row *queue);

struct memory_row {
    int64_t process_id, context_id, parent_id, device_id, call_id, flags, size_bytes, created_ns;
    const char *type;
};
int64_t objects_add_memory(struct writer *writer, const struct memory_row *memory);
void objects_describe_memory(struct writer *writer, int64_t id, const char *type,
                             int64_t size_bytes);
void objects_place_memory(struct writer *writer, int64_t id, int64_t device_id);

int64_t objects_add_program(struct writer *writer, int64_t process_id, int64_t context_id,
                            const char *origin, int64_t created_ns);
void objects_set_source(struct writer *writer, int64_t id, const char *source);

struct build_row {
    int64_t id; /* 0, or the row to replace */
    int64_t program_id, device_id, call_id, start_ns, duration_ns, status;
    const char *options, *log;
    const void *binary;
    size_t binary_size;
};
int64_t objects_add_build(struct writer *writer, const struct build_row *build);

int64_t objects_add_kernel(struct writer *writer, int64_t program_id, int64_t name_id,
                           int64_t created_ns);
void objects_name_kernel(struct writer *writer, int64_t id, int64_t name_id);

struct code_row {
    int64_t program_id, build_id, device_id, name_id;
    const char *symbol;
};
int64_t objects_add_code(struct writer *writer, const struct code_row *code);
void objects_set_code_property(struct writer *writer, int64_t id, int64_t query, struct cell value);

/* The same code and properties for a sub-device. */
int64_t objects_copy_code(struct writer *writer, int64_t id, int64_t device_id);

/* Has no padding, so that it can be hashed and compared whole. */
struct shape_row {
    int64_t code_id, dimensions, global[3], local[3], argument_local_bytes;
};
int64_t objects_add_shape(struct writer *writer, const struct shape_row *shape);

/* Does nothing for a kind that has no lifetime in the trace. */
void objects_release(struct writer *writer, enum object_kind kind, int64_t id, int64_t released_ns);
