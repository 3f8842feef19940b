/*
 * Perfetto's trace.proto: a track for each process and thread, call stacks as perf samples and, with --wall,
 * each thread's states as slices. Names, frames and stacks are interned in the packet that first needs them.
 */
#include "base/names.h"
#include "render/escape.h"
#include "render/export/formats.h"
#include "render/export/protobuf.h"

/* The numbers of each message's fields, and the values of its enums. */
enum { TRACE_PACKET = 1 };
enum {
	PACKET_TIME = 8,
	PACKET_SEQUENCE = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED = 12,
	PACKET_FLAGS = 13,
	PACKET_DEFAULTS = 59,
	PACKET_TRACK = 60,
	PACKET_PERF_SAMPLE = 66,
};
enum { STATE_IS_CLEARED = 1, STATE_IS_NEEDED = 2 };
enum { DEFAULTS_OF_SAMPLES = 12, DEFAULTS_TIMEBASE = 1, TIMEBASE_NAME = 10 };
enum { TRACK_UUID = 1, TRACK_PROCESS = 3, TRACK_THREAD = 4 };
enum { TASK_PID = 1, TASK_TID = 2, TASK_THREAD_NAME = 5, TASK_PROCESS_NAME = 6 };
enum { SLICE_CATEGORY = 3, SLICE_ANNOTATION = 4, SLICE_TYPE = 9, SLICE_NAME = 10, SLICE_TRACK = 11 };
enum { SLICE_BEGINS = 1, SLICE_ENDS = 2 };
enum { ANNOTATION_NAME = 1, ANNOTATION_TEXT = 17 };
enum { PERF_PID = 2, PERF_TID, PERF_STACK, PERF_MODE, PERF_COUNT };
enum { INTERNED_ID = 1, INTERNED_TEXT = 2 };
enum { MAPPING_BUILD_ID = 2, MAPPING_PATH_PART = 7 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS, FRAME_FILE, FRAME_LINE };
enum { STACK_FRAME = 2 };

/* The tables of InternedData. */
enum interned_table {
	INTERNED_CATEGORIES = 1,
	INTERNED_SLICE_NAMES = 2,
	INTERNED_ANNOTATION_NAMES = 3,
	INTERNED_FUNCTIONS = 5,
	INTERNED_FRAMES = 6,
	INTERNED_STACKS = 7,
	INTERNED_BUILD_IDS = 16,
	INTERNED_PATH_PARTS = 17,
	INTERNED_FILES = 18,
	INTERNED_MAPPINGS = 19,
	INTERNED_ANNOTATION_TEXTS = 29,
	INTERNED_TABLES,
};

struct perfetto {
	const struct export_tracks *tracks;
	struct buffer *out;
	struct table ids[INTERNED_TABLES]; /* of pointers: to a kept text, a location, an image */
	struct names names;
	bool *has_stack; /* for each sample of the export: whether that is interned */
	struct buffer packet, interned, message, part, entry, text;
};

/* The id of a thing in a table. If it is new, the caller adds the fields of its `entry`, and ends that. */
static uint64_t id_of(struct perfetto *writer, enum interned_table table, const void *key, bool *is_new)
{
	return table_index(&writer->ids[table], table_insert(&writer->ids[table], &key, is_new)) + 1;
}

static void end_entry(struct perfetto *writer, enum interned_table table, uint64_t id, struct buffer *entry)
{
	put_number(entry, INTERNED_ID, id);
	put_bytes(&writer->interned, table, entry);
}

/* Of what is in `text`, which is escaped already. */
static uint64_t escaped_id(struct perfetto *writer, enum interned_table table)
{
	bool is_new;
	uint64_t id =
		id_of(writer, table, names_intern(&writer->names, buffer_string(&writer->text)), &is_new);

	if (is_new) {
		put_bytes(&writer->entry, INTERNED_TEXT, &writer->text);
		end_entry(writer, table, id, &writer->entry);
	}
	writer->text.size = 0;
	return id;
}

static uint64_t text_id(struct perfetto *writer, enum interned_table table, const char *text)
{
	escape_text(&writer->text, text);
	return escaped_id(writer, table);
}

