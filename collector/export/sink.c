#include "export/sink.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <string.h>

/* Level 3 is as fast as level 1 on this text, and smaller; the default takes three times as long.
 */
enum { LEVEL = 3, GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8, CHUNK_BYTES = 1 << 16 };

bool sink_open(struct sink *sink, const char *path, struct error *error) {
    *sink = (struct sink){0};
    if (!output_file_open(&sink->file, path, OUTPUT_BYTES, error))
        return false;
    const char *suffix = strrchr(path, '.');
    if (!suffix || strcmp(suffix, ".gz") != 0)
        return true;
    sink->compressor = alloc_zeroed(1, sizeof *sink->compressor);
    int status = deflateInit2(sink->compressor, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                              Z_DEFAULT_STRATEGY);
    return status == Z_OK || error_set(error, "cannot compress %s: %s", path, zError(status));
}

static bool store(struct sink *sink, const void *data, size_t size, struct error *error) {
    sink->file_bytes += (int64_t)size;
    return output_file_write(&sink->file, data, size, error);
}

static bool drain(struct sink *sink, int flush, struct error *error) {
    z_stream *stream = sink->compressor;
    Bytef chunk[CHUNK_BYTES];
    size_t size;
    do {
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        deflate(stream, flush);
        size = sizeof chunk - stream->avail_out;
        stream->next_out = NULL;
        if (!store(sink, chunk, size, error))
            return false;
    } while (size == sizeof chunk);
    return true;
}

bool sink_write(struct sink *sink, const char *text, size_t size, struct error *error) {
    sink->text_bytes += (int64_t)size;
    if (!sink->compressor)
        return store(sink, text, size, error);
    for (size_t done = 0; done < size; done += CHUNK_BYTES) {
        sink->compressor->next_in = (Bytef *)text + done;
        sink->compressor->avail_in = size - done < CHUNK_BYTES ? (uInt)(size - done) : CHUNK_BYTES;
        if (!drain(sink, Z_NO_FLUSH, error))
            return false;
    }
    return true;
}

bool sink_commit(struct sink *sink, struct error *error) {
    return (!sink->compressor || drain(sink, Z_FINISH, error)) &&
           output_file_commit(&sink->file, error);
}

void sink_close(struct sink *sink) {
    if (sink->compressor)
        deflateEnd(sink->compressor);
    free(sink->compressor);
    output_file_close(&sink->file);
}
