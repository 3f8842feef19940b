/* A profile as BOLT wants it: each edge and call, between offsets from the symbols of the binary. */
#pragma once

#include "analysis/feedback/executions.h"

struct branch_end {
	const struct symbol *symbol; /* NULL outside the binary */
	uint64_t offset;
	uint32_t rank; /* of a local symbol: its place by address among the local ones of its name, from 1;
			  else 0 */
};

struct branch_row {
	struct branch_end from, to;
	uint64_t mispredicted, count;
};

struct branch_view {
	VEC(struct branch_row) rows; /* function by function */
};

/* Deinitialise the view even if this fails. */
MUST_USE struct error *branch_view_build(struct branch_view *view, const struct executions *executions);
void branch_view_deinit(struct branch_view *view);
