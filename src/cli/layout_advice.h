/* The steps from an input to its layout advice, for `layout` and the browser. */
#pragma once

#include "cli/input.h"
#include "view/layout/layout_view.h"

/* Counts the input. Deinitialise the view whether or not this fails. */
MUST_USE struct error *layout_advice_make(struct layout_view *view, struct input *input,
					  const struct layout_options *options);
