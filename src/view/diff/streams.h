/*
 * --stream: the hottest branch histories of two recordings. Histories that pass through the same source lines
 * are one stream, on either side, so a stream has one match at most and is "only" where the other has none.
 */
#pragma once

#include "analysis/diff/comparison.h"
#include "view/dimensions/code.h"

enum { HOT_STREAMS = 5 };

struct stream_frame {
	const char *function, *line;
};

struct hot_stream {
	struct tally tally; /* no samples if the side lacks it */
	double percent; /* of the period of all streams */
	uint64_t cycles; /* the sum of its branches' averages, each rounded down */
	struct stream_frame sampled;
	struct stream_frame *frames; /* the newest first */
	uint32_t depth;
};

struct stream_pair {
	struct hot_stream sides[SIDES];
};

struct stream_table {
	const struct event *const *events;
	VEC(struct stream_pair) pairs; /* those among the hottest of either side, the hottest first */
};

struct stream_diff {
	struct comparison *comparison;
	VEC(struct stream_table) tables;
	struct arena arena;
};

/* What the two sides must be counted with. The calls have every function on the way to a sample aligned. */
enum { STREAM_DIFF_KEEP = KEEP_STACKS | KEEP_HISTORY | KEEP_CALLS };

void stream_diff_build(struct stream_diff *diff, struct comparison *comparison, bool full_paths);
void stream_diff_deinit(struct stream_diff *diff);
