/* The steps from an input to its findings. */
#pragma once

#include "cli/input.h"
#include "view/why/why_view.h"

/* Counts the input. Deinitialise the view whether or not this fails. */
MUST_USE struct error *findings_make(struct why_view *view, struct input *input,
				     const struct why_options *options);
