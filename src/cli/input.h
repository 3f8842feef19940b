/* What -i names, opened: the source of its samples, the code that it ran and, once counted, its profile. */
#pragma once

#include "analysis/count/count.h"
#include "analysis/missing.h"
#include "samples/file/source.h"

/* It holds pointers into itself, so it stays where it was opened. */
struct input {
	struct file_source file;
	struct code_store code;
	struct profile profile;
};

struct input_request {
	struct file_source_options files;
	bool is_verbose; /* warn of every missing binary, not just of the hottest */
	struct warnings *warnings;
	struct progress *progress;
};

/* Each reads the header; the second from a running recorder's pipe. Close the input even if they fail. */
MUST_USE struct error *input_open(struct input *input, const struct input_request *request);
MUST_USE struct error *input_open_live(struct input *input, int fd, const struct input_request *request);
void input_close(struct input *input);

static inline const struct recording_info *input_info(const struct input *input)
{
	return &input->file.source.info;
}

/* Counts all samples into the profile, and warns if none is left to show. */
MUST_USE struct error *input_count(struct input *input, const struct profile_spec *spec);

/* Only how many there are of each kind, and of each event as it was recorded. `observer` may be NULL. */
MUST_USE struct error *input_count_records(struct input *input, const struct sample_consumer *observer);

/* Adds the recordings, and the lists and files that options name. */
void input_list_named_files(const struct input *input, struct input_files *inputs);

/* Adds those, and all that was read so far: binaries, debug files, maps and sources. */
void input_list_files(const struct input *input, struct input_files *inputs);
