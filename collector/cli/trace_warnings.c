#include "cli/trace_warnings.h"

#include "base/units.h"
#include "cli/message.h"

#include <stdlib.h>
#include <string.h>

void trace_warnings_print(struct trace *trace) {
    char *state = trace_meta_text(trace, "state");
    int64_t lost = trace_meta_integer(trace, "lost_records");
    if (state && strcmp(state, "recording") == 0)
        message_print("the trace is unfinished; if its recording has died, use 'clprof recover'");
    if (state && strcmp(state, "recovered") == 0)
        message_print("the trace was recovered, so its end may be missing");
    if (lost > 0)
        message_print("%s records were lost while recording", units_count(lost).text);
    free(state);
}
