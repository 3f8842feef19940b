/* Layout advice and contended cache lines, ready to be shown: the numbers, and their sentences. */
#pragma once

#include "base/buffer.h"
#include "view/layout/layout_view.h"

void render_layout(struct buffer *out, const struct layout_view *view, bool uses_colour);

/* Source text for a compiler: only what a terminal would act on is escaped. */
/* `keeps_bytes` is for source text on its way into a file, and not onto a terminal. */
void render_declaration(struct buffer *out, const char *text, bool keeps_bytes);
