/* The symbols of the code that ran, in the order in which a linker is to place them. */
#pragma once

#include "analysis/feedback/executions.h"
#include "base/names.h"

struct order_view {
	VEC(const char *) symbols; /* each name once; cold parts that ran come after all the functions */

	/* Private. */
	struct names names;
};

/* Deinitialise the view even if this fails. */
MUST_USE struct error *order_view_build(struct order_view *view, const struct executions *executions);
void order_view_deinit(struct order_view *view);
