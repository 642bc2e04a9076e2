/* The first work-item stores the time on entry. Each way out of the kernel jumps to a block that
 * stores the time again.
 *
 * A store to the host's memory takes the device about 0.5 ns, so if every warp of a large grid made
 * one, a 57 us kernel would take 230. A warp therefore stores only if it may be the last to end. A
 * GPU starts the groups in order, and at most about ITEMS_PER_CYCLE work-items a cycle. So the last
 * group, which always stores, starts after every warp that ran for less time than it takes to start
 * the work-items behind it. SLACK_CYCLES spares the briefest warps too, and bounds the error. The
 * first group always stores as well, so that no launch ends before it starts.
 *
 * Every warp runs these instructions, so most leave each block early. One that ran for LONG_CYCLES
 * stores without working out its place: hardly any grid has so many work-items behind it. */
#include "intercept/stamp/rewrite.h"

#include "intercept/stamp/layout.h"

#include <string.h>

enum { ITEMS_PER_CYCLE = 256, SLACK_CYCLES = 400, LONG_CYCLES = 16384 };

#define PREFIX "clprof_stamp_"

/* Opens a scope in which %at is the address of the slot. */
#define OPEN_SCOPE                                                                                 \
    "\t{\n"                                                                                        \
    "\t.reg .pred %%due, %%last;\n"                                                                \
    "\t.reg .b32 %%a, %%b, %%c, %%d, %%cycles;\n"                                                  \
    "\t.reg .b64 %%at, %%now;\n"                                                                   \
    "\tld.param.u64 %%at, [" PREFIX "slot];\n"

static void write_start(FILE *out) {
    fprintf(out, "\n\t.reg .b32 " PREFIX "began;\n"
                 "\tmov.u32 " PREFIX "began, %%clock;\n" OPEN_SCOPE "\tmov.u32 %%a, %%ctaid.x;\n"
                 "\tsetp.ne.u32 %%due, %%a, 0;\n"
                 "\t@%%due bra.uni " PREFIX "body;\n");
    for (const char *axis = "xyz"; *axis; axis++)
        fprintf(out,
                "\tmov.u32 %%b, %%tid.%c;\n"
                "\tor.b32 %%a, %%a, %%b;\n"
                "\tmov.u32 %%b, %%ctaid.%c;\n"
                "\tor.b32 %%a, %%a, %%b;\n",
                *axis, *axis);
    fputs("\tsetp.eq.u32 %due, %a, 0;\n"
          "\t@%due mov.u64 %now, %globaltimer;\n"
          "\t@%due st.global.u64 [%at], %now;\n" PREFIX "body:\n"
          "\t}\n",
          out);
}

/* %a becomes the number of groups behind this one, and %b the size of a group. */
static void write_end(FILE *out) {
    fprintf(out,
            "\n" PREFIX "end:\n" OPEN_SCOPE "\tmov.u32 %%cycles, %%clock;\n"
            "\tsub.u32 %%cycles, %%cycles, " PREFIX "began;\n"
            "\tsetp.gt.u32 %%due, %%cycles, %d;\n"
            "\t@%%due bra " PREFIX "store;\n"
            "\tmov.u32 %%a, 0;\n"
            "\tmov.u32 %%b, 1;\n",
            LONG_CYCLES);
    for (const char *axis = "zyx"; *axis; axis++)
        fprintf(out,
                "\tmov.u32 %%c, %%nctaid.%c;\n"
                "\tmad.lo.u32 %%a, %%a, %%c, %%c;\n"
                "\tmov.u32 %%c, %%ctaid.%c;\n"
                "\tnot.b32 %%c, %%c;\n"
                "\tadd.u32 %%a, %%a, %%c;\n"
                "\tmov.u32 %%c, %%ntid.%c;\n"
                "\tmul.lo.u32 %%b, %%b, %%c;\n",
                *axis, *axis, *axis);
    fprintf(out,
            "\tsetp.eq.u32 %%last, %%a, 0;\n"
            "\tmov.u32 %%c, %%ctaid.x;\n"
            "\tmov.u32 %%d, %%ctaid.y;\n"
            "\tor.b32 %%c, %%c, %%d;\n"
            "\tmov.u32 %%d, %%ctaid.z;\n"
            "\tor.b32 %%c, %%c, %%d;\n"
            "\tsetp.eq.or.u32 %%last, %%c, 0, %%last;\n"
            "\tmul.lo.u32 %%c, %%a, %%b;\n"
            "\tdiv.u32 %%c, %%c, %d;\n"
            "\tadd.u32 %%c, %%c, %d;\n"
            "\tsetp.gt.or.u32 %%due, %%cycles, %%c, %%last;\n"
            "\t@!%%due ret;\n" PREFIX "store:\n"
            "\tmov.u32 %%a, %%smid;\n"
            "\trem.u32 %%a, %%a, %d;\n"
            "\tadd.u32 %%a, %%a, 1;\n"
            "\tmad.wide.u32 %%at, %%a, %d, %%at;\n"
            "\tmov.u64 %%now, %%globaltimer;\n"
            "\tst.global.u64 [%%at], %%now;\n"
            "\t}\n"
            "\tret;\n",
            ITEMS_PER_CYCLE, SLACK_CYCLES, STAMP_WAYS, STAMP_ROW_WORDS * 8);
}

