/* The files that belong to a trace: itself, those that SQLite keeps beside it, and the spool. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

#define SPOOL_SUFFIX ".spool"

/* Whether `file` is one of them, by whatever name. */
bool trace_files_include(const char *trace_path, const struct stat *file);

/* Whether SQLite has left any, which it would take for those of a new trace of that name. */
bool trace_files_has_leftovers(const char *trace_path);

/* Whether a commit without a write-ahead log is under way, or was cut off. */
bool trace_files_has_journal(const char *trace_path);

/* Removes all but the spool. */
bool trace_files_remove(const char *trace_path, struct error *error);
