/* Read-only OpenCL C, with line numbers and a little colour. */
#pragma once

#include <gtk/gtk.h>

GtkWidget *source_view_new(void);

/* Shows the source, which may be any bytes, at the definition of `kernel` if it can find that. */
void source_view_show(GtkWidget *widget, const char *source, const char *kernel);
