/* The map is an offset, host time minus device time, that changes slowly with the device's time.
 * Each command limits the offset from below and above: a bound. A batch is mapped in four passes.
 *
 * 1. Screening drops the timestamps that contradict their own command. A command that contradicts
 *    both those before and those after it is outvoted, and has no say in the map.
 * 2. Each command joins an epoch, which is a stretch in which the device's clock did not step back.
 * 3. The fit threads a line through each epoch's bounds, and moves it only where a bound demands.
 * 4. Each command is placed by that line and keeps its length, so that the fit's error can shift a
 *    command and never stretches it. */
#include "record/ingest/device_clock.h"

#include "base/alloc.h"
#include "base/map.h"
#include "store/rows.h"

#include <stdlib.h>
#include <string.h>

enum {
    DRIFT_DIVISOR = 2000,   /* the offset may change by 500 ppm, the most that NTP slews */
    QUEUED_SLACK_NS = 1000, /* how far outside its enqueue call a driver stamps QUEUED */
    TOLERANCE_NS = 100000,  /* a contradiction beyond this is a step, or nonsense */
    PLAY_DIVISOR = 200,     /* a command is drawn at most 0.5% longer or shorter than it was, */
    PLAY_NS = 50,           /* and this much more */
    LOOK_AHEAD = 8,         /* commands that are asked about a contradiction */
    MAX_EPOCHS = 4,
    MAX_KNOTS = 1 << 15,
    MAX_QUEUE_ENDS = 1 << 16, /* past this they are forgotten; most are of released queues */
};

#define LATEST_DEVICE_NS (INT64_C(1) << 62)

struct knot {
    int64_t device_ns, offset_ns;
};

/* At `device_ns` the offset lies between these. */
struct bound {
    int64_t device_ns, low_ns, high_ns;
};

typedef ARRAY(struct bound) bound_list;

/* A stretch in which the device's clock did not step back. */
struct epoch {
    struct bound latest; /* a rough fix, to tell which epoch a command belongs to */
    ARRAY(struct knot) knots;
    /* Of the batch in hand. Apart, each of these is mostly in order as it comes. */
    bound_list queued, ran;
};

struct queue_end {
    const struct epoch *epoch;
    int64_t enqueue_end_ns, device_ns, host_ns;
};

struct device_clock {
    struct epoch epochs[MAX_EPOCHS];
    unsigned epoch_count; /* ever; the newest replaces the oldest */
    struct map queue_ends;
    struct timestamps previous;
    struct bound agreed;          /* by the commands so far, if `epoch_count` > 0 */
    ARRAY(struct epoch *) chosen; /* by command */
    bound_list merged;
};

static int64_t least(int64_t one, int64_t other) {
    return one < other ? one : other;
}

static int64_t most(int64_t one, int64_t other) {
    return one > other ? one : other;
}

static int64_t within(int64_t offset_ns, struct bound bound) {
    return most(bound.low_ns, least(offset_ns, bound.high_ns));
}

static int64_t drift(int64_t one_ns, int64_t other_ns) {
    return llabs(one_ns - other_ns) / DRIFT_DIVISOR;
}

struct device_clock *device_clock_create(void) {
    struct device_clock *clock = alloc_zeroed(1, sizeof *clock);
    clock->queue_ends = MAP_OF(struct queue_end);
    return clock;
}

/* What is left of a bound at another time. */
static struct bound carry(struct bound bound, int64_t to_ns) {
    int64_t drift_ns = drift(bound.device_ns, to_ns);
    return (struct bound){to_ns, bound.low_ns - drift_ns, bound.high_ns + drift_ns};
}

static int64_t earliest_start_ns(const struct command_times *command) {
    return most(command->enqueue_start_ns, command->ready_ns);
}

