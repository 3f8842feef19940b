/*
 * Reads a recording in any of its forms: a file, a pipe, or a folder with a file for each recording thread.
 * Opening it reads the header. The records then come in chunks, which can be counted in any order and on any
 * thread. What is lost or damaged is skipped, and recording_finish() tells of it.
 */
#pragma once

#include "base/io/file.h"
#include "base/warnings.h"
#include "perfdata/counts.h"
#include "perfdata/header/sections.h"
#include "perfdata/reading/rewriter.h"
#include "perfdata/reading/throttling.h"

struct recording {
	const char *path; /* "-" for standard input */
	const char *name; /* for messages */
	struct header header;
	struct sections sections; /* zero in the pipe form */
	struct record_counts counts;
	unsigned gaps; /* enum gap_cause; known after recording_finish() */
	bool is_pipe; /* its header may still change while it is read */
	struct timespec modified; /* zero if it is not a file */
	uint64_t size, bytes_read; /* for showing progress; the size is 0 if unknown */
	VEC(struct raw_record) leading; /* of the pipe form: those that were read as its header */

	/* These may be set before the first chunk is read. */
	struct rewriter rewriter;
	bool rewrites;
	bool ignores_trace; /* no warning says that it is not decoded */

	/* Private. */
	VEC(struct mapped_file) files;
	VEC(struct stream) streams;
	int own_fd;
	struct throttling throttling;
	uint64_t position;
	struct error *failure;
};

/* `path` outlives the recording. Close it whether or not this fails. */
MUST_USE struct error *recording_open(struct recording *recording, const char *path);

/* The same for the pipe form on an open descriptor, which stays the caller's. */
MUST_USE struct error *recording_open_pipe(struct recording *recording, int fd, const char *name);
void recording_close(struct recording *recording);

/* A record's "stamp", which orders it among the others: its time or, if there are no times, its position. */
static inline uint64_t record_stamp(const struct header *header, const struct chunk *chunk,
				    struct record record)
{
	return header->is_timed ? header_time_of(header, record)
				: chunk->position + (record.data - chunk->records.data);
}

/* Gets each record from the kernel that is not a sample. The record's bytes are good during the call. */
typedef void record_handler(void *context, struct record record, uint64_t stamp);

/* The next chunk, which the caller releases. False at the end. */
bool recording_read(struct recording *recording, struct chunk *chunk, record_handler *handle, void *context);

/* From now on, reading a pipe does not wait: it stops as at the end, and may be tried again. */
void recording_go_live(struct recording *recording);

/* Whether recording_read() stopped because a live pipe is empty for now. */
static inline bool recording_awaits_input(const struct recording *recording)
{
	return recording->streams.items && recording->streams.items[0].awaits_input && !recording->failure;
}

/* Whether its header announces a hardware trace. */
static inline bool recording_has_trace(const struct recording *recording)
{
	return recording->header.features[FEATURE_AUXTRACE].size ||
	       recording->counts.by_type[RECORD_AUXTRACE_INFO];
}

/* Adds the counts of a recording whose events were merged into this one's. */
void recording_add_counts(struct recording *recording, const struct recording *other);

uint64_t recording_lost_samples(const struct recording *recording);

/* A sentence on how to lose none next time. `hotlens run --wall` has the largest buffers already. */
const char *recording_loss_remedy(const struct recording *recording);

/* After the last chunk: warns of all that was lost, damaged or not decoded. Fails if reading did. */
MUST_USE struct error *recording_finish(struct recording *recording, struct warnings *warnings);
