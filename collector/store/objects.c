#include "store/objects.h"

#include "store/timeline/writer.h"

void objects_add_notice(struct writer *writer, const char *topic, const char *text) {
    WRITER_RUN(writer, "INSERT OR IGNORE INTO notice (topic, text) VALUES (?, ?)", cell_text(topic),
               cell_text(text));
}

void objects_add_function(struct writer *writer, int64_t name_id, const char *role,
                          const char *returns, const char *parameters) {
    WRITER_RUN(writer, "INSERT INTO function VALUES (?, ?, ?, ?)", cell_id(name_id),
               cell_text(role), cell_text(returns), cell_text(parameters));
}

int64_t objects_add_process(struct writer *writer, const struct process_row *process) {
    return WRITER_RUN(writer, "INSERT INTO process VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL)",
                      cell_integer(process->pid), cell_id(process->parent_pid),
                      cell_text(process->host), cell_integer(process->rank),
                      cell_text(process->command), cell_integer(process->start_ns));
}

void objects_end_process(struct writer *writer, int64_t id, int64_t end_ns) {
    WRITER_RUN(writer, "UPDATE process SET end_ns = ?2 WHERE id = ?1", cell_id(id),
               cell_integer(end_ns));
}

int64_t objects_add_thread(struct writer *writer, int64_t process_id, int64_t tid,
                           const char *name) {
    return WRITER_RUN(writer, "INSERT INTO thread VALUES (NULL, ?, ?, ?)", cell_id(process_id),
                      cell_integer(tid), cell_text(name));
}

void objects_name_thread(struct writer *writer, int64_t id, const char *name) {
    WRITER_RUN(writer, "UPDATE thread SET name = ?2 WHERE id = ?1", cell_id(id), cell_text(name));
}

void objects_add_stall(struct writer *writer, int64_t thread_id, int64_t start_ns,
                       int64_t duration_ns) {
    WRITER_RUN(writer, "INSERT INTO stall VALUES (NULL, ?, ?, ?)", cell_id(thread_id),
               cell_integer(start_ns), cell_integer(duration_ns));
}

void objects_add_range(struct writer *writer, const struct range_row *range) {
    WRITER_RUN(writer, "INSERT INTO named_range VALUES (?, ?, ?, ?, ?, ?)", cell_id(range->id),
               cell_id(range->thread_id), cell_id(range->name_id), cell_integer(range->depth),
               cell_integer(range->start_ns), cell_integer(range->end_ns));
    timeline_writer_add_range(writer_timeline(writer), range);
}

int64_t objects_add_site(struct writer *writer, const struct site_row *site) {
    return WRITER_RUN(writer, "INSERT INTO site VALUES (NULL, ?, ?, ?, ?, ?)",
                      cell_text(site->function), cell_text(site->file), cell_integer(site->line),
                      cell_text(site->module), cell_integer(site->offset));
}

int64_t objects_add_platform(struct writer *writer, const char *host, const char *name,
                             const char *vendor, const char *version) {
    return WRITER_RUN(writer, "INSERT INTO platform VALUES (NULL, ?, ?, ?, ?)", cell_text(host),
                      cell_text(name), cell_text(vendor), cell_text(version));
}

int64_t objects_add_device(struct writer *writer, const struct device_row *device) {
    return WRITER_RUN(writer, "INSERT INTO device VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                      cell_id(device->platform_id), cell_id(device->parent_id),
                      cell_text(device->host), cell_text(device->name), cell_text(device->vendor),
                      cell_text(device->type));
}

void objects_set_device_property(struct writer *writer, int64_t id, int64_t query,
                                 struct cell value) {
    WRITER_RUN(writer, "INSERT OR REPLACE INTO device_property VALUES (?, ?, ?)", cell_id(id),
               cell_integer(query), value);
}

int64_t objects_add_context(struct writer *writer, int64_t process_id, int64_t created_ns) {
    return WRITER_RUN(writer, "INSERT INTO context VALUES (NULL, ?, ?, NULL)", cell_id(process_id),
                      cell_integer(created_ns));
}

void objects_add_context_device(struct writer *writer, int64_t id, int64_t device_id) {
    WRITER_RUN(writer, "INSERT OR IGNORE INTO context_device VALUES (?, ?)", cell_id(id),
               cell_id(device_id));
}

int64_t objects_add_queue(struct writer *writer, const struct queue_row *queue) {
    return WRITER_RUN(writer, "INSERT INTO queue VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, NULL)",
                      cell_id(queue->process_id), cell_id(queue->context_id),
                      cell_id(queue->device_id), cell_integer(queue->properties),
                      cell_integer(queue->out_of_order), cell_integer(queue->created_ns));
}

int64_t objects_add_memory(struct writer *writer, const struct memory_row *memory) {
    return WRITER_RUN(writer, "INSERT INTO memory VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                      cell_id(memory->process_id), cell_id(memory->context_id),
                      cell_id(memory->parent_id), cell_id(memory->device_id),
                      cell_id(memory->call_id), cell_text(memory->type),
                      cell_integer(memory->flags), cell_integer(memory->size_bytes),
                      cell_integer(memory->created_ns));
}

