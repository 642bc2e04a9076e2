#include "base/abbreviate.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/map.h"

#include <stdbool.h>
#include <stdlib.h>

enum { GAP_BYTES = 2, MOST_FORKS = 3, LEAST_PIECE_BYTES = 3 };

struct sorted_text {
    const char *text;
    size_t index;
    size_t shared_bytes; /* with the text before; SIZE_MAX if they are equal */
};

/* The last few places at which a text parts from others, falling. */
struct forks {
    size_t at[MOST_FORKS];
    size_t count;
};

static int compare_texts(const void *a, const void *b) {
    return strcmp(((const struct sorted_text *)a)->text, ((const struct sorted_text *)b)->text);
}

static size_t count_shared_bytes(const char *a, const char *b) {
    size_t size = 0;
    while (a[size] && a[size] == b[size])
        size++;
    return a[size] == b[size] ? SIZE_MAX : size;
}

/* The further a text is from this one in sorted order, the less it shares with it. */
static struct forks find_forks(const struct sorted_text *sorted, size_t count, size_t place,
                               size_t most) {
    struct forks forks = {0};
    size_t up = place, down = place + 1, above = SIZE_MAX, below = SIZE_MAX;
    for (size_t last = SIZE_MAX; forks.count < most && last > 0;) {
        for (; above >= last; up -= up > 0)
            above = up > 0 ? sorted[up].shared_bytes : 0;
        for (; below >= last; down++)
            below = down < count ? sorted[down].shared_bytes : 0;
        last = forks.at[forks.count++] = above > below ? above : below;
    }
    return forks;
}

static size_t start_of_character(const char *text, size_t at) {
    while (at > 0 && (text[at] & 0xc0) == 0x80)
        at--;
    return at;
}

static void append_piece(struct buffer *out, const char *text, size_t from, size_t to, size_t *done,
                         const char *gap) {
    from = start_of_character(text, from);
    to = start_of_character(text, to);
    if (from > *done)
        buffer_append_text(out, gap);
    from = from > *done ? from : *done;
    if (to > from)
        buffer_append(out, text + from, to - from);
    *done = to > *done ? to : *done;
}

/* The start, and a piece around each fork that lies beyond that. */
static char *abbreviate(const char *text, struct forks forks, size_t room, const char *gap) {
    size_t piece = 0, pieces = 0, size = strlen(text);
    for (size_t wanted = 1; wanted <= forks.count && forks.at[wanted - 1] >= piece; wanted++) {
        if (room < (wanted + 1) * (LEAST_PIECE_BYTES + GAP_BYTES))
            break;
        pieces = wanted;
        piece = room / (wanted + 1) - GAP_BYTES;
    }
    if (pieces == 0)
        return NULL;
    struct buffer out = {0};
    size_t done = 0;
    append_piece(&out, text, 0, piece, &done, gap);
    while (pieces-- > 0) {
        size_t to = forks.at[pieces] + 1 + piece / 3;
        to = to < size ? to : size;
        append_piece(&out, text, to > piece ? to - piece : 0, to, &done, gap);
    }
    append_piece(&out, text, size, size, &done, gap);
    buffer_text(&out);
    return out.data;
}

/* Whether different texts have got one abbreviation. */
static bool has_clash(const struct sorted_text *sorted, char *const *results, size_t count) {
    struct map seen = MAP_OF(bool);
    bool is_new = true;
    for (size_t i = 0; is_new && i < count; i++) {
        const char *result = results[sorted[i].index];
        if (result && sorted[i].shared_bytes != SIZE_MAX)
            map_insert(&seen, map_hash(result, strlen(result), 0), &is_new);
    }
    map_free(&seen);
    return !is_new;
}

char **abbreviate_all(const char *const *texts, size_t count, size_t room, size_t head_bytes,
                      const char *gap) {
    struct sorted_text *sorted = alloc_zeroed(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct sorted_text){texts[i], i, 0};
    qsort(sorted, count, sizeof *sorted, compare_texts);
    for (size_t i = 1; i < count; i++)
        sorted[i].shared_bytes = count_shared_bytes(sorted[i - 1].text, sorted[i].text);
    char **results = alloc_zeroed(count, sizeof *results);
    /* Fewer pieces are longer, and easier to read. */
    for (size_t most = 1; most <= MOST_FORKS && (most == 1 || has_clash(sorted, results, count));
         most++) {
        for (size_t i = 0; i < count; i++) {
            if (strlen(sorted[i].text) <= room)
                continue;
            struct forks forks = find_forks(sorted, count, i, most);
            char **result = &results[sorted[i].index];
            free(*result);
            *result =
                forks.at[0] >= head_bytes ? abbreviate(sorted[i].text, forks, room, gap) : NULL;
        }
    }
    free(sorted);
    return results;
}

void abbreviations_free(char **abbreviations, size_t count) {
    for (size_t i = 0; abbreviations && i < count; i++)
        free(abbreviations[i]);
    free(abbreviations);
}
