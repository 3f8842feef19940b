/* The libraries of C++ and Rust inline much of their allocating into the code that asks for it. */
#include "analysis/causes/claims/claims.h"
#include "analysis/causes/routines.h"
#include "analysis/ownership.h"
#include "base/text.h"

static bool may_have_templates(const struct function *function)
{
	const char *name = function->parts[0].symbol->raw_name;

	return text_starts_with(name, "_Z") || text_starts_with(name, "_R") || text_equal(name, "main");
}

void claim_inlined_routines(struct function_time *ft)
{
	if (!may_have_templates(ft->function) || request_is_runtime(&ft->function->image->request))
		return;
	const struct frame **frames = arena_array(ft->arena, const struct frame *, ft->function->insn_count);

	function_locate(ft->function, NULL, frames, ft->arena);
	for (uint32_t i = 0; i < ft->function->insn_count; i++) {
		struct claim claim = { ALLOCATION_GROWTH, .figures.basis = BASIS_STACKS };

		for (const struct frame *frame = ft->time[i] > 0 ? frames[i] : NULL; frame && frame->caller;
		     frame = frame->caller)
			claim.figures.routine = routine_kind_of(frame->name) == ROUTINE_GROW
							? frame->name
							: claim.figures.routine;
		if (!claim.figures.routine)
			continue;
		claim.percent = function_time_take(ft, ft->graph->block_of[i], ft->time[i]);
		function_time_claim(ft, i, claim);
	}
}
