/*
 * A recording's samples as lines of text in perf's format, in time order. This is the one output that is not
 * made from a profile: it consumes the samples, so memory does not grow with the recording.
 */
#pragma once

#include "code/store.h"
#include "debuginfo/sources/sources.h"
#include "isa/text/disassembler.h"
#include "render/output.h"
#include "samples/consumer.h"
#include "samples/info.h"
#include "view/script/fields.h"

/* The kinds of record that can be shown among the samples. */
enum shown_records {
	RECORDS_NONE,
	RECORDS_MMAPS,
	RECORDS_TASKS,
	RECORDS_LOSSES,
	RECORDS_SWITCHES,
	RECORDS_NAMESPACES,
	RECORDS_CGROUPS,
	RECORDS_ROUNDS,
	RECORDS_BPF,
	RECORDS_TEXT_POKES,
	RECORDS_DEFERRED_CHAINS,
	RECORDS_KINDS
};

struct script_options {
	struct field_choice fields;
	struct disassembler_options disassembler;
	struct source_search sources;
	unsigned max_stack;
	unsigned max_blocks; /* 0 for all */
	bool is_brief; /* -L: of the comm and the processor */
	enum choice inlining; /* on by default, unless no field names a frame */
	bool shows_nanoseconds, shows_full_paths;
	bool times_from_first, times_from_last; /* of the lines that are printed */
	bool shows[RECORDS_KINDS];
	bool hides_samples;
	bool shows_kernel_path;
	struct name_list last_frames; /* the functions at which a chain is cut */
	VEC(uint64_t) addresses; /* those that --symbols names, in order */
	unsigned address_range; /* how many bytes each stands for; 0 is 1 */
	bool counters_as_numbers;
};

struct script;

/* Takes the text of each sample, in order, in place of the output. False ends the script. */
struct sample_outlet {
	void *context;
	bool (*take)(void *context, const struct event *event, struct span text);
};

/* What the samples are read with. */
struct script_input {
	const struct recording_info *recording;
	const struct machine *machine;
	const struct filter *filter;
	struct code_store *code;
	struct unwinder *unwinder;
	struct sample_outlet outlet; /* optional */
};

/* All that is passed outlives the script. After a failure there is nothing to finish. */
MUST_USE struct error *script_create(struct script **created, struct output *output,
				     struct script_input input, const struct script_options *options);
struct sample_consumer script_consumer(struct script *script);

/* Warns of what was left out, and destroys the script. Returns whether any field needed machine code. */
bool script_finish(struct script *script);
