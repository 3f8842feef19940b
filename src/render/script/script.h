/*
 * A recording's samples as lines of text in perf's format, in time order. Each batch of records is cut into
 * pieces that are formatted side by side and written in order, so memory does not grow with the recording.
 */
#pragma once

#include "analysis/study.h"
#include "debuginfo/sources/sources.h"
#include "isa/text/disassembler.h"
#include "render/output.h"
#include "view/script/fields.h"

struct script_options {
	struct field_choice fields;
	struct disassembler_options disassembler;
	struct source_search sources;
	unsigned max_stack;
	unsigned max_blocks; /* 0 for all */
	bool hides_chains;
	enum choice inlining; /* on by default, unless no field names a frame */
	bool shows_nanoseconds, shows_full_paths;
	bool times_from_first, times_from_last; /* of the lines that are printed */
	bool shows_mmaps, shows_tasks, shows_losses;
	bool counters_as_numbers;
};

/*
 * Reads the study's recording to its end, or until nobody reads the output. `*used_code` tells whether any
 * field needed the bytes of binaries.
 */
MUST_USE struct error *render_script(struct output *output, struct study *study,
				     const struct script_options *options, bool *used_code);