static const char timer_kernel[] =
    ".entry " REWRITE_TIMER_NAME "(.param .u64 .ptr .global .align 8 log)\n"
    "{\n"
    "\t.reg .pred %p;\n"
    "\t.reg .b32 %left;\n"
    "\t.reg .b64 %at, %before, %now, %step, %least;\n"
    "\tmov.u32 %left, 256;\n"
    "\tmov.u64 %least, 0xffffffff;\n"
    "\tmov.u64 %now, %globaltimer;\n"
    "again:\n"
    "\tmov.u64 %before, %now;\n"
    "\tmov.u64 %now, %globaltimer;\n"
    "\tsub.u64 %step, %now, %before;\n"
    "\tsetp.ne.u64 %p, %step, 0;\n"
    "\t@%p min.u64 %least, %least, %step;\n"
    "\tsub.u32 %left, %left, 1;\n"
    "\tsetp.ne.u32 %p, %left, 0;\n"
    "\t@%p bra again;\n"
    "\tld.param.u64 %at, [log];\n"
    "\tst.global.u64 [%at], %now;\n"
    "\tst.global.u64 [%at+8], %least;\n"
    "\tst.global.u64 [%at+16], %at;\n"
    "\tret;\n"
    "}\n";

static void write_between(const char *start, const char *end, FILE *out) {
    fwrite(start, 1, (size_t)(end - start), out);
}

static void write_body(struct ptx_span body, FILE *out) {
    const char *written = body.start;
    for (struct ptx_span token; ptx_length(token = ptx_next_token(&body)) > 0;) {
        if (ptx_is(token, "ret") || ptx_is(token, "ret.uni") || ptx_is(token, "exit")) {
            write_between(written, token.start, out);
            fputs("bra " PREFIX "end", out);
            written = token.end;
        }
    }
    write_between(written, body.end, out);
}

static void write_kernel(const struct ptx_item *kernel, FILE *out) {
    write_between(kernel->text.start, kernel->name.start, out);
    fputs(REWRITE_PLAIN_NAME, out);
    write_between(kernel->name.end, kernel->text.end, out);
    fputc('\n', out);

    struct ptx_span parameters = kernel->parameters;
    write_between(kernel->text.start, parameters.end, out);
    fprintf(out, "%s\t.param .u64 " PREFIX "slot\n",
            ptx_length(ptx_next_token(&parameters)) > 0 ? "," : "\n");
    write_between(kernel->parameters.end, kernel->body.start, out);
    write_start(out);
    write_body(kernel->body, out);
    write_end(out);
    fputs("}\n", out);
    fputs(timer_kernel, out);
}

static bool has_token(struct ptx_span text, const char *word) {
    return ptx_mentions(text, (struct ptx_span){word, word + strlen(word)});
}

static bool is_wanted_kernel(const struct ptx_item *item, const char *name) {
    return item->kind == PTX_KERNEL && ptx_is(item->name, name);
}

/* The copy's module has no other kernel, and its own has other parameters. */
static bool refers_to_kernel(struct ptx_span body, struct ptx_span ptx) {
    if (!memmem(body.start, (size_t)ptx_length(body), "call", strlen("call")))
        return false;
    for (struct ptx_item item; (item = ptx_next_item(&ptx)).kind > PTX_UNKNOWN;)
        if (item.kind == PTX_KERNEL && ptx_mentions(body, item.name))
            return true;
    return false;
}

static enum stamp_refusal judge(struct ptx_span ptx, const char *name) {
    if (memmem(ptx.start, (size_t)ptx_length(ptx), PREFIX, strlen(PREFIX)))
        return STAMP_UNKNOWN_PTX;
    unsigned found = 0;
    bool has_long_addresses = false;
    struct ptx_span rest = ptx;
    for (struct ptx_item item; (item = ptx_next_item(&rest)).kind != PTX_END;) {
        bool is_wanted = is_wanted_kernel(&item, name), may_run = item.kind == PTX_FUNCTION;
        found += is_wanted;
        if (item.kind == PTX_HEADER && has_token(item.text, ".address_size"))
            has_long_addresses = has_token(item.text, "64");
        if (item.kind == PTX_UNKNOWN || (is_wanted && refers_to_kernel(item.body, ptx)))
            return STAMP_UNKNOWN_PTX;
        if (item.kind == PTX_VARIABLE ||
            ((is_wanted || may_run) && has_token(item.body, ".global")))
            return STAMP_VARIABLES;
        if (((is_wanted || may_run) && has_token(item.body, "trap")) ||
            (may_run && has_token(item.body, "exit")))
            return STAMP_TRAPS;
    }
    return found == 1 && has_long_addresses ? STAMP_ACCEPTED : STAMP_UNKNOWN_PTX;
}

/* The metadata only answers queries, and the driver refuses any that names an absent kernel. */
enum stamp_refusal rewrite_kernel(struct ptx_span ptx, const char *name, FILE *out) {
    enum stamp_refusal refusal = judge(ptx, name);
    for (struct ptx_item item; !refusal && (item = ptx_next_item(&ptx)).kind != PTX_END;) {
        if (is_wanted_kernel(&item, name)) {
            write_kernel(&item, out);
        } else if (item.kind != PTX_KERNEL && item.kind != PTX_METADATA) {
            write_between(item.text.start, item.text.end, out);
            fputc('\n', out);
        }
    }
    return refusal;
}
