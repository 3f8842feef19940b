/* Further readings of the recording that is being browsed: for its timeline, and for a selection in that. */
#pragma once

#include "browser/selection.h"
#include "cli/input.h"
#include "profile/picked.h"
#include "view/timeline.h"

/* As input_open(), with filters that let through only the selection. Close the input even if this fails. */
MUST_USE struct error *input_open_selected(struct input *input, struct input_request request,
					   const struct sample_selection *selection);

/* Counts an input that was opened again, so that its profile can stand in for that of the `first`. */
MUST_USE struct error *input_count_in_place_of(struct input *input, const struct input *first);

/* Likewise, as pick_samples(). */
MUST_USE struct error *input_pick_samples(struct input *input, const struct input *first,
					  const struct sample_wish *wish, struct picked_samples *picked);

MUST_USE struct error *timeline_read(struct timeline *timeline, const struct input_request *request);
