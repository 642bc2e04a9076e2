/* What the user should know about a trace before trusting what it shows. */
#pragma once

#include "model/document.h"

/* A notice on each line, for the caller to g_free; empty if there is none. The document must have
 * its outline. */
char *notices_text(const Document *document);
