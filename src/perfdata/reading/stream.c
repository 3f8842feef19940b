#include "perfdata/reading/stream.h"

#include <poll.h>
#include <unistd.h>
#include <zstd_errors.h>

#include "base/io/file.h"

enum {
	CHUNK_SIZE = 256 << 10,
	FIRST_VENDOR_TYPE = 1 << 15,
	RECORDS_TO_TRUST = 4, /* after damage, so many in a row must look right */
};

void chunk_release(struct chunk *chunk)
{
	if (chunk->block)
		free(chunk->block);
	else
		mapped_file_evict(chunk->records);
	*chunk = (struct chunk){ 0 };
}

void stream_init_mapped(struct stream *stream, const struct header *header, struct span records)
{
	*stream = (struct stream){ .header = header, .fd = -1, .is_at_end = true, .outer.left = records };
}

void stream_init_pipe(struct stream *stream, const struct header *header, int fd)
{
	*stream = (struct stream){ .header = header, .fd = fd };
}

void stream_deinit(struct stream *stream)
{
	buffer_deinit(&stream->outer.storage);
	buffer_deinit(&stream->unpacked.storage);
	ZSTD_freeDStream(stream->unpacker);
	vec_deinit(&stream->others);
}

static void pending_take(struct pending_bytes *pending, size_t size)
{
	assert(size <= pending->left.size);
	pending->offset += size;
	if (size)
		pending->left = (struct span){ pending->left.data + size, pending->left.size - size };
}

static void pending_skip(struct pending_bytes *pending, uint64_t size)
{
	uint64_t now = MIN(size, pending->left.size);

	pending_take(pending, now);
	pending->to_skip = size - now;
}

/* Moves what is left to the front of the storage, and returns room for CHUNK_SIZE bytes after it. */
static void *pending_room(struct pending_bytes *pending)
{
	if (pending->left.size)
		memmove(pending->storage.data, pending->left.data, pending->left.size);
	pending->storage.size = pending->left.size;
	return buffer_room(&pending->storage, CHUNK_SIZE);
}

static void pending_added(struct pending_bytes *pending, size_t size)
{
	pending->left = (struct span){ (const uint8_t *)pending->storage.data, pending->storage.size + size };
	pending_skip(pending, pending->to_skip);
}

/* Waits for more bytes from a pipe. False at its end. */
static bool read_more(struct stream *stream)
{
	if (stream->is_at_end)
		return false;
	void *room = pending_room(&stream->outer);
	ssize_t got = TEMP_FAILURE_RETRY(read(stream->fd, room, CHUNK_SIZE));
	stream->awaits_input = got < 0 && errno == EAGAIN && stream->is_live;
	if (got < 0 && !stream->awaits_input)
		stream->read_errno = errno;
	stream->is_at_end = got <= 0 && !stream->awaits_input;
	pending_added(&stream->outer, got > 0 ? (size_t)got : 0);
	return got > 0;
}

bool stream_has_paused(const struct stream *stream)
{
	enum { PAUSE_MILLISECONDS = 20 };

	return stream->fd >= 0 && !stream->is_live && !stream->is_at_end && !stream->outer.left.size &&
	       !stream->unpacked.left.size && !stream->may_unpack_more &&
	       poll(&(struct pollfd){ stream->fd, POLLIN, 0 }, 1, PAUSE_MILLISECONDS) == 0;
}

struct span stream_peek(struct stream *stream, size_t size)
{
	while (stream->outer.left.size < size && read_more(stream))
		continue;
	return (struct span){ stream->outer.left.data, MIN(size, stream->outer.left.size) };
}

void stream_skip(struct stream *stream, uint64_t size)
{
	pending_skip(&stream->outer, size);
}

uint64_t record_payload_size(struct record record, bool swap)
{
	struct reader in = record_reader(record, swap);

	if (record.type == RECORD_AUXTRACE)
		return reader_u64(&in);
	return record.type == RECORD_TRACING_DATA ? align_up(reader_u32(&in), sizeof(uint64_t)) : 0;
}