/* What one command says about the offset at a time of its own. */
static struct bound bound_at(const struct command_times *command, int64_t at_ns) {
    const struct timestamps *device = &command->device;
    struct bound bound = {
        at_ns, earliest_start_ns(command) - device->start_ns - drift(at_ns, device->start_ns),
        command->seen_ns - device->end_ns + drift(at_ns, device->end_ns)};
    if (device->queued_ns) {
        int64_t slack_ns = QUEUED_SLACK_NS + drift(at_ns, device->queued_ns);
        bound.low_ns = most(bound.low_ns, command->enqueue_start_ns - device->queued_ns - slack_ns);
        if (!command->may_be_stamped_late)
            bound.high_ns =
                least(bound.high_ns, command->enqueue_end_ns - device->queued_ns + slack_ns);
    }
    return bound;
}

static bool is_contradictory(const struct command_times *command) {
    struct bound bound = bound_at(command, command->device.start_ns);
    return bound.low_ns - TOLERANCE_NS > bound.high_ns;
}

/* Drops the stamps that cannot be true. Returns whether start and end are left. */
static bool screen(struct command_times *command) {
    enum { LARGEST_PLACEHOLDER = 3 }; /* rusticl always answers 0, 1, 2, 3 */
    struct timestamps *device = &command->device;
    if (device->start_ns <= LARGEST_PLACEHOLDER || device->end_ns < device->start_ns ||
        device->end_ns > LATEST_DEVICE_NS)
        return false;
    /* NVIDIA answers for a barrier with the start and end of an earlier command. */
    if (command->is_sync && !device->queued_ns && !device->submit_ns)
        return false;
    if (device->queued_ns < 0 || device->queued_ns > device->start_ns + TOLERANCE_NS ||
        is_contradictory(command))
        device->queued_ns = 0;
    if (!device->queued_ns || device->submit_ns < device->queued_ns - TOLERANCE_NS ||
        device->submit_ns > device->start_ns + TOLERANCE_NS)
        device->submit_ns = 0;
    int64_t duration_ns = device->end_ns - device->start_ns;
    return duration_ns - duration_ns / DRIFT_DIVISOR - 2 * QUEUED_SLACK_NS <=
           command->seen_ns - earliest_start_ns(command);
}

/* A driver that gives every command the same answer has no clock. */
static bool repeats(const struct timestamps *one, const struct timestamps *other) {
    return one->end_ns > one->start_ns && memcmp(one, other, sizeof *one) == 0;
}

static bool is_stamped_late(const struct device_clock *clock, const struct command_times *command) {
    int64_t queued_ns = command->device.queued_ns;
    if (!command->may_be_stamped_late || !queued_ns)
        return false;

    int64_t low_ns = bound_at(command, queued_ns).low_ns;
    if (clock->epoch_count > 0) {
        struct bound latest = clock->epochs[(clock->epoch_count - 1) % MAX_EPOCHS].latest;
        low_ns = most(low_ns, carry(latest, queued_ns).low_ns);
    }
    return queued_ns + low_ns > command->enqueue_end_ns + 3 * QUEUED_SLACK_NS;
}

/* How far apart two bounds are, beyond what drift explains. Not above 0 if they agree. */
static int64_t conflict_ns(struct bound one, struct bound other) {
    other = carry(other, one.device_ns);
    return most(one.low_ns - other.high_ns, other.low_ns - one.high_ns);
}

static struct bound own_bound(const struct command_times *command) {
    const struct timestamps *device = &command->device;
    return bound_at(command, device->queued_ns ? device->queued_ns : device->start_ns);
}

/* `known`, narrowed by a newer bound, which wins where they disagree. */
static struct bound narrow(struct bound known, struct bound newer) {
    known = carry(known, newer.device_ns);
    return (struct bound){newer.device_ns, within(known.low_ns, newer),
                          within(known.high_ns, newer)};
}

/* Whether the first of these commands contradicts the earlier ones, and a later one sides with
 * those. After a step of the clock, none would. With no later one to ask, only a contradiction of
 * the size of a step is believed. */
static bool is_outvoted(struct bound agreed, const struct command_times *commands, size_t count) {
    struct bound own = own_bound(commands);
    int64_t own_conflict_ns = conflict_ns(own, agreed);
    if (own_conflict_ns <= 0)
        return false;
    for (size_t i = 1; i < count && i <= LOOK_AHEAD; i++) {
        if (!commands[i].is_real)
            continue;
        struct bound later = own_bound(&commands[i]);
        if (conflict_ns(later, agreed) <= 0 && conflict_ns(later, own) > 0)
            return true;
    }
    return count == 1 && own_conflict_ns < TOLERANCE_NS;
}

