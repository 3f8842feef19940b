#include "perfdata/records/records.h"

enum { KSYMBOL_UNREGISTER = 1, PROTECTION_EXECUTE = 4 };

static struct span read_name(struct reader *in)
{
	struct span name = reader_span(in, reader_left(in));

	name.size = strnlen((const char *)name.data, name.size);
	return name;
}

static void read_file_identity(struct mmap_record *mmap, struct reader *in, uint16_t misc)
{
	if (misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = reader_u8(in);

		reader_skip(in, 3);
		struct span bytes = reader_span(in, BUILD_ID_MAX);
		bytes.size = MIN(bytes.size, size);
		mmap->build_id = build_id_of(bytes);
	} else {
		mmap->major = reader_u32(in);
		mmap->minor = reader_u32(in);
		mmap->inode = reader_u64(in);
		mmap->generation = reader_u64(in);
	}
}

bool mmap_record_parse(struct mmap_record *mmap, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	*mmap = (struct mmap_record){ .is_code = !(record.misc & MISC_MMAP_DATA) };
	mmap->pid = reader_u32(&in);
	mmap->tid = reader_u32(&in);
	mmap->start = reader_u64(&in);
	mmap->size = reader_u64(&in);
	mmap->offset = reader_u64(&in);
	if (record.type == RECORD_MMAP2) {
		read_file_identity(mmap, &in, record.misc);
		mmap->protection = reader_u32(&in);
		mmap->flags = reader_u32(&in);
		/* simpleperf does not flag its data mappings. */
		if (mmap->protection && !(mmap->protection & PROTECTION_EXECUTE))
			mmap->is_code = false;
	}
	mmap->path = read_name(&in);
	return !in.failed;
}

bool comm_record_parse(struct comm_record *comm, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	comm->is_exec = record.misc & MISC_COMM_EXEC;
	comm->pid = reader_u32(&in);
	comm->tid = reader_u32(&in);
	comm->name = read_name(&in);
	return !in.failed;
}

bool task_record_parse(struct task_record *task, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	task->was_running = record.misc & MISC_FORK_EXEC;
	task->pid = reader_u32(&in);
	task->parent_pid = reader_u32(&in);
	task->tid = reader_u32(&in);
	task->parent_tid = reader_u32(&in);
	return !in.failed;
}

bool cgroup_record_parse(struct cgroup_record *cgroup, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	cgroup->id = reader_u64(&in);
	cgroup->path = read_name(&in);
	return !in.failed;
}

bool ksymbol_record_parse(struct ksymbol_record *symbol, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	symbol->start = reader_u64(&in);
	symbol->size = reader_u32(&in);
	symbol->kind = reader_u16(&in);
	symbol->flags = reader_u16(&in);
	symbol->is_removed = symbol->flags & KSYMBOL_UNREGISTER;
	symbol->name = read_name(&in);
	return !in.failed;
}

bool deferred_record_parse(struct deferred_record *deferred, const struct header *header,
			   struct record record)
{
	struct reader in = record_reader(record, header->swap);

	deferred->cookie = reader_u64(&in);
	struct span words = reader_array(&in, reader_u64(&in), sizeof(uint64_t));
	deferred->chain = (struct words){ words.data, words.size / sizeof(uint64_t), header->swap };
	return !in.failed;
}

struct record_trailer record_trailer_parse(const struct header *header, struct record record)
{
	struct record_trailer trailer = { UINT32_MAX, UINT32_MAX, UINT32_MAX };
	const struct event *event = header_event_of(header, record);
	struct reader in = record_reader(record, header->swap);

	if (!event || !event->trailer_size || reader_left(&in) < event->trailer_size)
		return trailer;
	reader_seek(&in, record.size - event->trailer_size);
	if (event->sample_type & SAMPLE_TID) {
		trailer.pid = reader_u32(&in);
		trailer.tid = reader_u32(&in);
	}
	reader_array(&in,
		     __builtin_popcountll(event->sample_type & (SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID)),
		     sizeof(uint64_t));
	if (event->sample_type & SAMPLE_CPU)
		trailer.cpu = reader_u32(&in);
	return trailer;
}

uint64_t record_trailer_id(const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);
	size_t from_end = header->events.items[0]->id_from_end;

	if (!from_end || reader_left(&in) < from_end)
		return 0;
	reader_seek(&in, record.size - from_end);
	return reader_u64(&in);
}
