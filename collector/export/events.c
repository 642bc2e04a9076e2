#include "export/events.h"

#include "base/digits.h"
#include "base/text.h"

static void append_string(struct buffer *out, const char *text) {
    text_append_json(out, text, strlen(text));
}

static void append_microseconds(struct buffer *out, int64_t ns) {
    digits_append_fixed(out, (uint64_t)ns, 3);
}

static void append_track(struct buffer *out, struct track track) {
    buffer_append_text(out, ",\"pid\":");
    digits_append(out, (uint32_t)track.pid);
    buffer_append_text(out, ",\"tid\":");
    digits_append(out, (uint32_t)track.tid);
}

/* Every later event can start with a comma, since this one always comes first. It also keeps a file
 * with nothing in it from being refused as one of unknown type. */
void events_begin(struct buffer *out) {
    buffer_append_text(out, "{\"traceEvents\":[\n{\"ph\":\"M\",\"name\":\"process_sort_index\","
                            "\"pid\":0,\"args\":{\"sort_index\":0}}");
}

void events_end(struct buffer *out, const struct catalog_run *run) {
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"sample", run->sample},
                   {"exit_status", run->exit_status},
                   {"lost_records", run->lost_records}};
    buffer_append_text(out, "\n],\"metadata\":{\"recorder\":\"clprof\",\"command\":");
    append_string(out, run->command);
    buffer_append_text(out, ",\"state\":");
    append_string(out, run->state);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (numbers[i].value != UNKNOWN)
            buffer_format(out, ",\"%s\":%lld", numbers[i].key, (long long)numbers[i].value);
    buffer_append_text(out, "}}\n");
}

static void name_track(struct buffer *out, const char *kind, struct track track, const char *name,
                       int64_t order) {
    buffer_format(out, ",\n{\"ph\":\"M\",\"name\":\"%s_name\"", kind);
    append_track(out, track);
    buffer_append_text(out, ",\"args\":{\"name\":");
    append_string(out, name);
    buffer_format(out, "}},\n{\"ph\":\"M\",\"name\":\"%s_sort_index\"", kind);
    append_track(out, track);
    buffer_format(out, ",\"args\":{\"sort_index\":%lld}}", (long long)order);
}

void events_name_process(struct buffer *out, int32_t pid, const char *name, int64_t order) {
    name_track(out, "process", (struct track){pid, pid}, name, order);
}

void events_name_thread(struct buffer *out, struct track track, const char *name, int64_t order) {
    name_track(out, "thread", track, name, order);
}

void events_begin_slice(struct buffer *out, struct track track, const char *category,
                        const char *name, int64_t start_ns, int64_t end_ns) {
    buffer_append_text(out, ",\n{\"ph\":\"X\",\"cat\":\"");
    buffer_append_text(out, category);
    buffer_append_text(out, "\",\"name\":");
    append_string(out, name);
    append_track(out, track);
    buffer_append_text(out, ",\"ts\":");
    append_microseconds(out, start_ns);
    buffer_append_text(out, ",\"dur\":");
    append_microseconds(out, end_ns - start_ns);
    buffer_append_text(out, ",\"args\":{");
}

void events_add_detail(void *context, const struct detail *detail) {
    struct buffer *out = context;
    if (out->data[out->size - 1] != '{')
        buffer_append_byte(out, ',');
    buffer_append_byte(out, '"');
    buffer_append_text(out, detail->key);
    buffer_append_text(out, "\":");
    if (detail->type == DETAIL_TEXT)
        text_append_json(out, detail->text, detail->text_size);
    else if (detail->type == DETAIL_BANDWIDTH || detail->type == DETAIL_SHARE)
        digits_append_real(out, detail->real);
    else
        digits_append_signed(out, detail->number);
}

void events_end_slice(struct buffer *out) {
    buffer_append_text(out, "}}");
}

static void finish_arrow_end(struct buffer *out, int64_t id, const char *name,
                             struct placed_slice slice) {
    buffer_append_text(out, ",\"cat\":\"flow\",\"name\":\"");
    buffer_append_text(out, name);
    buffer_append_text(out, "\",\"id\":");
    digits_append(out, (uint64_t)id);
    append_track(out, slice.track);
    buffer_append_text(out, ",\"ts\":");
    append_microseconds(out, slice.start_ns);
    buffer_append_byte(out, '}');
}

/* The shorter form, bind_id on the slices themselves, allows a slice only one id. Without "bp" the
 * arrow would end at the track's next slice. */
void events_add_arrow(struct buffer *out, int64_t id, const char *name, struct placed_slice from,
                      struct placed_slice to) {
    buffer_append_text(out, ",\n{\"ph\":\"s\"");
    finish_arrow_end(out, id, name, from);
    buffer_append_text(out, ",\n{\"ph\":\"f\",\"bp\":\"e\"");
    finish_arrow_end(out, id, name, to);
}

void events_add_point(struct buffer *out, int32_t pid, const char *name, const char *unit,
                      int64_t time_ns, double value) {
    buffer_append_text(out, ",\n{\"ph\":\"C\",\"name\":");
    append_string(out, name);
    buffer_append_text(out, ",\"pid\":");
    digits_append(out, (uint32_t)pid);
    buffer_append_text(out, ",\"ts\":");
    append_microseconds(out, time_ns);
    buffer_append_text(out, ",\"args\":{");
    append_string(out, unit);
    buffer_append_byte(out, ':');
    digits_append_real(out, value);
    buffer_append_text(out, "}}");
}
