#include "analysis/call_log.h"
#include "cli/message.h"
#include "cli/trace_operand.h"
#include "cli/trace_warnings.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static bool write_lines(void *context, const char *text, size_t size, struct error *error) {
    return fwrite(text, 1, size, context) == size ||
           error_set_errno(error, "cannot write to standard output");
}

static int run(const struct invocation *invocation) {
    /* A reader such as head ends the log quietly, even under a parent that ignores the signal. */
    signal(SIGPIPE, SIG_DFL);
    struct trace *trace = trace_operand_open(invocation->operands[0]);
    if (!trace)
        return EXIT_FAILURE;
    struct error error;
    trace_warnings_print(trace);
    bool ok = call_log_write(trace, write_lines, stdout, &error);
    trace_close(trace);
    return ok ? EXIT_SUCCESS : message_fail(&error);
}

const struct command log_command = {
    .name = "log",
    .operands = "[TRACE]",
    .summary = "Print every call with its arguments and result",
    .example = "clprof log app.clprof | grep CL_INVALID",
    .max_operands = 1,
    .run = run,
};
