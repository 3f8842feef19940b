/* Colours for text output. With `use` false, nothing is written. */
#pragma once

#include "base/buffer.h"

enum colour { COLOUR_NONE, COLOUR_HOT, COLOUR_WARM, COLOUR_FAINT, COLOUR_SOURCE, COLOUR_NOTE, COLOUR_BOLD };

/* perf's thresholds. */
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

static inline enum colour colour_of_percent(double percent)
{
	return percent >= HOT_PERCENT ? COLOUR_HOT : percent >= WARM_PERCENT ? COLOUR_WARM : COLOUR_NONE;
}

static inline void colour_begin(struct buffer *out, bool use, enum colour colour)
{
	static const char *const codes[] = {
		[COLOUR_HOT] = "\033[31m",    [COLOUR_WARM] = "\033[32m", [COLOUR_FAINT] = "\033[2m",
		[COLOUR_SOURCE] = "\033[36m", [COLOUR_NOTE] = "\033[35m", [COLOUR_BOLD] = "\033[1m",
	};

	if (use && colour != COLOUR_NONE)
		buffer_text(out, codes[colour]);
}

static inline void colour_end(struct buffer *out, bool use, enum colour colour)
{
	if (use && colour != COLOUR_NONE)
		buffer_text(out, "\033[m");
}