/* An outvoted command keeps its start and end if they are only a little off, as on a driver that
 * translates between two clocks. */
static bool salvage(struct bound agreed, struct command_times *command) {
    if (conflict_ns(own_bound(command), agreed) > TOLERANCE_NS)
        command->device.queued_ns = command->device.submit_ns = 0;
    return conflict_ns(own_bound(command), agreed) <= TOLERANCE_NS;
}

/* A step forward keeps the times in order, so only one backward needs a new epoch. */
static struct epoch *choose_epoch(struct device_clock *clock, struct bound bound) {
    struct epoch *chosen = NULL;
    for (unsigned age = 0; age < clock->epoch_count && age < MAX_EPOCHS; age++) {
        struct epoch *epoch = &clock->epochs[(clock->epoch_count - 1 - age) % MAX_EPOCHS];
        struct bound known = carry(epoch->latest, bound.device_ns);
        if (known.high_ns + TOLERANCE_NS < bound.low_ns)
            continue;
        if (known.low_ns - TOLERANCE_NS <= bound.high_ns) {
            chosen = epoch;
            break;
        }
        if (age == 0)
            chosen = epoch;
    }
    if (!chosen) {
        chosen = &clock->epochs[clock->epoch_count++ % MAX_EPOCHS];
        chosen->knots.count = chosen->queued.count = chosen->ran.count = 0;
        chosen->latest = bound;
    }
    if (bound.device_ns >= chosen->latest.device_ns)
        chosen->latest = narrow(chosen->latest, bound);
    return chosen;
}

static void add_bound(const struct epoch *epoch, bound_list *bounds,
                      const struct command_times *command, int64_t at_ns) {
    int64_t mapped_until_ns =
        epoch->knots.count ? epoch->knots.items[epoch->knots.count - 1].device_ns : 0;
    if (at_ns > mapped_until_ns)
        *ARRAY_PUSH(*bounds) = bound_at(command, at_ns);
}

static int compare_bounds(const void *one, const void *other) {
    int64_t first = ((const struct bound *)one)->device_ns;
    int64_t second = ((const struct bound *)other)->device_ns;
    return (first > second) - (first < second);
}

static void sort_bounds(bound_list *bounds) {
    size_t sorted = 1;
    while (sorted < bounds->count &&
           bounds->items[sorted - 1].device_ns <= bounds->items[sorted].device_ns)
        sorted++;
    if (sorted < bounds->count)
        qsort(bounds->items, bounds->count, sizeof *bounds->items, compare_bounds);
}

/* Moves the epoch's bounds into `merged`, in order of time. */
static void merge_bounds(struct epoch *epoch, bound_list *merged) {
    bound_list *queued = &epoch->queued, *ran = &epoch->ran;
    sort_bounds(queued);
    sort_bounds(ran);
    merged->count = 0;
    for (size_t q = 0, r = 0; q < queued->count || r < ran->count;) {
        bool is_queued = r == ran->count || (q < queued->count &&
                                             queued->items[q].device_ns <= ran->items[r].device_ns);
        *ARRAY_PUSH(*merged) = is_queued ? queued->items[q++] : ran->items[r++];
    }
    queued->count = ran->count = 0;
}

static void add_knot(struct epoch *epoch, struct knot knot) {
    struct knot *last = epoch->knots.count ? &epoch->knots.items[epoch->knots.count - 1] : NULL;
    if (last && knot.device_ns == last->device_ns)
        return;
    if (epoch->knots.count >= 2 && last[0].offset_ns == knot.offset_ns &&
        last[-1].offset_ns == knot.offset_ns)
        *last = knot;
    else
        *ARRAY_PUSH(epoch->knots) = knot;
}

/* Backward, each bound is narrowed to what can still reach the next one. Forward, the offset then
 * stays as it is until a bound moves it, and so moves no faster than the drift. */
