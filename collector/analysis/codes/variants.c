#include "analysis/codes/variants.h"

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/map.h"

#include <stdlib.h>

enum { MOST_OPTIONS_TRIED = 256, MOST_OPTIONS_SHOWN = 4, PIECE_BYTES = 40, LEAD_BYTES = 12 };

static const char spaces[] = " \t\r\n";

struct slice {
    const char *text;
    size_t size;
};

static uint64_t hash_of(struct slice slice) {
    return map_hash(slice.text, slice.size, 0);
}

/* Takes the next option from `*at`, with the word that follows a lone -D or -I. */
static struct slice next_option(const char **at) {
    const char *start = *at + strspn(*at, spaces), *end = start + strcspn(start, spaces);
    if (end - start == 2 && start[0] == '-' && strchr("DI", start[1])) {
        end += strspn(end, spaces);
        end += strcspn(end, spaces);
    }
    *at = end;
    return (struct slice){start, (size_t)(end - start)};
}

/* "-DN" of "-DN=4". */
static struct slice name_of(struct slice option) {
    const char *equals = memchr(option.text, '=', option.size);
    return (struct slice){option.text, equals ? (size_t)(equals - option.text) : option.size};
}

/* The last of that name, or an empty slice. */
static struct slice find_option(const char *options, struct slice name) {
    struct slice found = {"", 0};
    for (struct slice option; (option = next_option(&options)).size;)
        if (name_of(option).size == name.size && memcmp(option.text, name.text, name.size) == 0)
            found = option;
    return found;
}

static void add_to_label(struct buffer *label, struct slice text) {
    buffer_append_text(label, label->size && text.size ? " " : "");
    buffer_append(label, text.text, text.size);
}

/* How many variants have each label, if the option `name` is added to the labels. */
static struct map count_labels(const struct variant *variants, const struct buffer *labels,
                               size_t count, struct slice name) {
    struct map counts = MAP_OF(size_t);
    for (size_t i = 0; i < count; i++) {
        uint64_t seed = name.size ? hash_of(find_option(variants[i].options, name)) : 0;
        ++*(size_t *)map_insert(&counts, map_hash(labels[i].data, labels[i].size, seed), NULL);
    }
    return counts;
}

static bool is_shared(const struct map *counts, const struct buffer *label) {
    const size_t *count = map_find(counts, map_hash(label->data, label->size, 0));
    return count && *count > 1;
}

/* Takes each option, in the order in which they are met, that tells more of the variants apart.
 * Returns the name of the first. */
static struct slice add_options(const struct variant *variants, struct buffer *labels,
                                size_t count) {
    struct map tried = MAP_OF(bool);
    struct slice first = {"", 0};
    size_t distinct = 1, shown = 0;
    for (size_t i = 0; i < count; i++) {
        const char *options = variants[i].options;
        for (struct slice option; distinct < count && shown < MOST_OPTIONS_SHOWN &&
                                  tried.count < MOST_OPTIONS_TRIED &&
                                  (option = next_option(&options)).size;) {
            struct slice name = name_of(option);
            bool is_new;
            map_insert(&tried, hash_of(name), &is_new);
            if (!is_new)
                continue;
            struct map counts = count_labels(variants, labels, count, name);
            for (size_t j = 0; counts.count > distinct && j < count; j++)
                add_to_label(&labels[j], find_option(variants[j].options, name));
            if (counts.count > distinct && shown++ == 0)
                first = name;
            distinct = counts.count > distinct ? counts.count : distinct;
            map_free(&counts);
        }
    }
    map_free(&tried);
    return first;
}

/* Takes the next run of characters that are not among `separators`, within `*text`. */
static struct slice next_part(struct slice *text, const char *separators) {
    const char *at = text->text, *end = at + text->size;
    while (at < end && (strchr(separators, *at) || strchr(spaces, *at)))
        at++;
    const char *start = at;
    while (at < end && !strchr(separators, *at))
        at++;
    *text = (struct slice){at, (size_t)(end - at)};
    return (struct slice){start, (size_t)(at - start)};
}

static const char line_ends[] = "\r\n", word_ends[] = " \t\r\n()[]{},;*+-/=<>";

