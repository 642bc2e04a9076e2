/* Short texts, laid out once and drawn many times. The text is never read as markup. */
#pragma once

#include "look/palette.h"

enum label_font { FONT_SMALL, FONT_NORMAL, FONT_BOLD, FONT_COUNT };

struct label {
    GskRenderNode *node; /* NULL if nothing shows */
    int width, height;
};

struct labels {
    GtkWidget *widget;
    struct map cache; /* hash -> struct label */
    guint context_serial;
};

void labels_init(struct labels *labels, GtkWidget *widget);
void labels_clear(struct labels *labels);

/* Ellipsized to at most `max_width`. Valid until the next call. */
const struct label *labels_get(struct labels *labels, const char *text, enum label_font font,
                               rgb color, int max_width);

/* Draws the label from `x`, centred on `middle_y`. */
void label_draw(const struct label *label, GtkSnapshot *snapshot, double x, double middle_y);

/* A layout in one of the fonts, for drawing with cairo. The caller unrefs it. */
PangoLayout *label_layout(GtkWidget *widget, const char *text, enum label_font font);