/* All the payloads of a file are one zstd stream, and a record may be split between two of them. */
static void start_unpacking(struct stream *stream, struct raw_record raw)
{
	struct record record = raw.record;
	struct reader in = record_reader(record, stream->header->swap);
	struct span payload =
		reader_span(&in, record.type == RECORD_COMPRESSED2 ? reader_u64(&in) : reader_left(&in));

	if (!stream->unpacker && !(stream->unpacker = ZSTD_createDStream()))
		memory_exhausted();
	if (in.failed && !stream->unpack_error)
		stream->unpack_error = "a wrong size";
	stream->packed = (ZSTD_inBuffer){ payload.data, payload.size, 0 };
	stream->packed_at = raw.offset;
	stream->packed_bytes += record.size;
	stream->may_unpack_more = true;
}

static void unpack_more(struct stream *stream)
{
	ZSTD_outBuffer out = { pending_room(&stream->unpacked), CHUNK_SIZE, 0 };
	size_t result =
		stream->unpack_error ? 0 : ZSTD_decompressStream(stream->unpacker, &out, &stream->packed);

	if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
		memory_exhausted();
	if (ZSTD_isError(result))
		stream->unpack_error = ZSTD_getErrorName(result);
	if (stream->unpack_error) {
		stream->damaged_bytes += stream->packed.size - stream->packed.pos;
		stream->packed.pos = stream->packed.size;
		out.pos = 0;
	}
	stream->may_unpack_more = stream->packed.pos < stream->packed.size || out.pos == out.size;
	stream->unpacked_bytes += out.pos;
	pending_added(&stream->unpacked, out.pos);
}

static bool is_plausible(struct record record)
{
	return record.size >= RECORD_HEADER_SIZE && record.type && record.type < 2 * FIRST_VENDOR_TYPE;
}

static bool records_resume_at(struct span bytes, size_t at, bool swap)
{
	for (unsigned seen = 0; seen < RECORDS_TO_TRUST && at != bytes.size; seen++) {
		if (bytes.size - at < RECORD_HEADER_SIZE)
			return false;
		struct record record = record_at(bytes.data + at, swap);
		if (!is_plausible(record) || !record_type_name(record.type) || record.size > bytes.size - at)
			return false;
		at += record.size;
	}
	return true;
}

/* A pipe that was saved with 2>&1 holds perf's own messages, which are no damage. */
static bool skip_message(struct pending_bytes *pending)
{
	static const char start[] = "[ perf r";

	if (memcmp(pending->left.data, start, RECORD_HEADER_SIZE) != 0)
		return false;
	const uint8_t *end = memchr(pending->left.data, '\n', pending->left.size);
	pending_take(pending, end ? (size_t)(end + 1 - pending->left.data) : pending->left.size);
	return true;
}

static void skip_damage(struct stream *stream, struct pending_bytes *pending)
{
	size_t at = 1;

	if (skip_message(pending))
		return;
	while (!records_resume_at(pending->left, at, stream->header->swap))
		at++;
	stream->damaged_bytes += at;
	pending_take(pending, at);
}

static bool ends_chunk(struct record record)
{
	return record.type == RECORD_FINISHED_ROUND || record.type == RECORD_COMPRESSED ||
	       record.type == RECORD_COMPRESSED2 || record.type == RECORD_AUXTRACE ||
	       record.type == RECORD_TRACING_DATA;
}

/* Where all samples have their time, if that is one place and in the host's byte order; else 0. */
static size_t common_time_at(const struct header *header)
{
	size_t at = header->is_timed && !header->swap && header->events.count
			    ? header->events.items[0]->time_at
			    : 0;

	vec_for_each (event, &header->events)
		if ((*event)->time_at != at)
			return 0;
	return at;
}

