/* The stacks of the CPU samples, with callers above what they call and widths by time. A click or
 * Enter widens a function to the whole graph. */
#pragma once

#include "model/document.h"

#include <gtk/gtk.h>

enum flame_measure { FLAME_ALL, FLAME_RUNNING, FLAME_DEVICE_IDLE };

/* It asks for the height of its deepest stack, so put it in a scrolled window. */
GtkWidget *flame_graph_new(Document *document);

void flame_graph_show(GtkWidget *widget, struct report *report, enum flame_measure measure);

/* Outlines the functions with this title, and in this file if one is given. Both may be NULL. */
void flame_graph_mark(GtkWidget *widget, const char *title, const char *file);
