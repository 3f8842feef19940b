#include "perfdata/recording.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "perfdata/paths.h"
#include "perfdata/records/sample.h"

static void count_record(struct record_counts *counts, struct record record)
{
	if (record_type_name(record.type))
		counts->by_type[record.type]++;
	else
		counts->unknown++;
}

static bool describes_recording(uint32_t type)
{
	return type >= RECORD_FIRST_OF_TOOL && type < RECORD_TYPE_COUNT && type != RECORD_COMPRESSED &&
	       type != RECORD_COMPRESSED2 && type != RECORD_AUXTRACE;
}

/* In the pipe form the header comes as records, ahead of those from the kernel. */
static struct error *read_leading_records(struct recording *recording, struct stream *stream)
{
	struct header *header = &recording->header;

	stream_skip(stream, PIPE_HEADER_SIZE);
	stream->file = NULL;
	stream->outer.offset = 0;
	for (struct span start;
	     (start = stream_peek(stream, RECORD_HEADER_SIZE)).size == RECORD_HEADER_SIZE;) {
		struct record record = record_at(start.data, header->swap);
		struct span whole = stream_peek(stream, record.size);

		if (!describes_recording(record.type) || record.size < RECORD_HEADER_SIZE ||
		    whole.size < record.size)
			break;
		record.data = arena_copy(&header->arena, whole.data, whole.size);
		vec_push(&recording->leading, (struct raw_record){ record, NULL, stream->outer.offset });
		count_record(&recording->counts, record);
		struct error *error = header_add_record(header, record);
		if (error)
			return error;
		uint64_t payload_size = record_payload_size(record, header->swap);

		stream_skip(stream, record.size);
		if (record.type == RECORD_TRACING_DATA) {
			struct span formats = stream_peek(stream, payload_size);

			formats.data = arena_copy(&header->arena, formats.data, formats.size);
			header->features[FEATURE_TRACING_DATA] = formats;
		}
		stream_skip(stream, payload_size);
	}
	return NULL;
}

static struct error *add_file(struct recording *recording, const char *path)
{
	struct mapped_file *file = vec_add(&recording->files);
	struct error *error = mapped_file_open(file, path);

	if (error) {
		const char *remedy = errno == EACCES
					     ? "Run as its owner, or have it made readable"
					     : "Record with `perf record`, or name a recording with -i";

		return error_append(error_prepend(error, "failed to open "), ". %s", remedy);
	}
	stream_init_mapped(vec_add(&recording->streams), &recording->header, file->bytes);
	vec_last(&recording->streams)->file = arena_strdup(&recording->header.arena, path);
	recording->size += file->bytes.size;
	if (recording->files.count == 1)
		recording->modified = file->modified;
	return NULL;
}

/* The file form has part of its header at its end, so it is read whole into a nameless temporary file. */
static struct error *copy_to_temporary_file(struct recording *recording, struct stream *pipe)
{
	enum { PIECE_SIZE = 1 << 18 };
	const char *folder = getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp";
	char *path = xasprintf("%s/hotlens-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);
	bool is_written = fd >= 0 && unlink(path) == 0;

	free(path);
	for (struct span piece; is_written && (piece = stream_peek(pipe, PIECE_SIZE)).size;) {
		ssize_t written = write(fd, piece.data, piece.size);

		is_written = written > 0;
		stream_skip(pipe, is_written ? (uint64_t)written : 0);
	}
	struct error *error = NULL;
	if (is_written) {
		stream_deinit(pipe);
		recording->streams.count = 0;
		error = add_file(recording, path = xasprintf("/proc/self/fd/%d", fd));
		free(path);
		recording->modified = (struct timespec){ 0 };
	} else {
		error = error_append(error_errno("no room for a copy of it in %s", folder),
				     ". Give its path to -i, or set TMPDIR");
	}
	if (fd >= 0)
		close(fd);
	return error;
}

static struct error *read_header(struct recording *recording, struct stream *stream)
{
	struct header *header = &recording->header;
	struct error *error =
		sections_identify(stream_peek(stream, PIPE_HEADER_SIZE), &header->swap, &recording->is_pipe);

