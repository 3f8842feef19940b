/* What is known of a recording as a whole. Views show this, and never open the recording itself. */
#pragma once

#include <inttypes.h>
#include <time.h>

#include "base/warnings.h"
#include "perfdata/counts.h"
#include "samples/filter.h"

/* Of several recordings that are merged it is the first, with the events and counts of all. */
struct recording_info {
	const char *path; /* "-" for standard input */
	const char *name; /* for messages */
	const struct header *header;
	const struct filter_options *filters; /* what the user narrowed the samples to */
	uint64_t size; /* in bytes; 0 unless it is a file */
	struct timespec modified; /* likewise */
	bool is_pipe;
	uint64_t data_offset, data_size; /* as its header states them, unless it is a pipe */
	const char *folder; /* the one that the user named, if they all lie in it; else NULL */
	uint32_t merged_count; /* 1 or more */

	/* Of what has been read so far. */
	struct record_counts counts;
	uint64_t lost_samples, unreadable_samples;
	unsigned gaps; /* enum gap_cause */
};

/* An error that says how to record them, unless there are branch stacks. `need` names what asks. */
MUST_USE static inline struct error *recording_require_branches(const struct recording_info *recording,
								const char *need)
{
	if (header_has_branches(recording->header))
		return NULL;
	return error_create("%s needs branch stacks, and %s has none. Record with `perf record -b`", need,
			    recording->name);
}

/* The same for the context switches that parallelism is counted from. */
MUST_USE static inline struct error *recording_require_switches(const struct recording_info *recording,
								const char *need)
{
	if (header_has_switches(recording->header))
		return NULL;
	return error_create(
		"%s needs context switches, which only perf records, and %s has none. Record with "
		"`perf record --latency` or `perf record --switch-events`",
		need, recording->header->merges_without_switches ? "one of the recordings" : recording->name);
}

/* What bursts lack, for the function below. */
#define BURSTS_HAVE_NO_CYCLES "have no cycles"
#define BURSTS_HAVE_NO_HISTORY "are not the way to any sample"

/* The same, where traced bursts will not do because they `lack` something. */
MUST_USE static inline struct error *
recording_require_sampled_branches(const struct recording_info *recording, const char *need, const char *lack)
{
	if (header_has_sampled_branches(recording->header) || !header_has_bursts(recording->header))
		return recording_require_branches(recording, need);
	return error_create("%s needs the processor's branch stacks. The branches in %s are from traced "
			    "bursts, which %s. Record with `perf record -b`",
			    need, recording->name, lack);
}

/* For bursts that burst_open() refused. It says nothing if there are none. */
static inline void warn_of_unread_bursts(const struct recording_info *recording, uint64_t count,
					 struct warnings *warnings)
{
	if (count)
		warnings_add(
			warnings,
			"%s: the details of %" PRIu64
			" of its bursts are damaged, or from a later hotlens. Only the branches are used.",
			recording->name, count);
}