void objects_describe_memory(struct writer *writer, int64_t id, const char *type,
                             int64_t size_bytes) {
    WRITER_RUN(writer, "UPDATE memory SET type = ?2, size_bytes = ?3 WHERE id = ?1", cell_id(id),
               cell_text(type), cell_integer(size_bytes));
}

void objects_place_memory(struct writer *writer, int64_t id, int64_t device_id) {
    WRITER_RUN(writer, "UPDATE memory SET device_id = ?2 WHERE id = ?1", cell_id(id),
               cell_id(device_id));
}

int64_t objects_add_program(struct writer *writer, int64_t process_id, int64_t context_id,
                            const char *origin, int64_t created_ns) {
    return WRITER_RUN(writer, "INSERT INTO program VALUES (NULL, ?, ?, ?, NULL, ?, NULL, NULL)",
                      cell_id(process_id), cell_id(context_id), cell_text(origin),
                      cell_integer(created_ns));
}

void objects_set_source(struct writer *writer, int64_t id, const char *source) {
    WRITER_RUN(writer, "UPDATE program SET source_id = ?2 WHERE id = ?1", cell_id(id),
               cell_id(writer_add_content(writer, cell_text(source))));
}

int64_t objects_add_build(struct writer *writer, const struct build_row *build) {
    int64_t binary_id = writer_add_content(writer, cell_blob(build->binary, build->binary_size));
    return WRITER_RUN(writer,
                      "INSERT OR REPLACE INTO build VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
                      cell_id(build->id), cell_id(build->program_id), cell_id(build->device_id),
                      cell_id(build->call_id), cell_integer(build->start_ns),
                      cell_integer(build->duration_ns), cell_integer(build->status),
                      cell_text(build->options), cell_text(build->log), cell_id(binary_id));
}

int64_t objects_add_kernel(struct writer *writer, int64_t program_id, int64_t name_id,
                           int64_t created_ns) {
    return WRITER_RUN(writer, "INSERT INTO kernel VALUES (NULL, ?, ?, ?, NULL)",
                      cell_id(program_id), cell_id(name_id), cell_integer(created_ns));
}

void objects_name_kernel(struct writer *writer, int64_t id, int64_t name_id) {
    WRITER_RUN(writer, "UPDATE kernel SET name_id = ?2 WHERE id = ?1", cell_id(id),
               cell_id(name_id));
}

int64_t objects_add_code(struct writer *writer, const struct code_row *code) {
    return WRITER_RUN(writer, "INSERT INTO code VALUES (NULL, ?, ?, ?, ?, ?)",
                      cell_id(code->program_id), cell_id(code->build_id), cell_id(code->device_id),
                      cell_id(code->name_id), cell_text(code->symbol));
}

void objects_set_code_property(struct writer *writer, int64_t id, int64_t query,
                               struct cell value) {
    WRITER_RUN(writer, "INSERT OR REPLACE INTO code_property VALUES (?, ?, ?)", cell_id(id),
               cell_integer(query), value);
}

int64_t objects_copy_code(struct writer *writer, int64_t id, int64_t device_id) {
    int64_t copy_id = WRITER_RUN(writer,
                                 "INSERT INTO code SELECT NULL, program_id, build_id, ?2, name_id, "
                                 "symbol FROM code WHERE id = ?1",
                                 cell_id(id), cell_id(device_id));
    WRITER_RUN(writer,
               "INSERT INTO code_property SELECT ?2, query, value FROM code_property "
               "WHERE code_id = ?1",
               cell_id(id), cell_id(copy_id));
    return copy_id;
}

int64_t objects_add_shape(struct writer *writer, const struct shape_row *shape) {
    return WRITER_RUN(writer, "INSERT INTO shape VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                      cell_id(shape->code_id), cell_integer(shape->dimensions),
                      cell_integer(shape->global[0]), cell_integer(shape->global[1]),
                      cell_integer(shape->global[2]), cell_integer(shape->local[0]),
                      cell_integer(shape->local[1]), cell_integer(shape->local[2]),
                      cell_integer(shape->argument_local_bytes));
}

void objects_release(struct writer *writer, enum object_kind kind, int64_t id,
                     int64_t released_ns) {
#define RELEASE(table) "UPDATE " table " SET released_ns = ?2 WHERE id = ?1"
    static const char *const statements[OBJECT_KIND_COUNT] = {
        [OBJECT_CONTEXT] = RELEASE("context"), [OBJECT_QUEUE] = RELEASE("queue"),
        [OBJECT_MEMORY] = RELEASE("memory"),   [OBJECT_PROGRAM] = RELEASE("program"),
        [OBJECT_KERNEL] = RELEASE("kernel"),
    };
    if (statements[kind])
        WRITER_POST(writer, statements[kind], cell_id(id), cell_integer(released_ns));
}
