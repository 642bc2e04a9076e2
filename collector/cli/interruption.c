#include "cli/interruption.h"

#include "base/alloc.h"

#include <signal.h>

static volatile sig_atomic_t pending;

static void note(int number) {
    pending = number;
}

void interruption_watch(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        struct sigaction old, action = {.sa_handler = note, .sa_flags = SA_RESETHAND | SA_RESTART};
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
    }
}

bool interruption_is_pending(void) {
    return pending != 0;
}

void interruption_deliver(void) {
    if (pending)
        raise(pending);
}
