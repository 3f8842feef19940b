/*
 * Writes a perf.data file of one event, the user's CPU time, in the host's byte order. Records go out as they
 * come; the header, which holds their size, is filled in last.
 */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/io/atomic_file.h"
#include "base/io/proc.h"
#include "base/vec.h"

/* What every sample holds besides its address, thread, time, processor and period. */
struct written_event {
	unsigned frequency;
	bool has_call_chains;
	uint64_t registers; /* a mask in perf's numbering */
};

/* The thread, time and processor of a record. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t processor;
};

struct written_sample {
	uint64_t address, period;
	const uint64_t *chain; /* from the sampled address outwards */
	size_t depth;
	const uint64_t *registers; /* one for each bit of the event's mask; NULL if they are not known */
	bool is_32_bit;
};

struct recording_writer {
	struct atomic_file file;
	struct written_event event;
	uint64_t sample_count;

	/* Private. */
	struct buffer pending, build_ids;
	uint64_t data_size, first_time, last_time;
	struct error *failure; /* the first; nothing is written after it */
};

MUST_USE struct error *writer_open(struct recording_writer *writer, const char *path,
				   struct written_event event);

void writer_fork(struct recording_writer *writer, struct sample_id child, uint32_t parent);
void writer_exit(struct recording_writer *writer, struct sample_id id);
void writer_name(struct recording_writer *writer, struct sample_id id, const char *name, bool is_exec);
void writer_mapping(struct recording_writer *writer, struct sample_id id, const struct proc_mapping *mapping,
		    struct build_id build);
void writer_sample(struct recording_writer *writer, struct sample_id id, const struct written_sample *sample);

/* Adds a binary to the header's list. */
void writer_build_id(struct recording_writer *writer, const char *path, const struct build_id *id);

/* Writes the rest, and frees all but `file`, which the caller closes. `command` ends with NULL. */
MUST_USE struct error *writer_finish(struct recording_writer *writer, const char *const *command);
