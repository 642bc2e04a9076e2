#include "look/palette.h"

#include <adwaita.h>

/* Laid over `ground` if it is translucent. */
static rgb look_up(GtkWidget *widget, const char *name, rgb ground) {
    GdkRGBA color = {0.5F, 0.5F, 0.5F, 1};
    gtk_style_context_lookup_color(gtk_widget_get_style_context(widget), name, &color);
    rgb opaque =
        (rgb)(color.red * 255) << 16 | (rgb)(color.green * 255) << 8 | (rgb)(color.blue * 255);
    return rgb_mix(opaque, ground, color.alpha);
}

struct palette palette_of(GtkWidget *widget) {
    static const char *const directions[DIRECTION_COUNT] = {
        "other_command", "host_to_device", "device_to_host", "device_to_device", "host_to_host"};
    static const char *const roles[] = {"other_call", "enqueue_call", "wait_call", "build_call",
                                        "allocate_call"};
    struct palette palette = {.is_dark =
                                  adw_style_manager_get_dark(adw_style_manager_get_default())};
    rgb ground = palette.ground = look_up(widget, "view_bg_color", 0);
    palette.ink = look_up(widget, "view_fg_color", ground);
    palette.accent = look_up(widget, "accent_color", ground);
    palette.failure = look_up(widget, "failure", ground);
    palette.device = look_up(widget, "device_busy", ground);
    palette.idle = look_up(widget, "idle", ground);
    palette.own_code = look_up(widget, "own_code", ground);
    palette.opencl_code = look_up(widget, "opencl_code", ground);
    palette.counter = look_up(widget, "counter", ground);
    palette.occupancy = look_up(widget, "occupancy", ground);
    palette.memory = look_up(widget, "memory", ground);
    for (int hue = 0; hue < KERNEL_HUES; hue++) {
        char name[24];
        g_snprintf(name, sizeof name, "kernel_%d", hue);
        palette.kernels[hue] = look_up(widget, name, ground);
    }
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        palette.directions[i] = look_up(widget, directions[i], ground);
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        palette.roles[i] = look_up(widget, roles[i], ground);
    return palette;
}

GdkRGBA rgb_to_rgba(rgb color, double alpha) {
    return (GdkRGBA){(float)(color >> 16 & 0xff) / 255, (float)(color >> 8 & 0xff) / 255,
                     (float)(color & 0xff) / 255, (float)alpha};
}

void rgb_set_source(cairo_t *cairo, rgb color, double alpha) {
    GdkRGBA rgba = rgb_to_rgba(color, alpha);
    gdk_cairo_set_source_rgba(cairo, &rgba);
}

struct span_choice palette_choose(const struct outline *outline, const struct span *span) {
    static const enum hatching by_direction[DIRECTION_COUNT] = {
        HATCHING_CROSSED, HATCHING_RISING, HATCHING_FALLING, HATCHING_CROSSED, HATCHING_CROSSED};
    if (span_table(span) == TABLE_RANGE)
        return (struct span_choice){
            PALETTE_COLOR(kernels[outline_kernel_hue(outline, span->name_id)]), HATCHING_HOLLOW};
    if (span->style & SPAN_FLAGS)
        return (struct span_choice){PALETTE_COLOR(failure), HATCHING_CROSSED};
    switch (span_class(span)) {
    case KIND_KERNEL:
        return (struct span_choice){
            PALETTE_COLOR(kernels[outline_kernel_hue(outline, span->name_id)]), HATCHING_SOLID};
    case SPAN_CALL:
        return (struct span_choice){
            PALETTE_COLOR(roles[catalog_role(outline->catalog, span->name_id)]), HATCHING_SOLID};
    case SPAN_WAIT:
        return (struct span_choice){PALETTE_COLOR(roles[ROLE_WAIT]), HATCHING_HOLLOW};
    case KIND_FILL:
        return (struct span_choice){PALETTE_COLOR(directions[DIRECTION_NONE]), HATCHING_DOTS};
    case KIND_SYNC:
    case KIND_OTHER:
        return (struct span_choice){PALETTE_COLOR(directions[DIRECTION_NONE]), HATCHING_HOLLOW};
    default:
        return (struct span_choice){PALETTE_COLOR(directions[span_direction(span)]),
                                    by_direction[span_direction(span)]};
    }
}

struct span_paint palette_paint(const struct palette *palette, const struct outline *outline,
                                const struct span *span) {
    struct span_choice choice = palette_choose(outline, span);
    return (struct span_paint){palette_get(palette, choice.color), choice.hatching};
}

rgb palette_routine(const struct palette *palette, const struct routine_label *routine) {
    double shade = (double)(map_hash(routine->title, strlen(routine->title), 0) % 8) / 8;
    if (routine->origin == ROUTINE_LIBRARY || routine->origin == ROUTINE_PROFILER)
        return palette_grey(palette, 0.12 + 0.1 * shade);
    return rgb_mix(routine->origin == ROUTINE_OPENCL ? palette->opencl_code : palette->own_code,
                   palette->ground, 0.35 + 0.3 * shade);
}
