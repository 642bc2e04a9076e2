#include "finish/gather.h"

#include "store/content.h"

#include <stdio.h>
#include <stdlib.h>

static const char launched_sql[] =
    "SELECT c.build_id, c.id, coalesce(c.symbol, n.text) FROM code c "
    "LEFT JOIN name n ON n.id = c.name_id JOIN device d ON d.id = c.device_id "
    "WHERE d.type = 'gpu' AND c.id IN (SELECT code_id FROM shape) ORDER BY c.device_id, c.build_id";

/* The queries: NVIDIA's compute capability, the UUID and the driver's version. */
#define DEVICE(query)                                                                              \
    ", (SELECT value FROM device_property WHERE device_id = b.device_id AND query = " #query ")"
static const char build_sql[] = "SELECT " BINARY_SQL("b") ", b.options" DEVICE(0x4000)
    DEVICE(0x4001) DEVICE(0x106A) DEVICE(0x102D) " FROM build b WHERE b.id = ?";

enum build_column { BINARY, OPTIONS, MAJOR, MINOR, UUID, DRIVER_VERSION };

/* A launched kernel that waits for a rebuild. */
struct waiting_code {
    int64_t id;
    char *symbol;
    size_t job;
};

struct gathering {
    struct trace *trace;
    sqlite3_stmt *build, *insert;
    ARRAY(struct rebuild_job) jobs;
    struct map job_by_content; /* processes and contexts often build the same program */
    ARRAY(struct waiting_code) waiting;
};

static bool store(struct gathering *gathering, int64_t code_id, const char *symbol,
                  const struct program_resources *program, struct error *error) {
    const struct kernel_resources *kernel = resources_find(program, symbol, strlen(symbol));
    if (!kernel)
        return true;
    const int64_t numbers[] = {
        code_id,
        kernel->registers,
        kernel->scalar_registers,
        kernel->spill_bytes,
        kernel->local_mem_bytes,
        kernel->simd_width,
        kernel->barriers,
        kernel->cu_mode,
    };
    sqlite3_stmt *insert = gathering->insert;
    sqlite3_clear_bindings(insert);
    if (program->architecture)
        sqlite3_bind_text(insert, 1, program->architecture->name, -1, SQLITE_STATIC);
    for (int i = 0; i < (int)COUNT_OF(numbers); i++)
        if (numbers[i] != UNKNOWN)
            sqlite3_bind_int64(insert, i + 2, numbers[i]);
    sqlite3_step(insert);
    return sqlite3_reset(insert) == SQLITE_OK || trace_fail(gathering->trace, error);
}

static size_t find_or_add_job(struct gathering *gathering, const void *ptx, size_t size) {
    sqlite3_stmt *row = gathering->build;
    struct rebuild_device device = {.major = (uint32_t)sqlite3_column_int(row, MAJOR),
                                    .minor = (uint32_t)sqlite3_column_int(row, MINOR)};
    snprintf(device.driver_version, sizeof device.driver_version, "%s",
             trace_column_text(row, DRIVER_VERSION, ""));
    const char *options = trace_column_text(row, OPTIONS, "");
    uint64_t key = map_hash(&device, sizeof device, 0);
    key = map_hash(ptx, size, map_hash(options, strlen(options), key));
    bool added;
    size_t *index = map_insert(&gathering->job_by_content, key, &added);
    if (added)
        *index = gathering->jobs.count;
    if (*index < gathering->jobs.count)
        return *index;
    const void *uuid = sqlite3_column_blob(row, UUID);
    if (uuid && sqlite3_column_bytes(row, UUID) == sizeof device.uuid)
        memcpy(device.uuid, uuid, sizeof device.uuid);
    struct rebuild_job *job = ARRAY_PUSH(gathering->jobs);
    *job = (struct rebuild_job){.device = device, .options = alloc_string(options)};
    buffer_append(&job->ptx, ptx, size);
    return *index;
}

enum { NO_JOB = -1 };

