/* The steps from an input to its findings. */
#pragma once

#include "analysis/cause_sites.h"
#include "cli/input.h"
#include "view/why/why_view.h"

/* Counts the input. Deinitialise the view whether or not this fails. */
MUST_USE struct error *findings_make(struct why_view *view, struct input *input,
				     const struct why_options *options);

/* The findings of a recording that has been counted for another view, and is read again for them. */
struct second_reading {
	struct input input;
	struct why_view view;
	struct cause_sites sites;
};

/* Close the reading whether or not either fails. The second is for one whose input is open already. */
MUST_USE struct error *second_reading_open(struct second_reading *reading,
					   const struct input_request *request,
					   const struct why_options *options);
MUST_USE struct error *second_reading_count(struct second_reading *reading,
					    const struct why_options *options);
void second_reading_close(struct second_reading *reading);