static void fit(struct epoch *epoch, struct bound *bounds, size_t count) {
    if (count == 0)
        return;
    if (epoch->knots.count > MAX_KNOTS) {
        memmove(epoch->knots.items, epoch->knots.items + epoch->knots.count - MAX_KNOTS / 2,
                MAX_KNOTS / 2 * sizeof(struct knot));
        epoch->knots.count = MAX_KNOTS / 2;
    }
    for (size_t i = count - 1; i-- > 0;) {
        int64_t reach_ns = drift(bounds[i].device_ns, bounds[i + 1].device_ns);
        int64_t low_ns = most(bounds[i].low_ns, bounds[i + 1].low_ns - reach_ns);
        int64_t high_ns = least(bounds[i].high_ns, bounds[i + 1].high_ns + reach_ns);
        if (low_ns <= high_ns)
            bounds[i] = (struct bound){bounds[i].device_ns, low_ns, high_ns};
    }
    struct knot knot = {0, bounds[0].low_ns + QUEUED_SLACK_NS};
    if (epoch->knots.count)
        knot = epoch->knots.items[epoch->knots.count - 1];
    for (size_t i = 0; i < count; i++) {
        int64_t offset_ns = knot.offset_ns;
        /* After a jump the lower bound is the better guess, as calls are often long. */
        if (offset_ns - TOLERANCE_NS > bounds[i].high_ns ||
            offset_ns + TOLERANCE_NS < bounds[i].low_ns)
            offset_ns = bounds[i].low_ns + QUEUED_SLACK_NS;
        offset_ns = least(most(offset_ns, bounds[i].low_ns), bounds[i].high_ns);
        if (epoch->knots.count)
            offset_ns = most(offset_ns, knot.offset_ns - (bounds[i].device_ns - knot.device_ns));
        knot = (struct knot){bounds[i].device_ns, offset_ns};
        add_knot(epoch, knot);
    }
}

static int64_t to_host(const struct epoch *epoch, const struct command_times *command,
                       int64_t device_ns) {
    const struct knot *knots = epoch->knots.items;
    size_t low = 0, high = epoch->knots.count - 1;
    struct bound own = bound_at(command, device_ns);
    int64_t offset_ns = own.low_ns;
    if (epoch->knots.count > 0 && device_ns >= knots[high].device_ns) {
        offset_ns = knots[high].offset_ns;
    } else if (epoch->knots.count > 0 && device_ns >= knots[0].device_ns) {
        while (low + 1 < high) {
            size_t middle = (low + high) / 2;
            *(knots[middle].device_ns <= device_ns ? &low : &high) = middle;
        }
        __int128 change = (__int128)(knots[high].offset_ns - knots[low].offset_ns) *
                          (device_ns - knots[low].device_ns);
        offset_ns =
            knots[low].offset_ns +
            (change ? (int64_t)(change / (knots[high].device_ns - knots[low].device_ns)) : 0);
    } else if (epoch->knots.count > 0) {
        offset_ns = least(most(knots[0].offset_ns, own.low_ns), own.high_ns);
    }
    /* A command that comes late can lie where the map only bridged a gap or a step. */
    if (offset_ns + TOLERANCE_NS < own.low_ns || offset_ns - TOLERANCE_NS > own.high_ns)
        offset_ns = own.low_ns;
    return device_ns + offset_ns;
}

