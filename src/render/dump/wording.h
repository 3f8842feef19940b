/* What a record says, in perf's words. -D and script's --show-...-events print the same. */
#pragma once

#include "base/buffer.h"
#include "code/store.h"
#include "machine/locator.h"

struct worded_record {
	struct record record;
	const struct header *header;
	const struct code_store *code;
	struct locator *locator; /* at the record's time */
};

/*
 * Each adds the text that follows the name of the record's type. They return false if the record is too
 * short, and what they added is then to be dropped. `in` stands after the record's header.
 */
typedef bool record_wording(struct buffer *out, const struct worded_record *worded, struct reader *in);

/* These return NULL for a type of which nothing is said. */
record_wording *kernel_record_wording(uint32_t type);
record_wording *tool_record_wording(uint32_t type);

record_wording word_sample, word_deferred_chain;

/* A name that fills at most `room`, escaped. */
void word_text(struct buffer *out, struct span room);
