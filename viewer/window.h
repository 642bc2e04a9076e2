/* The application's window: one trace at a time, with its pages. */
#pragma once

#include "model/document.h"

#include <adwaita.h>

#define CLPROF_TYPE_WINDOW window_get_type()
G_DECLARE_FINAL_TYPE(ViewerWindow, window, CLPROF, WINDOW, AdwApplicationWindow)

ViewerWindow *window_new(GtkApplication *application);

/* Closes the trace that is open, if any. */
void window_open(ViewerWindow *window, const char *path);

Document *window_document(ViewerWindow *window); /* or NULL */

/* Says something for a few seconds. It is plain text. */
void window_toast(ViewerWindow *window, const char *text);
