/* A file that appears under its name whole or not at all. Until then, one that was there stays. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct output_file {
    int descriptor;
    char *path;           /* as given, for messages */
    char *temporary_path; /* where the contents are meanwhile; NULL if they have no name */
    char *final_path;     /* with links followed; NULL for a stream, which is written directly */
};

enum output_kind {
    /* Written through `descriptor`. Where the file system allows, not even SIGKILL leaves a stray
     * file. "-" is standard output. */
    OUTPUT_BYTES,
    /* An empty file at `temporary_path`, for a library that opens files by name. */
    OUTPUT_NAMED,
};

/* True for "-", a pipe, a device, and the file that standard output goes to. */
bool output_file_is_stream(const char *path);

/* Fails now if the folder or an existing file cannot be written. */
bool output_file_open(struct output_file *file, const char *path, enum output_kind kind,
                      struct error *error);

bool output_file_write(struct output_file *file, const void *data, size_t size,
                       struct error *error);

/* Gives the contents their name. */
bool output_file_commit(struct output_file *file, struct error *error);

/* Call it in any case, after a failed open too. Removes contents that were not committed. */
void output_file_close(struct output_file *file);
