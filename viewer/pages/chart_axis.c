#include "pages/chart_axis.h"

#include "model/format.h"
#include "timeline/viewport.h"

#include <glib.h>
#include <math.h>

static struct unit_text tick_text(enum chart_unit unit, double value, double step) {
    struct unit_text text = format_round(unit == UNIT_SHARE ? value * 100 : value);
    if (unit == UNIT_DURATION && value < 1)
        g_strlcat(text.text, " ns", sizeof text.text);
    else if (unit == UNIT_DURATION)
        return format_moment(llround(value), llround(value), MAX(llround(step), 1));
    if (unit == UNIT_BYTES) {
        static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
        int power = value < 1 ? 0 : MIN((int)(log2(value) / 10), 6);
        g_snprintf(text.text, sizeof text.text, "%s %s",
                   format_round(ldexp(value, -10 * power)).text, names[power]);
    }
    if (unit == UNIT_NUMBER)
        return units_count(llround(value));
    g_strlcat(text.text,
              unit == UNIT_SHARE       ? "%"
              : unit == UNIT_BANDWIDTH ? " GB/s"
              : unit == UNIT_FACTOR    ? "×"
                                       : "",
              sizeof text.text);
    return text;
}

double chart_axis_share(const struct chart_axis *axis, double value) {
    if (!(axis->most > axis->least))
        return 0.5;
    double share = axis->is_logarithmic
                       ? log(fmax(value, axis->least) / axis->least) / log(axis->most / axis->least)
                       : (value - axis->least) / (axis->most - axis->least);
    return CLAMP(share, 0, 1);
}

struct ticks chart_axis_ticks(const struct chart_axis *axis, double gap) {
    struct ticks ticks = {0};
    bool is_binary = axis->unit == UNIT_BYTES ||
                     (axis->unit == UNIT_NUMBER && axis->most >= 128 && axis->least > 0);
    bool by_powers = axis->is_logarithmic && axis->most > 6 * axis->least;
    double least_step = (axis->most - axis->least) * gap * (axis->is_logarithmic ? 1.5 : 1);
    least_step =
        fmax(least_step, axis->unit == UNIT_SHARE || axis->unit == UNIT_BANDWIDTH ? 1e-9 : 1);
    double step = is_binary ? exp2(ceil(log2(least_step))) : round_step(least_step);
    if (axis->unit == UNIT_SHARE && axis->most > 0.5)
        step = gap <= 0.25 ? 0.25 : 0.5;
    double base = axis->unit == UNIT_BYTES ? 2 : 10;
    double decades = by_powers ? log(axis->most / axis->least) / log(base) : 0;
    double stride = ceil(decades * gap);
    double value = by_powers
                       ? pow(base, ceil(log(axis->least) / log(base) / stride - 1e-9) * stride)
                       : ceil(axis->least / step) * step;
    bool in_thirds = by_powers && base == 10 && decades * gap < log10(2);
    if (in_thirds)
        value = round_step(axis->least);
    for (; value <= axis->most * (1 + 1e-9) && ticks.count < MAX_TICKS; ticks.count++) {
        ticks.values[ticks.count] = value;
        ticks.labels[ticks.count] = tick_text(axis->unit, value, by_powers ? value : step);
        value = in_thirds   ? round_step(value * 1.5)
                : by_powers ? value * pow(base, stride)
                            : value + step;
    }
    return ticks;
}