static uint64_t mapping_id(struct perfetto *writer, const struct image *image)
{
	struct build_id build_id = image_build_id(image);
	struct buffer mapping = { 0 };
	bool is_new;
	uint64_t id = id_of(writer, INTERNED_MAPPINGS, image, &is_new);

	if (!is_new)
		return id;
	if (build_id.size) {
		buffer_add(&writer->text, build_id.bytes, build_id.size);
		put_bytes(&writer->entry, INTERNED_TEXT, &writer->text);
		end_entry(writer, INTERNED_BUILD_IDS, id, &writer->entry);
		put_number(&mapping, MAPPING_BUILD_ID, id);
	}
	for (const char *part = image->request.path; *(part += strspn(part, "/"));
	     part += strcspn(part, "/")) {
		escape_sized(&writer->text, part, strcspn(part, "/"));
		put_number(&mapping, MAPPING_PATH_PART, escaped_id(writer, INTERNED_PATH_PARTS));
	}
	end_entry(writer, INTERNED_MAPPINGS, id, &mapping);
	buffer_deinit(&mapping);
	return id;
}

static uint64_t frame_id(struct perfetto *writer, const struct code_location *frame)
{
	bool is_new;
	uint64_t id = id_of(writer, INTERNED_FRAMES, frame, &is_new);

	if (!is_new)
		return id;
	export_frame_name(&writer->text, frame);
	put_number(&writer->part, FRAME_FUNCTION, escaped_id(writer, INTERNED_FUNCTIONS));
	put_number(&writer->part, FRAME_MAPPING, mapping_id(writer, frame->resolved.image));
	put_number(&writer->part, FRAME_ADDRESS, frame->resolved.address);
	if (frame->line.file) {
		put_number(&writer->part, FRAME_FILE,
			   text_id(writer, INTERNED_FILES, frame->line.file->path));
		put_number(&writer->part, FRAME_LINE, frame->line.line);
	}
	end_entry(writer, INTERNED_FRAMES, id, &writer->part);
	return id;
}

/* Its frames go from the root inwards. */
static uint64_t stack_id(struct perfetto *writer, const struct export_sample *sample)
{
	size_t index = (size_t)(sample - writer->tracks->export->samples.items);

	if (writer->has_stack[index])
		return index + 1;
	writer->has_stack[index] = true;
	for (uint32_t i = sample->depth; i--;)
		for (uint32_t j = sample->locations[i]->frame_count; j--;)
			put_number(&writer->message, STACK_FRAME,
				   frame_id(writer, &sample->locations[i]->frames[j]));
	end_entry(writer, INTERNED_STACKS, index + 1, &writer->message);
	return index + 1;
}

/* Writes a packet with `message` as its `field`. A time of 0 would read as none. */
static void end_packet(struct perfetto *writer, unsigned field, uint64_t time, unsigned flags)
{
	put_number(&writer->packet, PACKET_TIME, flags == STATE_IS_NEEDED ? MAX(time, 1) : 0);
	put_number(&writer->packet, PACKET_SEQUENCE, 1);
	put_number(&writer->packet, PACKET_FLAGS, flags);
	if (writer->interned.size)
		put_bytes(&writer->packet, PACKET_INTERNED, &writer->interned);
	put_bytes(&writer->packet, field, &writer->message);
	put_bytes(writer->out, TRACE_PACKET, &writer->packet);
}

static void put_name(struct perfetto *writer, struct buffer *out, unsigned field, const char *name)
{
	escape_text(&writer->text, name);
	put_bytes(out, field, &writer->text);
}

static void write_defaults(struct perfetto *writer)
{
	if (writer->tracks->event) {
		put_name(writer, &writer->entry, TIMEBASE_NAME, writer->tracks->event->name);
		put_bytes(&writer->part, DEFAULTS_TIMEBASE, &writer->entry);
		put_bytes(&writer->message, DEFAULTS_OF_SAMPLES, &writer->part);
	}
	end_packet(writer, PACKET_DEFAULTS, 0, STATE_IS_CLEARED);
}

static uint64_t uuid_of(const struct perfetto *writer, const struct export_track *track, bool of_process)
{
	return 2 * (uint64_t)(track - writer->tracks->list.items) + 1 + of_process;
}

static void write_descriptor(struct perfetto *writer, const struct export_track *track, bool of_process)
{
	put_present_number(&writer->part, TASK_PID, track->task.pid);
	if (!of_process)
		put_present_number(&writer->part, TASK_TID, track->task.tid);
	put_name(writer, &writer->part, of_process ? TASK_PROCESS_NAME : TASK_THREAD_NAME,
		 of_process ? track->process_name : track->name);
	put_number(&writer->message, TRACK_UUID, uuid_of(writer, track, of_process));
	put_bytes(&writer->message, of_process ? TRACK_PROCESS : TRACK_THREAD, &writer->part);
	end_packet(writer, PACKET_TRACK, 0, 0);
}

