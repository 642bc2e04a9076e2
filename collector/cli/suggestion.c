#include "cli/suggestion.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { SHORT_NAME = 4, SHORTEST_ABBREVIATION = 2 };

/* Whether so many letters added, dropped, changed or swapped turn the word into the name. */
static bool is_within(const char *word, size_t length, const char *name, size_t slips) {
    for (; length > 0 && tolower((unsigned char)*word) == *name; length--)
        word++, name++;
    if (length == 0 || !*name)
        return length + strlen(name) <= slips;
    if (slips-- == 0)
        return false;
    bool is_swapped = length > 1 && name[1] && word[0] == name[1] && word[1] == name[0];
    return is_within(word + 1, length - 1, name, slips) ||
           is_within(word, length, name + 1, slips) ||
           is_within(word + 1, length - 1, name + 1, slips) ||
           (is_swapped && is_within(word + 2, length - 2, name + 2, slips));
}

void suggestion_offer(struct suggestion *suggestion, const char *name) {
    /* Two slips would turn almost any short word into a short name. */
    size_t most = strlen(name) <= SHORT_NAME ? 1 : 2, slips = 0;
    bool is_abbreviation = suggestion->length >= SHORTEST_ABBREVIATION &&
                           strncmp(suggestion->word, name, suggestion->length) == 0;
    while (!is_abbreviation && !is_within(suggestion->word, suggestion->length, name, slips))
        if (++slips > most)
            return;
    if (!suggestion->name || slips < suggestion->slips) {
        suggestion->name = name;
        suggestion->slips = slips;
    }
}
