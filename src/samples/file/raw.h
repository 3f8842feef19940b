/*
 * A raw reading: every record as it was written, perf's own included, one at a time on one thread. They come
 * in the order of the file, or in that of `perf report -D`: a record with a time waits for the end of the
 * round after its own, and any other comes at once. Either way the machine is ahead, so samples are placed as
 * ever.
 */
#pragma once

#include "perfdata/reading/rewriter.h"

/* Zeroed, it has not begun. */
struct raw_reading {
	bool has_begun;
	struct rewriter rewriter; /* in place of the recording's own, which would come before the watcher */
	VEC(struct waiting_record {
		uint64_t stamp;
		struct raw_record raw;
		bool is_copy;
	}) waiting;
	uint64_t latest, round_latest; /* of all that have waited, and of those up to the last round's end */
};

void raw_reading_deinit(struct raw_reading *reading);