/* Its value is in `text`. */
static void annotate(struct perfetto *writer, const char *name)
{
	put_number(&writer->part, ANNOTATION_TEXT, escaped_id(writer, INTERNED_ANNOTATION_TEXTS));
	put_number(&writer->part, ANNOTATION_NAME, text_id(writer, INTERNED_ANNOTATION_NAMES, name));
	put_bytes(&writer->message, SLICE_ANNOTATION, &writer->part);
}

static void describe_phase(struct perfetto *writer, const struct export_sample *sample)
{
	export_state_name(&writer->text, sample);
	put_number(&writer->message, SLICE_NAME, escaped_id(writer, INTERNED_SLICE_NAMES));
	put_number(
		&writer->message, SLICE_CATEGORY,
		text_id(writer, INTERNED_CATEGORIES, sample->is_idle ? "idle" : state_name(sample->state)));
	if (sample->lock) {
		escape_text(&writer->text, sample->lock);
		annotate(writer, "lock");
	}
	if (sample->waiter) {
		export_frame_name(&writer->text, sample->waiter);
		annotate(writer, "function");
	}
	if (sample->waiter && sample->waiter->line.file) {
		escape_text(&writer->text, sample->waiter->line.file->path);
		buffer_printf(&writer->text, ":%u", sample->waiter->line.line);
		annotate(writer, "line");
	}
}

static void write_slice_end(struct perfetto *writer, const struct export_track *track, unsigned type,
			    uint64_t time)
{
	put_number(&writer->message, SLICE_TYPE, type);
	put_number(&writer->message, SLICE_TRACK, uuid_of(writer, track, false));
	end_packet(writer, PACKET_TRACK_EVENT, time, STATE_IS_NEEDED);
}

static void write_phases(struct perfetto *writer, const struct export_track *track)
{
	struct export_phase phase;

	for (size_t index = 0; export_next_phase(track, &index, &phase);) {
		describe_phase(writer, phase.sample);
		write_slice_end(writer, track, SLICE_BEGINS, phase.times.start);
		write_slice_end(writer, track, SLICE_ENDS, phase.times.end);
	}
}

/* Each has the event's count so far, of all threads. Its modes are numbered as perf's are. */
static void write_samples(struct perfetto *writer)
{
	size_t count;
	struct export_span *samples = export_even_samples(writer->tracks, &count);
	uint64_t counted = 0;

	array_for_each (span, samples, count) {
		put_number(&writer->message, PERF_STACK, stack_id(writer, span->sample));
		put_number(&writer->message, PERF_PID, span->sample->task.pid);
		put_number(&writer->message, PERF_TID, span->sample->task.tid);
		put_number(&writer->message, PERF_MODE, span->sample->locations[0]->ip.mode);
		put_number(&writer->message, PERF_COUNT, counted += span->tally.period);
		end_packet(writer, PACKET_PERF_SAMPLE, span->start, STATE_IS_NEEDED);
	}
	free(samples);
}

void export_perfetto(struct buffer *out, const struct export_tracks *tracks)
{
	struct perfetto writer = { tracks, out,
				   .has_stack = xcalloc(tracks->export->samples.count, sizeof(bool)) };

	for (size_t i = 0; i < INTERNED_TABLES; i++)
		writer.ids[i] = TABLE_OF_KEYS(void *);
	write_defaults(&writer);
	vec_for_each (track, &tracks->list) {
		if (track == tracks->list.items || track[-1].task.pid != track->task.pid)
			write_descriptor(&writer, track, true);
		write_descriptor(&writer, track, false);
		if (tracks->event->is_wall)
			write_phases(&writer, track);
	}
	write_samples(&writer);

	struct buffer *buffers[] = { &writer.packet, &writer.interned, &writer.message,
				     &writer.part,   &writer.entry,    &writer.text };
	for (size_t i = 0; i < ARRAY_SIZE(buffers); i++)
		buffer_deinit(buffers[i]);
	for (size_t i = 0; i < INTERNED_TABLES; i++)
		table_deinit(&writer.ids[i]);
	names_deinit(&writer.names);
	free(writer.has_stack);
}
