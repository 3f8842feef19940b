#include "view/listing/inlined.h"

#include "code/symbol_names.h"

bool frame_is_within(const struct frame *frame, const char *name)
{
	for (; frame && frame->caller; frame = frame->caller)
		if (frame_answers_to(frame, name))
			return true;
	return false;
}

const bool *listing_lines_within(const struct listing *listing, const char *name, struct arena *arena)
{
	const struct function *function = &listing->function;
	bool *is_within = arena_array(arena, bool, function->insn_count);
	const struct frame **frames = arena_array(arena, const struct frame *, function->insn_count);

	function_locate(function, NULL, frames, arena);
	for (uint32_t i = 0; i < function->insn_count; i++)
		is_within[i] =
			i && frames[i] == frames[i - 1] ? is_within[i - 1] : frame_is_within(frames[i], name);
	return is_within;
}
