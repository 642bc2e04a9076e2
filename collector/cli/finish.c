#include "cli/finish.h"

#include "base/alloc.h"
#include "base/text.h"
#include "cli/captures_print.h"
#include "cli/message.h"
#include "cli/stages.h"
#include "cli/summary.h"
#include "record/draft.h"
#include "store/trace_files.h"

#include <stdlib.h>

/* Frees the ingest. `*is_usable` tells whether a later recovery could do better. */
static bool store(struct ingest *ingest, const struct finish_options *options, bool *is_usable,
                  bool *has_moved, struct error *error) {
    struct stages stages = {.is_quiet = options->is_quiet,
                            .is_interrupted = options->is_interrupted,
                            .context = options->context};
    struct progress progress = stages_begin(&stages, "Storing the trace");
    struct writer *writer = stages.writer =
        ingest_has_lost_trace(ingest) ? NULL : ingest_finish(ingest, &progress, error);
    const char *state = options->is_recovery || !ingest_has_end(ingest) ? "recovered" : "complete";
    /* SQLite removes its log by name, and the name of a trace that is gone may be another's. */
    bool ok = writer &&
              stages_finish_trace(&stages, writer_trace(writer), FINISH_RECORDING, error) &&
              !ingest_has_lost_trace(ingest) && writer_finish(writer, state, error);
    stages_end(&stages);
    *is_usable = ingest_has_begun(ingest);
    *has_moved = ingest_has_lost_trace(ingest);
    ingest_free(ingest);
    return ok && !*has_moved;
}

/* Makes the trace from the whole spool, and leaves what is in its place until that has worked. */
static bool store_draft(const struct destination *destination, const struct finish_options *options,
                        bool *is_usable, struct error *error) {
    const char *path = destination->trace_path;
    *is_usable = false; /* a refusal says itself what to do */
    if (!draft_may_replace(destination, error))
        return false;
    char *draft_path = alloc_format("%s" DRAFT_SUFFIX, path);
    struct ingest *ingest = ingest_create(destination->spool, path);
    ingest_divert(ingest, draft_path);
    bool has_moved, ok = store(ingest, options, is_usable, &has_moved, error);
    if (has_moved)
        error_set(error, "%s was removed while it was written", draft_path);
    *is_usable &= !ok;
    ok = ok && draft_publish(draft_path, path, error);
    trace_files_remove(draft_path, &(struct error){0});
    free(draft_path);
    return ok;
}

bool finish_trace(struct ingest *ingest, struct destination *destination,
                  const struct finish_options *options) {
    struct error error;
    bool is_usable = false, has_moved = false;
    bool ok = ingest ? store(ingest, options, &is_usable, &has_moved, &error)
                     : store_draft(destination, options, &is_usable, &error);
    if (has_moved && destination_follow(destination, &error)) {
        message_print("the trace was removed or moved during the run; making %s from the spool",
                      destination->trace_path);
        ok = store_draft(destination, options, &is_usable, &error);
    }
    ok = ok && draft_is_in_place(destination, &error);
    is_usable &= destination_is_claimed(destination);
    char *path = alloc_string(destination->trace_path);
    destination_close(destination, !ok);
    if (!ok || !summary_print(path, options->is_quiet, &error))
        message_fail(&error);
    if (ok)
        captures_print(path, options->is_quiet);
    if (!ok && is_usable)
        message_print("the records are safe in %s" SPOOL_SUFFIX
                      "; 'clprof recover %s' makes the trace from them",
                      path, text_shell_word(path).text);
    free(path);
    return ok;
}
