/* What document.c and document_select.c share. */
#pragma once

#include "model/document.h"

void document_announce(Document *document, unsigned changes);

/* Of a finished job that a document owns. If it has not, the document fails with its error. */
bool document_has_succeeded(struct job *job);

/* Cancels the selection that is loading, and the seeks that wait. */
void document_stop_selecting(Document *document);
