/*
 * Makes samples stand on their own, so that chunks can be counted in any order. Two kinds do not: those with
 * counter values, which are running totals, and those whose user call chain comes in a later record. Chunks
 * pass through here, in the order of the file, only if the recording has such events.
 */
#pragma once

#include "perfdata/reading/stream.h"

struct rewriter {
	const struct header *header;
	bool leaves_deferred_chains; /* in their own records */
	struct table totals; /* each counter's last value */
	struct table deferred, older_deferred; /* by cookie; the older ones were there a round ago */
	size_t waiting_count;
	struct buffer backward; /* the samples of events that write the newest first, until the end */
};

bool rewriter_is_needed(const struct header *header);

void rewriter_init(struct rewriter *rewriter, const struct header *header);
void rewriter_deinit(struct rewriter *rewriter);

/* Fills `rewritten`, which has a block of its own. Samples that wait for others are held back. */
void rewriter_apply(struct rewriter *rewriter, const struct chunk *chunk, struct chunk *rewritten);

/* At the end: a chunk of the samples that are still held back. False if there are none. */
bool rewriter_flush(struct rewriter *rewriter, struct chunk *chunk);
