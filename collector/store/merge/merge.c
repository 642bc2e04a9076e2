#include "store/merge/merge.h"

#include "store/merge/copy.h"
#include "store/merge/notices.h"
#include "store/merge/settings.h"

static bool add_input(struct copy *copy, const struct merge_input *input,
                      struct merge_notices *notices, struct error *error) {
    struct trace *trace = merge_input_open(input, error);
    bool ok = trace && copy_input(copy, trace, input->origin_ns, error) &&
              merge_settings_add(copy->writer, trace, error) &&
              merge_notices_add(notices, trace, input, error) && writer_commit(copy->writer, error);
    trace_close(trace);
    return ok;
}

bool merge_write(const struct merge_plan *plan, struct writer *writer,
                 const struct progress *progress, struct error *error) {
    struct copy copy = copy_start(writer, progress);
    struct merge_notices notices = merge_notices_start();
    for (size_t i = 0; i < plan->inputs.count; i++)
        copy.total_rows += (double)plan->inputs.items[i].row_count;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->inputs.count; i++)
        ok = add_input(&copy, &plan->inputs.items[i], &notices, error);
    if (ok) {
        merge_settings_finish(writer, plan);
        merge_notices_write(&notices, plan, writer);
    }
    merge_notices_free(&notices);
    copy_free(&copy);
    return ok;
}
