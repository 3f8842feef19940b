/* Hot types as text in the manner of perf's --data-type. */
#pragma once

#include "render/output.h"
#include "view/types/type_view.h"

struct types_style {
	bool shows_samples, shows_period; /* in place of percentages */
	bool skips_empty, is_quiet;
};

void render_types(struct output *output, const struct type_view *view, const struct types_style *style);
