/* A command that is `report` with a few options of its own, as `mem report` is. */
#pragma once

#include "cli/session.h"
#include "render/text/grid.h"
#include "view/report/plan.h"

struct report_variant {
	struct command_line line; /* without its groups */
	struct option_group own; /* its names and letters go before report's */

	/* Gets the options as they were given, and may change them. False if it has done all, or has failed.
	 */
	bool (*prepare)(struct session *session, void *own, struct report_options *report,
			struct grid_style *style, struct error **error);
};

MUST_USE struct error *report_run(struct session *session, char **words,
				  const struct report_variant *variant);
