/*
 * The samples of perf.data files, as a source. Several recordings are read one after another on one machine,
 * with their events merged by name.
 */
#pragma once

#include "perfdata/paths.h"
#include "samples/file/batches.h"
#include "samples/file/raw.h"
#include "samples/file/sifting.h"

struct file_source_options {
	const char *input; /* a recording, or a folder of them */
	const char *const *more_inputs; /* to be merged with it */
	size_t more_input_count;
	struct binary_search search;
	struct filter_options filter;
	enum choice wall; /* stretches in place of samples */
	enum {
		WALL_NEVER,
		WALL_AFTER_RUN,
		WALL_IF_POSSIBLE
	} usual_wall; /* without a choice; the second is `run --wall` */
	bool stitches; /* see stitching.h */
	bool leaves_deferred_chains; /* in their own records, with a cookie in the samples */
	bool is_raw, is_unsorted; /* see raw.h; the second goes with the first */
	const char *itrace; /* as typed, or NULL */
	bool ignores_trace;
	unsigned threads; /* 0 for one a processor */
};

/* It holds pointers into itself, so it stays where it was opened. */
struct file_source {
	struct sample_source source;
	struct file_source_options options; /* the recording completes their `search` */
	struct recording_paths inputs;
	struct recording first; /* whose events and counts take in the others' */

	/* Private. */
	struct recording later;
	struct record_batches batches;
	struct sifting sifting;
	VEC(struct stamped_record) sifted; /* of the batch */
	struct raw_reading raw;
	size_t begun_count; /* of `inputs` */
	struct file_worker *workers;
	struct wall_reading *wall; /* NULL without --wall */
	struct warnings *warnings;
	struct error *failure;
	bool is_abandoned; /* by a consumer */
};

/* Reads the header. Close the source whether or not this fails. */
MUST_USE struct error *file_source_open(struct file_source *file, const struct file_source_options *options,
					struct warnings *warnings, struct progress *progress);

/* The same for the pipe of a running recorder; `options->input` is its name in messages. No step waits. */
MUST_USE struct error *file_source_open_live(struct file_source *file, int fd,
					     const struct file_source_options *options,
					     struct warnings *warnings, struct progress *progress);
void file_source_close(struct file_source *file);

/* An error if several recordings are merged. `need` names what cannot do that. */
MUST_USE struct error *file_source_require_one(const struct file_source *file, const char *need);