/* A faster scan() for a run of ordinary samples at `at`. Returns where they end. */
static size_t scan_samples(struct span bytes, size_t at, size_t time_at, struct chunk *chunk)
{
	size_t shortest = time_at + sizeof(uint64_t);
	uint64_t latest = chunk->latest, count = 0;

	for (; at < CHUNK_SIZE && bytes.size - at >= shortest; count++) {
		struct record record = record_at(bytes.data + at, false);
		uint64_t time = load_u64(record.data + time_at, false);

		if (record.type != RECORD_SAMPLE || record.size < shortest || record.size > bytes.size - at ||
		    time == UINT64_MAX)
			break;
		chunk_prefetch(bytes, record.data);
		latest = MAX(latest, time);
		at += record.size;
	}
	chunk->latest = latest;
	chunk->sample_count += count;
	return at;
}

/* The one serial pass over every record. Returns how many bytes of whole records it found. */
static size_t scan(struct stream *stream, struct span bytes, struct chunk *chunk)
{
	const struct header *header = stream->header;
	size_t at = 0, time_at = common_time_at(header);

	*chunk = (struct chunk){ 0 };
	while (at < CHUNK_SIZE && bytes.size - at >= RECORD_HEADER_SIZE) {
		struct record record = record_at(bytes.data + at, header->swap);

		if (!is_plausible(record) || record.size > bytes.size - at)
			break;
		at += record.size;
		chunk_prefetch(bytes, record.data);
		if (header->is_timed && record.type < RECORD_FIRST_OF_TOOL) {
			uint64_t time = header_time_of(header, record);

			chunk->latest = MAX(chunk->latest, time);
		}
		if (record.type == RECORD_SAMPLE) {
			chunk->sample_count++;
			at = time_at ? scan_samples(bytes, at, time_at, chunk) : at;
			continue;
		}
		vec_push(&stream->others, record);
		if (ends_chunk(record))
			break;
	}
	chunk->records = (struct span){ bytes.data, at };
	return at;
}

/* Copies the chunk out of the stream's storage, which is used again while the chunk lives. */
static void move_to_own_block(struct stream *stream, struct chunk *chunk)
{
	uint8_t *block = memcpy(xmalloc(chunk->records.size), chunk->records.data, chunk->records.size);

	vec_for_each (record, &stream->others)
		record->data = block + (record->data - chunk->records.data);
	chunk->records.data = chunk->block = block;
}

/* Cuts a chunk off the front of the bytes. False if they do not hold a whole record. */
static bool cut_chunk(struct stream *stream, struct pending_bytes *pending, struct chunk *chunk)
{
	bool swap = stream->header->swap;

	while (!scan(stream, pending->left, chunk)) {
		if (pending->left.size < RECORD_HEADER_SIZE ||
		    is_plausible(record_at(pending->left.data, swap)))
			return false;
		skip_damage(stream, pending);
	}
	chunk->file = stream->file;
	chunk->was_packed = pending == &stream->unpacked;
	chunk->offset = chunk->was_packed ? stream->packed_at : pending->offset;
	pending_take(pending, chunk->records.size);
	if (stream->others.count) {
		struct record last = *vec_last(&stream->others);

		chunk->ends_round = last.type == RECORD_FINISHED_ROUND;
		pending_skip(pending, record_payload_size(last, swap));
		if (pending == &stream->outer &&
		    (last.type == RECORD_COMPRESSED || last.type == RECORD_COMPRESSED2))
			start_unpacking(stream, chunk_raw_record(chunk, last));
	}
	if (pending->storage.data)
		move_to_own_block(stream, chunk);
	return true;
}

bool stream_read(struct stream *stream, struct chunk *chunk)
{
	stream->others.count = 0;
	while (!cut_chunk(stream, &stream->unpacked, chunk)) {
		if (stream_unpacks_to_too_much(stream))
			return false;
		if (stream->may_unpack_more) {
			unpack_more(stream);
		} else if (cut_chunk(stream, &stream->outer, chunk)) {
			break;
		} else if (!read_more(stream)) {
			stream->cut_bytes = stream->outer.left.size + stream->unpacked.left.size;
			return false;
		}
	}
	return true;
}
