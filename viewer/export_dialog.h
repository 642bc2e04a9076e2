/* Asks where to export a trace for Perfetto, and does it with a progress bar that can cancel. */
#pragma once

#include "window.h"

/* Exports the marked range if there is one. The export outlives the document, but not the window.
 */
void export_dialog_run(ViewerWindow *window, const Document *document);

/* Cancels the window's export, if it has one, and waits until nothing of it is left. */
void export_dialog_stop(ViewerWindow *window);