	if (error || recording->is_pipe)
		return error ? error : read_leading_records(recording, stream);
	if (stream->fd >= 0 && (error = copy_to_temporary_file(recording, stream)))
		return error;
	if ((error = sections_read(&recording->sections, header, stream->outer.left)))
		return error;
	stream->outer.left = recording->sections.data;
	stream->outer.offset = recording->sections.data_offset;
	return NULL;
}

static struct error *start(struct recording *recording)
{
	struct error *error = read_header(recording, &recording->streams.items[0]);

	if (!error)
		error = header_finish(&recording->header);
	recording->rewrites = rewriter_is_needed(&recording->header);
	return error_prepend(error, "cannot read %s: ", recording->name);
}

static int is_thread_file(const struct dirent *entry)
{
	return is_thread_file_name(entry->d_name);
}

static struct error *add_file_in(struct recording *recording, const char *folder, const char *name)
{
	char *path = xasprintf("%s/%s", folder, name);
	struct error *error = add_file(recording, path);

	free(path);
	return error;
}

/* The header is in "data"; `perf record --threads` puts records in "data.0", "data.1" and so on. */
static struct error *add_folder(struct recording *recording, const char *folder)
{
	struct dirent **entries;
	int count = scandir(folder, &entries, is_thread_file, versionsort);

	if (count < 0)
		return error_errno("cannot list %s", folder);
	struct error *error = add_file_in(recording, folder, "data");
	for (int i = 0; i < count; i++) {
		if (!error)
			error = add_file_in(recording, folder, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return error;
}

static void init(struct recording *recording, const char *path, const char *name)
{
	*recording = (struct recording){ .path = path, .name = name, .own_fd = -1 };
	header_init(&recording->header, false);
	rewriter_init(&recording->rewriter, &recording->header);
	throttling_init(&recording->throttling);
}

static struct error *start_pipe(struct recording *recording, int fd)
{
	enum { PIPE_SIZE = 1 << 20 };

	if (isatty(fd))
		return error_create(
			"%s is a terminal. Pipe `perf record -o -` into it, or name a recording with -i",
			recording->name);
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); /* fewer wake-ups, where it is allowed */
	stream_init_pipe(vec_add(&recording->streams), &recording->header, fd);
	return start(recording);
}

struct error *recording_open_pipe(struct recording *recording, int fd, const char *name)
{
	init(recording, "-", name);
	return start_pipe(recording, fd);
}

struct error *recording_open(struct recording *recording, const char *path)
{
	bool is_standard_input = text_equal(path, "-");
	struct stat status = { 0 };

	init(recording, path, is_standard_input ? "standard input" : path);
	if (is_standard_input) {
		if (fstat(STDIN_FILENO, &status) || !S_ISREG(status.st_mode))
			return start_pipe(recording, STDIN_FILENO);
		path = "/dev/stdin";
	} else if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode)) {
		recording->own_fd = open(path, O_RDONLY | O_CLOEXEC);
		return recording->own_fd < 0 ? error_errno("failed to open %s", path)
					     : start_pipe(recording, recording->own_fd);
	}
	struct error *error =
		S_ISDIR(status.st_mode) ? add_folder(recording, path) : add_file(recording, path);
	return error ? error : start(recording);
}

void recording_close(struct recording *recording)
{
	vec_for_each (stream, &recording->streams)
		stream_deinit(stream);
	vec_for_each (file, &recording->files)
		mapped_file_close(file);
	if (recording->own_fd >= 0)
		close(recording->own_fd);
	vec_deinit(&recording->streams);
	vec_deinit(&recording->files);
	vec_deinit(&recording->leading);
	vec_deinit(&recording->counts.lost_by_event);
	vec_deinit(&recording->counts.of_threads);
	rewriter_deinit(&recording->rewriter);
	throttling_deinit(&recording->throttling);
	header_deinit(&recording->header);
	error_destroy(recording->failure);
}

static void add_lost(struct record_counts *counts, uint32_t event, uint64_t lost)
{
	while (counts->lost_by_event.count <= event)
		vec_push(&counts->lost_by_event, 0);
	counts->lost_by_event.items[event] += lost;
}

