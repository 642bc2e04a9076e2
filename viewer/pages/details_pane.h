/* The pane under the timeline: the selection's details, or else the marked range's figures, or else
 * a legend and the main keys. */
#pragma once

#include "model/document.h"

#include <gtk/gtk.h>

GtkWidget *details_pane_new(Document *document);
