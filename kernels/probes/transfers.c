/* Each transfer carries a new number in its last word, which is looked for at the other end. */
#include "probes.h"

#include "base/monotonic.h"

#include <math.h>

enum { FIRST_BYTES = KIB, SIZE_FACTOR = 4, WORD_BYTES = sizeof(cl_uint) };

/* A map that is this many times as fast as a copy has not copied. */
enum { NO_COPY_FACTOR = 8 };

struct ends {
    struct rig *rig;
    cl_mem buffer, other;
    cl_uint *pageable, *pinned;
    cl_uint number;
    size_t bytes;    /* of the present transfer */
    int64_t wall_ns; /* what the last map or read took by the host's clock */
};

static cl_uint *last_word(const struct ends *ends, cl_uint *memory) {
    return &memory[ends->bytes / WORD_BYTES - 1];
}

static void plant(struct ends *ends, cl_mem buffer) {
    ends->number++;
    RIG_CALL(ends->rig, clEnqueueWriteBuffer, ends->rig->queue, buffer, CL_TRUE,
             ends->bytes - WORD_BYTES, WORD_BYTES, &ends->number, 0, NULL, NULL);
    RIG_CALL(ends->rig, clFinish, ends->rig->queue);
}

static void expect(struct ends *ends, cl_uint number) {
    rig_require(ends->rig, number == ends->number, "a transfer lost its data");
}

static void expect_in_buffer(struct ends *ends) {
    cl_uint number = 0;
    RIG_CALL(ends->rig, clEnqueueReadBuffer, ends->rig->queue, ends->buffer, CL_TRUE,
             ends->bytes - WORD_BYTES, WORD_BYTES, &number, 0, NULL, NULL);
    expect(ends, number);
}

static int64_t time_write(struct ends *ends, cl_uint *memory) {
    cl_event event = NULL;
    *last_word(ends, memory) = ++ends->number;
    int64_t start_ns = monotonic_ns();
    RIG_CALL(ends->rig, clEnqueueWriteBuffer, ends->rig->queue, ends->buffer, CL_FALSE, 0,
             ends->bytes, memory, 0, NULL, &event);
    int64_t duration_ns = rig_wait(ends->rig, event, start_ns);
    expect_in_buffer(ends);
    return duration_ns;
}

static int64_t time_read(struct ends *ends, cl_uint *memory) {
    cl_event event = NULL;
    plant(ends, ends->buffer);
    int64_t start_ns = monotonic_ns();
    RIG_CALL(ends->rig, clEnqueueReadBuffer, ends->rig->queue, ends->buffer, CL_FALSE, 0,
             ends->bytes, memory, 0, NULL, &event);
    int64_t duration_ns = rig_wait(ends->rig, event, start_ns);
    ends->wall_ns = monotonic_ns() - start_ns;
    expect(ends, *last_word(ends, memory));
    return duration_ns;
}

static int64_t time_copy(struct ends *ends) {
    cl_event event = NULL;
    plant(ends, ends->other);
    int64_t start_ns = monotonic_ns();
    RIG_CALL(ends->rig, clEnqueueCopyBuffer, ends->rig->queue, ends->other, ends->buffer, 0, 0,
             ends->bytes, 0, NULL, &event);
    int64_t duration_ns = rig_wait(ends->rig, event, start_ns);
    expect_in_buffer(ends);
    return duration_ns;
}

/* NULL after a failure. */
static cl_uint *map(struct ends *ends, cl_mem buffer, cl_map_flags flags, int64_t *duration_ns) {
    if (!rig_is_ok(ends->rig))
        return NULL;
    cl_event event = NULL;
    cl_int status;
    int64_t start_ns = monotonic_ns();
    cl_uint *memory = clEnqueueMapBuffer(ends->rig->queue, buffer, CL_FALSE, flags, 0, ends->bytes,
                                         0, NULL, &event, &status);
    rig_check(ends->rig, status, "clEnqueueMapBuffer");
    *duration_ns = rig_wait(ends->rig, event, start_ns);
    ends->wall_ns = monotonic_ns() - start_ns;
    return rig_is_ok(ends->rig) ? memory : NULL;
}

static int64_t unmap(struct ends *ends, cl_mem buffer, cl_uint *memory) {
    cl_event event = NULL;
    int64_t start_ns = monotonic_ns();
    RIG_CALL(ends->rig, clEnqueueUnmapMemObject, ends->rig->queue, buffer, memory, 0, NULL, &event);
    return rig_wait(ends->rig, event, start_ns);
}

/* The device writes the buffer first, or the driver might know that its copy is still good. */
static int64_t time_map(struct ends *ends) {
    int64_t duration_ns = 1;
    time_copy(ends);
    cl_uint *memory = map(ends, ends->buffer, CL_MAP_READ, &duration_ns);
    if (memory) {
        expect(ends, *last_word(ends, memory));
        unmap(ends, ends->buffer, memory);
    }
    return duration_ns;
}

