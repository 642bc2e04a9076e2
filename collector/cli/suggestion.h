/* Guesses which name a mistyped word was meant to be. */
#pragma once

#include <stddef.h>

/* Set `word` and `length`, then offer every name. */
struct suggestion {
    const char *word;
    size_t length;
    const char *name; /* the likeliest so far, or NULL if none is near */
    size_t slips;
};

void suggestion_offer(struct suggestion *suggestion, const char *name);
