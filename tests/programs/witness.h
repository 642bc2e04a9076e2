/* The test programs' own account of what they did, to hold a trace against. Each line goes to
 * stdout in one write, so the account survives any death and mixes well between processes:
 *
 *     call PID TID FUNCTION RESULT BEFORE_NS AFTER_NS
 *     saw KEY VALUE
 */
#pragma once

#include <CL/cl.h>
#include <stdbool.h>
#include <stdint.h>

/* CLOCK_MONOTONIC. */
int64_t witness_now_ns(void);

/* Notes a call that began at `before_ns` and has just returned. Returns `result`; keeps errno. */
cl_int witness_call(const char *function, cl_int result, int64_t before_ns);

/* Notes something that the program observed. */
__attribute__((format(printf, 2, 3))) void witness_saw(const char *key, const char *format, ...);

/* Stops noting calls, for loops too long to list. Call it before starting threads. */
void witness_mute(void);

/* Ends the program with status 99. */
_Noreturn void witness_fail(const char *what);

static inline void witness_require(bool holds, const char *what) {
    if (!holds)
        witness_fail(what);
}

/* Evaluates `call`, which gives a status, and notes it under `name`. */
#define WITNESS(name, call)                                                                        \
    ({                                                                                             \
        int64_t before_ns_ = witness_now_ns();                                                     \
        witness_call(name, call, before_ns_);                                                      \
    })

/* The same for a `call` that gives an object, and its status in `status_`. It has to succeed. */
#define WITNESS_OBJECT(name, call)                                                                 \
    ({                                                                                             \
        cl_int status_ = CL_SUCCESS;                                                               \
        int64_t before_ns_ = witness_now_ns();                                                     \
        __auto_type object_ = call;                                                                \
        witness_require(witness_call(name, status_, before_ns_) == CL_SUCCESS, name);              \
        object_;                                                                                   \
    })

/* A call that may fail, one that has to succeed, and one whose last parameter is errcode_ret. */
#define TRY(function, ...) WITNESS(#function, function(__VA_ARGS__))
#define CALL(function, ...) witness_require(TRY(function, __VA_ARGS__) == CL_SUCCESS, #function)
#define MAKE(function, ...) WITNESS_OBJECT(#function, function(__VA_ARGS__, &status_))