static int64_t time_unmap(struct ends *ends) {
    int64_t duration_ns = 1;
    cl_uint *memory = map(ends, ends->buffer, CL_MAP_WRITE, &duration_ns);
    if (memory) {
        *last_word(ends, memory) = ++ends->number;
        duration_ns = unmap(ends, ends->buffer, memory);
        expect_in_buffer(ends);
    }
    return duration_ns;
}

static int64_t time_transfer(struct ends *ends, enum calibration_curve curve) {
    switch (curve) {
    case CURVE_TO_DEVICE_PAGEABLE:
        return time_write(ends, ends->pageable);
    case CURVE_TO_DEVICE_PINNED:
        return time_write(ends, ends->pinned);
    case CURVE_TO_DEVICE_MAPPED:
        return time_unmap(ends);
    case CURVE_TO_HOST_PAGEABLE:
        return time_read(ends, ends->pageable);
    case CURVE_TO_HOST_PINNED:
        return time_read(ends, ends->pinned);
    case CURVE_TO_HOST_MAPPED:
        return time_map(ends);
    default:
        return time_copy(ends);
    }
}

/* 1 if mapping the buffer copies nothing, 0 if it does, NaN if the times do not tell. They are the
 * host's, since a driver may copy outside the command. */
static double maps_without_copy(struct ends *ends) {
    int64_t map_ns = INT64_MAX, read_ns = INT64_MAX;
    for (struct repeat repeat = repeat_for(100 * MS); rig_again(ends->rig, &repeat);) {
        time_map(ends);
        map_ns = least_of(map_ns, ends->wall_ns);
        time_read(ends, ends->pinned);
        read_ns = least_of(read_ns, ends->wall_ns);
    }
    return map_ns < read_ns / NO_COPY_FACTOR ? 1 : map_ns > read_ns / 2 ? 0 : NAN;
}

/* Returns whether ordinary buffers map without a copy. */
static bool find_sharing(struct ends *ends) {
    double shares = maps_without_copy(ends);
    bool is_free = shares == 1;
    /* Some integrated GPUs share only a buffer that was asked for in this way. On a discrete one
     * it is host memory, which the device reads over the bus. */
    if (!is_free && ends->rig->has_unified_memory) {
        struct ends asked = *ends;
        asked.buffer = rig_buffer(ends->rig, CL_MEM_ALLOC_HOST_PTR, ends->bytes);
        shares = maps_without_copy(&asked);
        ends->number = asked.number;
    }
    ends->rig->results.figures[FIGURE_SHARES_HOST_MEMORY] = shares;
    return is_free;
}

/* A driver may put a copy off, or leave it out of the command's time. That is no bandwidth. */
static void drop_if_unreal(struct measured_curve *mapped, const struct measured_curve *pinned) {
    size_t last = mapped->count - 1;
    if (mapped->count > 0 && mapped->points[last].y > NO_COPY_FACTOR * pinned->points[last].y)
        mapped->count = 0;
}

void probe_transfers(struct rig *rig) {
    size_t most_bytes =
        (size_t)least_of(rig->has_unified_memory ? 64 * MIB : 256 * MIB, (int64_t)rig->most_bytes);
    struct ends ends = {.rig = rig, .bytes = most_bytes};
    ends.buffer = rig_buffer(rig, CL_MEM_READ_WRITE, most_bytes);
    ends.other = rig_buffer(rig, CL_MEM_READ_WRITE, most_bytes);
    ends.pageable = rig_host_memory(rig, most_bytes);
    cl_mem pinned = rig_buffer(rig, CL_MEM_ALLOC_HOST_PTR, most_bytes);
    ends.pinned = map(&ends, pinned, CL_MAP_READ | CL_MAP_WRITE, &(int64_t){0});
    if (!ends.pageable || !ends.pinned)
        return;
    /* Memory that was never written may be one page of zeros, which is quick to read. */
    RIG_CALL(rig, clEnqueueWriteBuffer, rig->queue, ends.other, CL_TRUE, 0, most_bytes,
             ends.pageable, 0, NULL, NULL);
    bool maps_are_free = find_sharing(&ends);

    struct measured_curve *curves = rig->results.curves;
    for (ends.bytes = FIRST_BYTES; ends.bytes <= most_bytes; ends.bytes *= SIZE_FACTOR) {
        for (int curve = 0; curve < TRANSFER_CURVE_COUNT; curve++) {
            if (maps_are_free && (curve == CURVE_TO_DEVICE_MAPPED || curve == CURVE_TO_HOST_MAPPED))
                continue;
            int64_t best_ns = INT64_MAX;
            for (struct repeat repeat = repeat_for(10 * MS); rig_again(rig, &repeat);)
                best_ns = least_of(best_ns, time_transfer(&ends, curve));
            measured_curve_add(&curves[curve], (int64_t)ends.bytes,
                               (double)ends.bytes / (double)best_ns);
        }
        rig_progress(rig, pow((double)ends.bytes / (double)most_bytes, 0.25));
    }
    drop_if_unreal(&curves[CURVE_TO_DEVICE_MAPPED], &curves[CURVE_TO_DEVICE_PINNED]);
    drop_if_unreal(&curves[CURVE_TO_HOST_MAPPED], &curves[CURVE_TO_HOST_PINNED]);
    unmap(&ends, pinned, ends.pinned);
}
