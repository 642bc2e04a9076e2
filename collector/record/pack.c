#include "record/pack.h"

#include "base/varint.h"
#include "intercept/api/api.h"
#include "intercept/transport/wire.h"

/* A record is: a tag; its header, if that is not the one last seen in the tag's slot; its time as a
 * step from the last record's; its start as a step back from that; and, if the body is not that of
 * the slot's last record, a mask for each 8 words of it with a difference for each set bit. */
enum { SLOTS = 64, TAG_NEW_HEADER = 0x40, TAG_CHANGED = 0x80 };

static const uint64_t zeroes[RECORD_MAX_WORDS];

/* Any slot will do for the reader. An argument is most like the last one at its index. */
static unsigned slot_of(uint64_t header, const uint64_t *record) {
    enum { INDEX_WORD = RECORD_HEAD_WORDS + 1, INDEX_SLOTS = 8 };
    uint64_t slot = (header * 0x9e3779b97f4a7c15U) >> 58;
    if (record_type(header) == API_clSetKernelArg && record_words(header) > INDEX_WORD)
        slot += record[INDEX_WORD] % INDEX_SLOTS;
    return (unsigned)(slot % SLOTS);
}

static bool is_record(uint64_t header) {
    return record_words(header) >= RECORD_HEAD_WORDS && record_words(header) <= RECORD_MAX_WORDS;
}

static uint8_t *put_step(uint8_t *out, uint64_t value, uint64_t base) {
    return varint_put(out, zigzag_encode((int64_t)(value - base)));
}

static uint8_t *put_changes(uint8_t *out, const uint64_t *record, const uint64_t *base,
                            unsigned words) {
    uint8_t *mask = out;
    for (unsigned i = RECORD_HEAD_WORDS; i < words; i++) {
        unsigned bit = (i - RECORD_HEAD_WORDS) % 8;
        if (bit == 0)
            *(mask = out++) = 0;
        uint64_t word = record[i], old = base[i];
        if (word != old) {
            *mask |= 1U << bit;
            out = put_step(out, word, old);
        }
    }
    return out;
}

size_t pack_records(const uint64_t *words, size_t count, struct buffer *out,
                    uint64_t *record_count) {
    enum { PREFETCH_WORDS = 128 };
    struct {
        uint64_t header;
        const uint64_t *record;
    } slots[SLOTS] = {0};
    uint8_t *first = (uint8_t *)buffer_reserve(out, count * (VARINT_MAX_BYTES + 1)), *next = first;
    uint64_t last_header = 0, last_ticks = 0, records = 0;
    size_t at = 0;
    while (at < count) {
        const uint64_t *record = words + at;
        __builtin_prefetch(words + (at + PREFETCH_WORDS < count ? at + PREFETCH_WORDS : at));
        uint64_t header = *(const volatile uint64_t *)record;
        unsigned size = record_words(header);
        if (!is_record(header) || size > count - at)
            break;
        unsigned slot = slot_of(header, record);
        uint8_t *tag = next++;
        *tag = (uint8_t)slot;
        const uint64_t *base = slots[slot].record;
        if (slots[slot].header != header) {
            *tag |= TAG_NEW_HEADER;
            next = varint_put(next, header);
            slots[slot].header = header;
            base = zeroes;
        }
        uint64_t ticks = record[1], differences = 0;
        next = put_step(next, ticks, last_ticks);
        next = put_step(next, ticks, record[2]);
        for (unsigned i = RECORD_HEAD_WORDS; i < size; i++)
            differences |= record[i] ^ base[i];
        if (differences) {
            *tag |= TAG_CHANGED;
            next = put_changes(next, record, base, size);
        }
        records +=
            differences || header != last_header || record_type(header) != API_clGetEventInfo;
        slots[slot].record = record;
        last_header = header;
        last_ticks = ticks;
        at += size;
    }
    out->size += (size_t)(next - first);
    *record_count += records;
    return at;
}

size_t pack_block(struct spool_records head, const uint64_t *words, size_t count,
                  struct buffer *out, uint64_t *record_count) {
    size_t start = out->size;
    spool_add(out, SPOOL_RECORDS, &head, sizeof head, NULL, 0);
    size_t taken = pack_records(words, count, out, record_count);
    struct spool_block block = {SPOOL_RECORDS, (uint32_t)(out->size - start - sizeof block)};
    memcpy(out->data + start, &block, sizeof block);
    if (taken == 0)
        out->size = start;
    return taken;
}

static inline bool get_step(const uint8_t **in, const uint8_t *end, uint64_t *step) {
    if (!varint_get(in, end, step))
        return false;
    *step = (uint64_t)zigzag_decode(*step);
    return true;
}

static bool apply_changes(const uint8_t **in, const uint8_t *end, uint64_t *record,
                          unsigned words) {
    for (unsigned first = RECORD_HEAD_WORDS; first < words; first += 8) {
        if (*in == end)
            return false;
        for (unsigned mask = *(*in)++; mask; mask &= mask - 1) {
            unsigned i = first + (unsigned)__builtin_ctz(mask);
            uint64_t step;
            if (i >= words || !get_step(in, end, &step))
                return false;
            record[i] += step;
        }
    }
    return true;
}

bool pack_expand(const uint8_t *bytes, size_t size, struct buffer *out) {
    struct {
        uint64_t header;
        size_t offset;
    } slots[SLOTS] = {0};
    const uint8_t *end = bytes + size;
    size_t limit = out->size + WIRE_MAX_RING_BYTES;
    for (uint64_t ticks = 0; bytes < end;) {
        unsigned tag = *bytes++, slot = tag % SLOTS;
        uint64_t header = slots[slot].header, step, length;
        if (((tag & TAG_NEW_HEADER) && !varint_get(&bytes, end, &header)) || !is_record(header) ||
            !get_step(&bytes, end, &step) || !get_step(&bytes, end, &length) || out->size > limit)
            return false;
        size_t record_bytes = record_words(header) * sizeof(uint64_t);
        uint64_t *record = (uint64_t *)buffer_reserve(out, record_bytes);
        memcpy(record, tag & TAG_NEW_HEADER ? (const char *)zeroes : out->data + slots[slot].offset,
               record_bytes);
        ticks += step;
        *(struct record *)record = (struct record){header, ticks, ticks - length};
        if ((tag & TAG_CHANGED) && !apply_changes(&bytes, end, record, record_words(header)))
            return false;
        slots[slot].header = header;
        slots[slot].offset = out->size;
        out->size += record_bytes;
    }
    return true;
}
