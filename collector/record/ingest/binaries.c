#include "record/ingest/binaries.h"

#include "record/ingest/source_cache.h"

static int64_t digest_at(struct item digests, size_t index) {
    return (int64_t)(item_word(digests, index, 0) & INT64_MAX);
}

static void set_origin(struct process *process, int64_t program_id,
                       const struct program_source *source, uint64_t ticks) {
    if (source->text && run_has_room(process->run, strlen(source->text), ticks))
        sources_set_origin(process->run->writer, program_id, source);
}

void binaries_take_taken(struct process *process, const struct parsed_info *info) {
    int64_t id = handles_id(&process->handles, info->handle, OBJECT_PROGRAM);
    struct item digests = parsed_info_find(info, ANSWER_LIST);
    struct program_source source = {0};
    for (size_t i = 0; id && i < item_word_count(digests); i++) {
        sources_add_digest(process->run->writer, id, digest_at(digests, i), NULL);
        if (!source.text)
            source = source_cache_read(digest_at(digests, i));
    }
    set_origin(process, id, &source, info->ticks);
    program_source_free(&source);
}

void binaries_take_given(struct process *process, const struct parsed_info *info) {
    struct run *run = process->run;
    int64_t id = handles_id(&process->handles, info->handle, OBJECT_PROGRAM);
    struct item digests = parsed_info_find(info, ANSWER_LIST);
    struct program_source source = sources_of_program(run->writer, id);
    if (source.text && !run->has_trimmed_sources) {
        source_cache_trim();
        run->has_trimmed_sources = true;
    }
    for (size_t i = 0; source.text && i < item_word_count(digests); i++) {
        sources_add_digest(run->writer, id, digest_at(digests, i), source.options);
        source_cache_write(digest_at(digests, i), &source);
    }
    program_source_free(&source);
}

/* It has the sources of its parts, and each of their options once. */
void binaries_link(struct process *process, const struct parsed_call *call) {
    enum { INPUT_PROGRAMS = 5 };
    struct item parts = parsed_item_at(call, INPUT_PROGRAMS);
    struct buffer text = {0}, options = {0};
    for (size_t i = 0; i < item_word_count(parts) && text.size < INFO_MAX_ANSWER_BYTES; i++) {
        struct program_source part = sources_of_program(
            process->run->writer,
            handles_id(&process->handles, item_word(parts, i, 0), OBJECT_PROGRAM));
        if (part.text)
            buffer_format(&text, "%s%s", text.size ? "\n" : "", part.text);
        if (part.text && !strstr(buffer_text(&options), part.options))
            buffer_format(&options, "%s%s", options.size ? " " : "", part.options);
        program_source_free(&part);
    }
    if (text.size) {
        buffer_text(&text);
        buffer_text(&options);
        set_origin(process, handles_id(&process->handles, call->returned, OBJECT_PROGRAM),
                   &(struct program_source){text.data, options.data}, call->end_ticks);
    }
    buffer_free(&text);
    buffer_free(&options);
}