static void count_losses(struct recording *recording, struct record record)
{
	struct record_counts *counts = &recording->counts;
	struct reader in = record_reader(record, recording->header.swap);

	if (record.type == RECORD_AUXTRACE) {
		counts->trace_bytes += reader_u64(&in);
	} else if (record.type == RECORD_AUX) {
		enum { TRUNCATED = 1 };

		reader_skip(&in, 2 * sizeof(uint64_t)); /* which piece of the trace */
		recording->gaps |= reader_u64(&in) & TRUNCATED ? GAP_IN_TRACE : 0;
	} else if (record.type == RECORD_LOST) {
		reader_u64(&in); /* the event's id */
		counts->lost_in_buffers += reader_u64(&in);
	} else if (record.type == RECORD_LOST_SAMPLES && !(record.misc & MISC_LOST_BY_FILTER)) {
		const struct event *event = header_event_of(&recording->header, record);
		uint64_t lost = reader_u64(&in);

		counts->lost_samples += lost;
		if (event)
			add_lost(counts, event->index, lost);
	}
}

static void note_thread_counts(struct recording *recording, struct record record)
{
	struct sample reading;

	if (record.type != RECORD_READ || !sample_parse_reading(&reading, &recording->header, record))
		return;
	for (uint32_t i = 0; i < sample_counter_count(&reading); i++) {
		struct counter counter = sample_counter(&reading, &recording->header, i);

		if (counter.event)
			vec_push(&recording->counts.of_threads,
				 (struct thread_reading){ reading.pid, reading.tid, counter.event->counted_as,
							  counter.value });
	}
}

static void note_records(struct recording *recording, const struct stream *stream, const struct chunk *chunk,
			 record_handler *handle, void *context)
{
	recording->counts.by_type[RECORD_SAMPLE] += chunk->sample_count;
	throttling_add_chunk(&recording->throttling, &recording->header, chunk);
	vec_for_each (record, &stream->others) {
		count_record(&recording->counts, *record);
		count_losses(recording, *record);
		note_thread_counts(recording, *record);
		throttling_add_record(&recording->throttling, &recording->header, *record);
		if (record->type < RECORD_FIRST_OF_TOOL)
			handle(context, *record, record_stamp(&recording->header, chunk, *record));
		else if ((recording->is_pipe || record->type == RECORD_BUILD_ID) && !recording->failure)
			recording->failure = header_add_record(&recording->header, *record);
	}
}

/* The files of a folder cover the same time, so the one that lags is read next. NULL when all are done. */
static struct stream *stream_to_read(struct recording *recording)
{
	struct stream *next = NULL;

	vec_for_each (stream, &recording->streams)
		if (!stream->is_done && (!next || stream->latest < next->latest))
			next = stream;
	return next;
}

bool recording_read(struct recording *recording, struct chunk *chunk, record_handler *handle, void *context)
{
	struct stream *stream = NULL;

	while (!recording->failure && (stream = stream_to_read(recording)) && !stream_read(stream, chunk)) {
		if (recording_awaits_input(recording))
			return false;
		stream->is_done = true;
		stream = NULL;
	}
	if (!stream && !rewriter_flush(&recording->rewriter, chunk))
		return false;

	if (stream)
		stream->latest = MAX(stream->latest, chunk->latest);
	chunk->position = recording->position;
	recording->position += chunk->records.size;
	if (!recording->header.is_timed)
		chunk->latest = recording->position;
	/* A round in one file of a folder says nothing of the others. */
	chunk->ends_round =
		!recording->header.is_timed || (chunk->ends_round && recording->streams.count == 1);
	if (!stream)
		return true;
	if (!chunk->block)
		recording->bytes_read += chunk->records.size;
	note_records(recording, stream, chunk, handle, context);
	if (recording->rewrites) {
		struct chunk original = *chunk;

		rewriter_apply(&recording->rewriter, &original, chunk);
		chunk_release(&original);
	}
	return true;
}

void recording_go_live(struct recording *recording)
{
	struct stream *stream = &recording->streams.items[0];

	assert(recording->streams.count == 1);
	stream->is_live = fcntl(stream->fd, F_SETFL, O_NONBLOCK) == 0;
}

void recording_add_counts(struct recording *recording, const struct recording *other)
{
	struct record_counts *counts = &recording->counts;

	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++)
		counts->by_type[type] += other->counts.by_type[type];
	counts->unknown += other->counts.unknown;
	recording->gaps |= other->gaps;
	counts->lost_samples = recording_lost_samples(recording) + recording_lost_samples(other);
	for (size_t i = 0; i < other->counts.lost_by_event.count; i++)
		add_lost(counts, other->header.events.items[i]->counted_as,
			 other->counts.lost_by_event.items[i]);
	vec_for_each (count, &other->counts.of_threads)
		vec_push(&counts->of_threads, *count);
}
