/* One recording with all that it takes to answer questions about it. Every command starts by opening one. */
#pragma once

#include "code/store.h"
#include "code/types/typer.h"
#include "perfdata/paths.h"
#include "profile/count/counting.h"

struct study_options {
	const char *input; /* a recording, or a folder of them */
	const char *const *more_inputs; /* to be merged with it */
	size_t more_input_count;
	struct binary_search search; /* what the recording says of its machine is filled in here */
	struct filter_options filter;
	unsigned threads; /* 0 for one a processor */
	bool is_verbose; /* warn of every missing binary, not just of the hottest */
};

/* It holds pointers into itself, so it stays where it was opened. */
struct study {
	struct recording
		recording; /* the first, if several are merged; its events and counts take in the others' */
	struct machine machine;
	struct record_batches batches;
	struct code_store code;
	struct filter filter;
	struct profile profile; /* empty until it is counted */
	struct typer *typer;

	struct study_options options;

	/* Private. */
	struct binary_finder *finder;
	struct recording_paths inputs;
};

/* Reads the header. Close the study whether or not this fails. */
MUST_USE struct error *study_open(struct study *study, const struct study_options *options,
				  struct warnings *warnings, struct progress *progress);

/* The same for the pipe form on an open descriptor; `options->input` is its name in messages. */
MUST_USE struct error *study_open_pipe(struct study *study, int fd, const struct study_options *options,
				       struct warnings *warnings, struct progress *progress);
void study_close(struct study *study);

static inline const struct header *study_header(const struct study *study)
{
	return &study->recording.header;
}

/* Counts the whole recording into the profile. The study supplies `threads` and `filter`. */
MUST_USE struct error *study_count(struct study *study, struct count_options options);

/* Work that follows a count without KEEP_STACKS, unless that fails. The two may run at the same time. */
struct study_sequel {
	/* It may read the profile's hits. The calls are still being repaired. */
	void (*meanwhile)(void *context);
	void (*then)(void *context); /* once the profile is whole */
	void *context;
};

MUST_USE struct error *study_count_and(struct study *study, struct count_options options,
				       const struct study_sequel *sequel);

/* An error if the study is of several recordings. `need` names what cannot merge them. */
MUST_USE struct error *study_require_one_recording(const struct study *study, const char *need);

/* An error that says how to record them, unless the recording has branch stacks. `need` names what asks. */
MUST_USE struct error *study_require_branches(const struct study *study, const char *need);

/* Of the samples and branch records that the profile had to leave out. study_count() calls it. */
void study_warn_of_faults(const struct study *study);

/* Says why there is nothing to show, if no sample is left after the filters. */
void study_warn_if_empty(const struct study *study);

/* --dsos and --symbols. */
bool study_admits(const struct study *study, struct resolved_address resolved);

/* Of a binary that has names from elsewhere, as from kallsyms, and no bytes: whether a job misses those. */
enum code_need { NEEDS_NAMES, NEEDS_HOT_CODE /* if it has 1% of the samples */, NEEDS_ALL_CODE };

/* Warns of the binaries that were opened and not found, the hottest first. Call it when the work is done. */
void study_warn_of_missing(struct study *study, enum code_need need);
