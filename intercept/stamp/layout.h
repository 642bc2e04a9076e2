/* What a stamped copy of a kernel and the host agree on.
 *
 * The copy has one more parameter than the program's kernel: the address of the launch's slot in a
 * log. It is a plain number, since the driver does more work at each launch for a buffer. So the
 * driver does not know that a launch uses the log, which must outlive it.
 *
 * The log is a row of starts followed by STAMP_WAYS rows of ends. A warp picks its row by its
 * multiprocessor, which spreads the stores over several cache lines. The launch ended at the latest
 * of its ends. Each stamp is %globaltimer, in nanoseconds. */
#pragma once

enum {
    STAMP_SLOTS = 8192,
    STAMP_WAYS = 8,
    STAMP_ROW_WORDS = STAMP_SLOTS + 16, /* so that a slot's words differ in their cache sets */
    STAMP_LOG_BYTES = (1 + STAMP_WAYS) * STAMP_ROW_WORDS * 8,
};
