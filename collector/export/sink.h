/* Where the export's text goes: a file or a stream, plain or as one gzip member. */
#pragma once

#include "base/output_file.h"

#include <stdint.h>
#include <zlib.h>

struct sink {
    struct output_file file;
    z_stream *compressor; /* or NULL */
    int64_t text_bytes, file_bytes;
};

/* Compresses if the path ends in ".gz". */
bool sink_open(struct sink *sink, const char *path, struct error *error);

bool sink_write(struct sink *sink, const char *text, size_t size, struct error *error);
bool sink_commit(struct sink *sink, struct error *error);

/* Call it in any case, after a failed open too. */
void sink_close(struct sink *sink);
