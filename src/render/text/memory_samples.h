/* `mem report -D`: a line for each sample, for programs to read. */
#pragma once

#include "base/buffer.h"
#include "code/store.h"
#include "samples/consumer.h"

struct memory_line_style {
	const char *separator;
	bool shows_physical, shows_page_size, hides_unresolved;
};

void render_memory_heading(struct buffer *out, const struct memory_line_style *style);

/* Adds nothing for a sample that the filters on code leave out. */
void render_memory_sample(struct buffer *out, const struct code_store *code,
			  const struct located_sample *located, const struct memory_line_style *style);