/* Reads what the build's binary tells into `program`, or else sets the job that will tell. */
static bool read_build(struct gathering *gathering, int64_t build_id,
                       struct program_resources *program, ptrdiff_t *job, struct error *error) {
    sqlite3_stmt *row = gathering->build;
    resources_free(program);
    *job = NO_JOB;
    sqlite3_bind_int64(row, 1, build_id);
    if (sqlite3_step(row) == SQLITE_ROW) {
        const void *binary = sqlite3_column_blob(row, BINARY);
        size_t size = (size_t)sqlite3_column_bytes(row, BINARY);
        resources_read_amd_binary(program, binary, size);
        resources_read_intel_binary(program, binary, size);
        if (sqlite3_column_int(row, MAJOR) > 0 && rebuild_is_ptx(binary, size))
            *job = (ptrdiff_t)find_or_add_job(gathering, binary, size);
    }
    return sqlite3_reset(row) == SQLITE_OK || trace_fail(gathering->trace, error);
}

static bool read_binaries(struct gathering *gathering, struct error *error) {
    sqlite3_stmt *codes = trace_prepare(gathering->trace, launched_sql, error);
    if (!codes)
        return false;
    struct program_resources program = {0};
    ptrdiff_t job = NO_JOB;
    bool ok = true;
    for (int64_t last_build_id = 0; ok && sqlite3_step(codes) == SQLITE_ROW;) {
        int64_t build_id = sqlite3_column_int64(codes, 0), code_id = sqlite3_column_int64(codes, 1);
        if (build_id != last_build_id)
            ok = read_build(gathering, build_id, &program, &job, error);
        last_build_id = build_id;
        const char *symbol = trace_column_text(codes, 2, "");
        if (job == NO_JOB) {
            ok = ok && store(gathering, code_id, symbol, &program, error);
            continue;
        }
        *ARRAY_PUSH(gathering->waiting) =
            (struct waiting_code){code_id, alloc_string(symbol), (size_t)job};
        resources_add(&gathering->jobs.items[job].launched, symbol, strlen(symbol));
    }
    resources_free(&program);
    if (ok)
        return trace_finalize(gathering->trace, codes, error);
    sqlite3_finalize(codes);
    return false;
}

static bool add_notice(struct trace *trace, const char *failure, struct error *error) {
    sqlite3_stmt *insert = trace_prepare(
        trace,
        "INSERT OR IGNORE INTO notice (topic, text) VALUES ('occupancy', 'The registers of some "
        "kernels are unknown, so their occupancy is an upper bound: ' || ? || '.')",
        error);
    if (!insert)
        return false;
    sqlite3_bind_text(insert, 1, failure, -1, SQLITE_STATIC);
    sqlite3_step(insert);
    return trace_finalize(trace, insert, error);
}

static bool store_rebuilt(struct gathering *gathering, struct error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < gathering->waiting.count; i++) {
        const struct waiting_code *code = &gathering->waiting.items[i];
        const struct rebuild_job *job = &gathering->jobs.items[code->job];
        if (resources_find(&job->resources, code->symbol, strlen(code->symbol)))
            ok = store(gathering, code->id, code->symbol, &job->resources, error);
        else
            ok = add_notice(
                gathering->trace,
                job->is_answered ? "the driver's build log leaves them out" : job->failure, error);
    }
    return ok;
}

static void gathering_free(struct gathering *gathering) {
    for (size_t i = 0; i < gathering->waiting.count; i++)
        free(gathering->waiting.items[i].symbol);
    for (size_t i = 0; i < gathering->jobs.count; i++) {
        struct rebuild_job *job = &gathering->jobs.items[i];
        free(job->options);
        buffer_free(&job->ptx);
        resources_free(&job->launched);
        resources_free(&job->resources);
    }
    free(gathering->waiting.items);
    free(gathering->jobs.items);
    map_free(&gathering->job_by_content);
    sqlite3_finalize(gathering->build);
    sqlite3_finalize(gathering->insert);
}

bool occupancy_gather_resources(struct trace *trace, const struct rebuild_settings *settings,
                                const struct progress *progress, struct error *error) {
    struct gathering gathering = {.trace = trace, .job_by_content = MAP_OF(size_t)};
    gathering.build = trace_prepare(trace, build_sql, error);
    gathering.insert = trace_prepare(
        trace,
        "INSERT OR REPLACE INTO code_resource (architecture, code_id, registers, scalar_registers, "
        "spill_bytes, local_mem_bytes, simd_width, barriers, cu_mode) VALUES (?,?,?,?,?,?,?,?,?)",
        error);
    bool ok = gathering.build && gathering.insert && read_binaries(&gathering, error);
    if (ok)
        rebuild_run(gathering.jobs.items, gathering.jobs.count, settings, progress);
    ok = ok && store_rebuilt(&gathering, error);
    gathering_free(&gathering);
    return ok;
}
