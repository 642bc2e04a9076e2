/* What a rule works with. To add one, define `void rule_NAME(struct advisor *)` in a file of rules/
 * and list it in rules.def. A rule judges from the statistics and never scans calls or commands.
 * Wrong advice is worse than none: when in doubt, it adds nothing. */
#pragma once

#include "analysis/advice/advice.h"
#include "analysis/amount.h"
#include "analysis/verdict.h"
#include "base/units.h"

struct advisor {
    struct analysis *analysis; /* the part that the rule judges */
    struct verdict verdict;
    const struct statistics *statistics;
    struct advice *advice;
    const char *rule;       /* the one that is running */
    int64_t working_ns;     /* from the first command to the last; 0 if none was timed */
    int64_t own_working_ns; /* the same, less clprof's cost */
    int64_t least_stake_ns; /* worth a finding */
    /* A rule that cannot read the trace sets both. */
    bool has_failed;
    struct error *error;
};

#define RULE(function, name, part) void rule_##function(struct advisor *advisor);
#include "analysis/advice/rules.def"
#undef RULE

/* Returns a finding to fill in, valid until the next is added, or NULL if too little is at stake. A
 * stake of UNKNOWN is always enough. `action` is a literal. */
struct finding *advisor_add(struct advisor *advisor, int64_t stake_ns, const char *action);

/* Likewise, with the pattern's device and instance. */
struct finding *advisor_add_pattern(struct advisor *advisor,
                                    const struct pattern_statistics *pattern, int64_t stake_ns,
                                    const char *action);

/* The next record of this pattern after `previous`, or the first after NULL. */
const struct pattern_statistics *advisor_next_pattern(const struct advisor *advisor,
                                                      enum pattern pattern,
                                                      const struct pattern_statistics *previous);

#define FOR_EACH_PATTERN(record, advisor, pattern)                                                 \
    for (const struct pattern_statistics *(record) = NULL;                                         \
         ((record) = advisor_next_pattern(advisor, pattern, record));)

/* The record with the most `time_ns`, or NULL. Processes may run side by side, so their times
 * cannot be added. */
const struct pattern_statistics *advisor_longest_pattern(const struct advisor *advisor,
                                                         enum pattern pattern);

/* The time at stake in all findings of a rule that ran earlier. */
int64_t advisor_stake_of(const struct advisor *advisor, const char *rule);

/* A time on the host, less the share of all such time that is clprof's own cost. */
int64_t advisor_without_overhead(const struct advisor *advisor, int64_t time_ns);

/* Whether a rule that ran earlier has a finding. */
bool advisor_has_found(const struct advisor *advisor, const char *rule);

bool advisor_device_is(const struct advisor *advisor, int64_t device_id, const char *type);

/* The driver's answer to a numeric clGetDeviceInfo query, or UNKNOWN. */
int64_t advisor_device_number(struct advisor *advisor, int64_t device_id, int query);

enum memory_kind { MEMORY_KIND_UNKNOWN, MEMORY_KIND_OWN, MEMORY_KIND_HOST };

/* Whether the device has memory of its own behind a bus, or works in the host's. */
enum memory_kind advisor_memory_kind(struct advisor *advisor, int64_t device_id);

struct unit_text advice_percent(int64_t part, int64_t whole); /* "37%" */
struct unit_text advice_rate(double gb_per_s);                /* "7.1 GB/s" */

/* "300 writes of 3.50 MiB on average" */
void advice_append_copies(const struct pattern_statistics *copies, struct buffer *out);

/* Compilers spill a few values on purpose, where that buys occupancy. */
enum { LEAST_SPILL_BYTES = 32 };

/* A rule about how kernels are launched. */
struct shape_rule {
    const char *action;
    /* The share of the launches' time that is at stake: 0 if the rule does not apply. */
    double (*judge)(struct advisor *advisor, const struct kernel_statistics *launches,
                    const struct shape *shape);
    /* Ends the evidence, which so far says what was launched, and writes the change. */
    void (*describe)(const struct shape *shape, struct finding *finding);
};

/* Adds a finding for each kernel and device, which describes the shape with the most at stake. */
void advisor_judge_shapes(struct advisor *advisor, const struct shape_rule *rule);

/* How many kernels ran side by side on average. Together they may fill the device. */
double advisor_concurrency(const struct advisor *advisor, int64_t device_id);

int64_t shape_group_size(const struct shape *shape); /* 0 if the driver chose it */