/* The fit's error must not change a command's length, nor break what else is known for sure. */
static void place(struct device_clock *clock, const struct epoch *epoch,
                  struct command_times *command) {
    const struct timestamps *device = &command->device;
    struct timestamps *host = &command->host;
    int64_t earliest_ns = earliest_start_ns(command) + 1;
    struct queue_end *last =
        map_insert(&clock->queue_ends, (uint64_t)command->in_order_queue_id, NULL);
    /* Across a step back, only the order of the calls tells which came first. */
    bool follows = command->in_order_queue_id &&
                   (epoch == last->epoch ? device->start_ns >= last->device_ns
                                         : command->enqueue_start_ns >= last->enqueue_end_ns);
    if (command->is_outvoted && command->in_order_queue_id && epoch == last->epoch &&
        device->end_ns <= last->device_ns) {
        command->is_real = false; /* these are an earlier command's times */
        return;
    }
    if (follows)
        earliest_ns = most(earliest_ns, least(last->host_ns, command->seen_ns));
    int64_t duration_ns = device->end_ns - device->start_ns;
    int64_t play_ns = duration_ns / PLAY_DIVISOR + PLAY_NS;
    struct bound length = {0, most(duration_ns - play_ns, 0), duration_ns + play_ns};
    int64_t end_ns = least(to_host(epoch, command, device->end_ns), command->seen_ns);
    int64_t start_ns = to_host(epoch, command, device->start_ns);
    host->start_ns = most(earliest_ns, end_ns - within(end_ns - start_ns, length));
    host->end_ns = host->start_ns + within(end_ns - host->start_ns, length);
    if (host->end_ns >= last->host_ns && !command->is_outvoted)
        *last = (struct queue_end){epoch, command->enqueue_end_ns, device->end_ns, host->end_ns};

    host->queued_ns = host->submit_ns = UNKNOWN;
    if (device->queued_ns)
        host->queued_ns =
            most(command->enqueue_start_ns,
                 least(to_host(epoch, command, device->queued_ns),
                       least(command->may_be_stamped_late ? INT64_MAX : command->enqueue_end_ns,
                             host->start_ns)));
    if (device->submit_ns)
        host->submit_ns = most(host->queued_ns,
                               least(to_host(epoch, command, device->submit_ns), host->start_ns));
}

/* Returns the epoch of the first of these commands, or NULL if its times are not real. */
static struct epoch *admit(struct device_clock *clock, struct command_times *command,
                           size_t count) {
    if (!command->is_real)
        return NULL;
    command->may_be_stamped_late = is_stamped_late(clock, command);
    command->is_outvoted = clock->epoch_count > 0 && is_outvoted(clock->agreed, command, count);
    if (command->is_outvoted) {
        command->is_real = salvage(clock->agreed, command);
        return command->is_real ? choose_epoch(clock, clock->agreed) : NULL;
    }
    struct bound bound = own_bound(command);
    clock->agreed = clock->epoch_count > 0 ? narrow(clock->agreed, bound) : bound;
    struct epoch *epoch = choose_epoch(clock, bound);
    add_bound(epoch, &epoch->queued, command, command->device.queued_ns);
    add_bound(epoch, &epoch->ran, command, command->device.start_ns);
    add_bound(epoch, &epoch->ran, command, command->device.end_ns);
    return epoch;
}

void device_clock_map(struct device_clock *clock, struct command_times *commands, size_t count) {
    clock->chosen.count = 0;
    if (clock->queue_ends.count > MAX_QUEUE_ENDS)
        map_free(&clock->queue_ends);
    for (size_t i = 0; i < count; i++) {
        struct timestamps given = commands[i].device;
        commands[i].is_real = !repeats(&given, &clock->previous) &&
                              !(i + 1 < count && repeats(&given, &commands[i + 1].device)) &&
                              screen(&commands[i]);
        clock->previous = given;
    }
    for (size_t i = 0; i < count; i++) {
        struct epoch *epoch = admit(clock, &commands[i], count - i);
        *ARRAY_PUSH(clock->chosen) = epoch;
    }
    for (int i = 0; i < MAX_EPOCHS; i++) {
        merge_bounds(&clock->epochs[i], &clock->merged);
        fit(&clock->epochs[i], clock->merged.items, clock->merged.count);
    }
    for (size_t i = 0; i < count; i++)
        if (clock->chosen.items[i])
            place(clock, clock->chosen.items[i], &commands[i]);
}

void device_clock_free(struct device_clock *clock) {
    for (int i = 0; i < MAX_EPOCHS; i++) {
        free(clock->epochs[i].knots.items);
        free(clock->epochs[i].queued.items);
        free(clock->epochs[i].ran.items);
    }
    map_free(&clock->queue_ends);
    free(clock->chosen.items);
    free(clock->merged.items);
    free(clock);
}
