/*
 * One file or pipe, cut into chunks of whole records. Compressed records are unpacked, hardware traces are
 * stepped over, and damage is skipped and counted. A chunk of a mapped file is not copied.
 */
#pragma once

#include <zstd.h>

#include "base/buffer.h"
#include "perfdata/header/header.h"

struct chunk {
	struct span records;
	void *block; /* the memory that holds them, or NULL if they lie in a mapped file */
	uint64_t position; /* grows through the recording; stands in for time where records have none */
	uint64_t latest; /* the highest stamp in it */
	uint64_t floor; /* for whoever follows the rounds: no stamp in it is lower */
	uint64_t sample_count;
	const char *file; /* these two are those of its first record, as in a struct raw_record */
	uint64_t offset;
	bool was_packed;
	bool ends_round; /* nothing after the next round is older than anything up to here */
};

void chunk_release(struct chunk *chunk);

/* Declares `record` as each record of a chunk in turn. */
#define chunk_for_each(record, chunk, swap) \
	for (struct record record = { .data = (chunk)->records.data }; \
	     (record).data < (chunk)->records.data + (chunk)->records.size && \
	     ((record) = record_at((record).data, swap), true); \
	     (record).data += (record).size)

static inline struct raw_record chunk_raw_record(const struct chunk *chunk, struct record record)
{
	return (struct raw_record){ record, chunk->file,
				    chunk->offset +
					    (chunk->was_packed ? 0 : record.data - chunk->records.data) };
}

enum { PREFETCH_AHEAD = 2048 };

/*
 * Prefetches the records ahead of `at`: each says where the next begins, so the processor cannot run ahead by
 * itself. gcc drops the calls of a function that only prefetches, unless it is forced to inline it.
 */
static ALWAYS_INLINE void chunk_prefetch(struct span records, const uint8_t *at)
{
	if (records.data + records.size - at > PREFETCH_AHEAD + HOST_CACHE_LINE) {
		__builtin_prefetch(at + PREFETCH_AHEAD);
		__builtin_prefetch(at + PREFETCH_AHEAD + HOST_CACHE_LINE);
	}
}

/* The same where all of each long record is read. */
static ALWAYS_INLINE void chunk_prefetch_whole(struct span records, struct record record)
{
	for (size_t at = 0; at < MIN(record.size, PREFETCH_AHEAD); at += (size_t)2 * HOST_CACHE_LINE)
		chunk_prefetch(records, record.data + at);
}

/* Bytes that are waiting to be cut into chunks. */
struct pending_bytes {
	struct span left;
	struct buffer storage; /* where they lie, unless they are mapped */
	uint64_t offset; /* of `left`, in the file */
	uint64_t to_skip; /* of a payload that follows its record */
};

struct stream {
	const struct header *header;
	const char *file; /* NULL in the pipe form */
	int fd; /* -1 if all the bytes are mapped */
	bool is_at_end;
	bool is_live; /* reading does not wait for bytes */
	bool awaits_input; /* and it has just found none */
	struct pending_bytes outer, unpacked; /* as in the file, and from its compressed records */
	ZSTD_DStream *unpacker;
	ZSTD_inBuffer packed; /* what is left of the compressed record that is being unpacked */
	uint64_t packed_at; /* where that record lies */
	bool may_unpack_more;
	uint64_t packed_bytes, unpacked_bytes;

	/* Set by stream_read(): the last chunk's records other than samples. */
	VEC(struct record) others;

	/* For its reader: the highest stamp so far, and whether the last chunk has come. */
	uint64_t latest;
	bool is_done;

	uint64_t damaged_bytes, cut_bytes;
	int read_errno;
	const char *unpack_error;
};

/* Real recordings reach 3,000 to 1, with copies of idle stacks; zstd can do ten times that. */
enum { MOST_UNPACKED_PER_BYTE = 10000, ALWAYS_UNPACKED_MIB = 256 };

/* Whether its compressed records pass that limit. Nothing more is read of such a stream. */
static inline bool stream_unpacks_to_too_much(const struct stream *stream)
{
	return stream->unpacked_bytes >
	       stream->packed_bytes * MOST_UNPACKED_PER_BYTE + ((uint64_t)ALWAYS_UNPACKED_MIB << 20);
}

void stream_init_mapped(struct stream *stream, const struct header *header, struct span records);
void stream_init_pipe(struct stream *stream, const struct header *header, int fd);
void stream_deinit(struct stream *stream);

/* The next `size` bytes, or as many as there are, left in the stream. */
struct span stream_peek(struct stream *stream, size_t size);
void stream_skip(struct stream *stream, uint64_t size);

/* How many bytes follow a record without being counted in its size. */
uint64_t record_payload_size(struct record record, bool swap);

/* Sets all of `chunk` but its position and floor, and its latest stamp only if records are timed. False at
 * the end. */
bool stream_read(struct stream *stream, struct chunk *chunk);

/* Whether all that a pipe has brought is read, and no more comes for a moment. */
bool stream_has_paused(const struct stream *stream);