/* In how many variants a line or a word occurs. */
struct occurrences {
    size_t count;
    const struct variant *last;
};

static struct slice source_of(const struct variant *variant) {
    return variant->source ? (struct slice){variant->source, strlen(variant->source)}
                           : (struct slice){"", 0};
}

static struct map count_parts(const struct variant *variants, size_t count,
                              const char *separators) {
    struct map counts = MAP_OF(struct occurrences);
    for (const struct variant *variant = variants; variant < variants + count; variant++) {
        struct slice text = source_of(variant);
        for (struct slice part; (part = next_part(&text, separators)).size;) {
            struct occurrences *seen = map_insert(&counts, hash_of(part), NULL);
            *seen = (struct occurrences){seen->count + (seen->last != variant), variant};
        }
    }
    return counts;
}

/* The first of the parts that the fewest variants have; empty if `count` have each. */
static struct slice rarest_part(struct slice text, const char *separators, const struct map *counts,
                                size_t count) {
    struct slice rarest = {text.text, 0};
    for (struct slice part; (part = next_part(&text, separators)).size;) {
        const struct occurrences *seen = map_find(counts, hash_of(part));
        if (seen && seen->count < count) {
            count = seen->count;
            rarest = part;
        }
    }
    return rarest;
}

/* Of a long line, whole words from a little before the rarest. */
static struct slice shorten(struct slice line, struct slice word) {
    while (line.size > 1 && strchr("{ \t", line.text[line.size - 1]))
        line.size--;
    if (line.size <= PIECE_BYTES)
        return line;
    const char *start = word.text - line.text > LEAD_BYTES ? word.text - LEAD_BYTES : line.text;
    for (const char *at = start; at < word.text; at++)
        start = strchr("(,;{", *at) ? at + 1 : start;
    while (start > line.text && start < word.text &&
           (!strchr(word_ends, start[-1]) || strchr(word_ends, *start)))
        start++;
    const char *end = line.text + line.size;
    if (end - start > PIECE_BYTES)
        for (end = start + PIECE_BYTES; end > word.text + word.size && !strchr(word_ends, *end);)
            end--;
    while (end > word.text + word.size && strchr(", \t", end[-1]))
        end--;
    return (struct slice){start, (size_t)(end - start)};
}

static void add_source(const struct variant *variants, struct buffer *labels, size_t count) {
    struct map shared = count_labels(variants, labels, count, (struct slice){0});
    if (shared.count < count) {
        struct map lines = count_parts(variants, count, line_ends);
        struct map words = count_parts(variants, count, word_ends);
        for (size_t i = 0; i < count; i++) {
            struct slice line = rarest_part(source_of(&variants[i]), line_ends, &lines, count);
            if (is_shared(&shared, &labels[i]))
                add_to_label(&labels[i],
                             shorten(line, rarest_part(line, word_ends, &words, count)));
        }
        map_free(&lines);
        map_free(&words);
    }
    map_free(&shared);
}

void variants_label(struct variant *variants, size_t count) {
    struct buffer *labels = alloc_zeroed(count, sizeof *labels);
    struct slice first_option = add_options(variants, labels, count);
    size_t *option_sizes = alloc_zeroed(count, sizeof *option_sizes);
    for (size_t i = 0; i < count; i++)
        option_sizes[i] = labels[i].size;
    add_source(variants, labels, count);
    struct map shared = count_labels(variants, labels, count, (struct slice){0});
    for (size_t i = 0; i < count; i++) {
        struct buffer *label = &labels[i];
        bool needs_number = is_shared(&shared, label);
        /* A line of source that does not single the variant out is only noise. */
        if (needs_number)
            label->size = option_sizes[i];
        if (needs_number || (label->size == 0 && first_option.size == 0))
            buffer_format(label, "%s#%zu", label->size ? " " : "", i + 1);
        else if (label->size == 0)
            buffer_format(label, "no %.*s", (int)first_option.size, first_option.text);
        variants[i].label = alloc_string(buffer_text(label));
        buffer_free(label);
    }
    map_free(&shared);
    free(option_sizes);
    free(labels);
}
