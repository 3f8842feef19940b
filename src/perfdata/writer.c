#include "perfdata/writer.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/sort.h"
#include "perfdata/writing/compaction.h"
#include "perfdata/writing/fields.h"
#include "perfdata/writing/header.h"

enum { FLUSH_SIZE = 1 << 18, WORD = sizeof(uint64_t) };

static void flush(struct recording_writer *writer)
{
	if (!writer->failure)
		writer->failure =
			atomic_file_write(&writer->file, writer->pending.data, writer->pending.size);
	writer->pending.size = 0;
}

/* Records come in time order, so a reader need not keep any across the end of a round. */
static void end_round(struct recording_writer *writer)
{
	end_record(&writer->pending, begin_record(&writer->pending, RECORD_FINISHED_ROUND, 0));
	writer->data_size += writer->pending.size;
	flush(writer);
}

static void put_sample_id(struct buffer *out, struct sample_id id)
{
	put_u32(out, id.pid);
	put_u32(out, id.tid);
	put_u64(out, id.time);
	put_u32(out, id.processor);
	put_u32(out, 0);
}

static void end_with_sample_id(struct recording_writer *writer, size_t start, struct sample_id id)
{
	put_sample_id(&writer->pending, id);
	if (written_event_has_company(&writer->event))
		put_u64(&writer->pending, ID_OF_TIME);
	end_record(&writer->pending, start);
}

struct error *writer_open(struct recording_writer *writer, const char *path, struct written_event event)
{
	*writer = (struct recording_writer){ .event = event };
	struct error *error = atomic_file_open(&writer->file, path);

	if (!error && lseek(writer->file.descriptor, (off_t)written_header_size(&event), SEEK_SET) < 0)
		return atomic_file_close(&writer->file, error_errno("cannot write a recording to %s", path));
	return error;
}

static void put_task(struct recording_writer *writer, uint32_t type, struct sample_id id, uint32_t parent_pid,
		     uint32_t parent_tid)
{
	size_t start = begin_record(&writer->pending, type, 0);

	buffer_add(&writer->pending, (uint32_t[]){ id.pid, parent_pid, id.tid, parent_tid },
		   4 * sizeof(uint32_t));
	put_u64(&writer->pending, id.time);
	end_with_sample_id(writer, start, id);
}

void writer_fork(struct recording_writer *writer, struct sample_id child, uint32_t parent)
{
	put_task(writer, RECORD_FORK, child, parent, parent);
}

void writer_exit(struct recording_writer *writer, struct sample_id id)
{
	put_task(writer, RECORD_EXIT, id, id.pid, id.tid);
}

void writer_name(struct recording_writer *writer, struct sample_id id, const char *name, bool is_exec)
{
	size_t start = begin_record(&writer->pending, RECORD_COMM, is_exec ? MISC_COMM_EXEC : 0);

	put_u32(&writer->pending, id.pid);
	put_u32(&writer->pending, id.tid);
	put_padded(&writer->pending, name);
	end_with_sample_id(writer, start, id);
}

/* A build id takes the place of the device and inode: a path may stand for several builds in one run. */
void writer_mapping(struct recording_writer *writer, struct sample_id id, const struct proc_mapping *mapping,
		    struct build_id build)
{
	struct buffer *out = &writer->pending;
	size_t start = begin_record(out, RECORD_MMAP2,
				    MODE_USER | (build.size ? MISC_MMAP_BUILD_ID : 0) |
					    (mapping->protection & PROT_EXEC ? 0 : MISC_MMAP_DATA));

	put_u32(out, id.pid);
	put_u32(out, id.tid);
	put_u64(out, mapping->addresses.start);
	put_u64(out, mapping->addresses.end - mapping->addresses.start);
	put_u64(out, mapping->offset);
	if (build.size) {
		buffer_add(out, (uint8_t[4]){ build.size }, 4);
		buffer_add(out, build.bytes, BUILD_ID_MAX);
	} else {
		put_u32(out, mapping->major);
		put_u32(out, mapping->minor);
		put_u64(out, mapping->inode);
		put_u64(out, 0);
	}
	put_u32(out, mapping->protection);
	put_u32(out, mapping->flags);
	put_padded(out, mapping->path);
	end_with_sample_id(writer, start, id);
}

/* Puts the fields that the samples of all events have. */
static size_t begin_sample(struct recording_writer *writer, unsigned event, uint16_t misc,
			   struct sample_id id, uint64_t address, uint64_t period)
{
	struct buffer *out = &writer->pending;
	size_t start = begin_record(out, RECORD_SAMPLE, misc);

	if (written_event_has_company(&writer->event))
		put_u64(out, event);
	put_u64(out, address);
	put_sample_id(out, id);
	put_u64(out, period);
	writer->first_time = writer->sample_count++ ? MIN(writer->first_time, id.time) : id.time;
	writer->last_time = MAX(writer->last_time, id.time);
	return start;
}

void writer_flush_if_due(struct recording_writer *writer)
{
	if (writer->pending.size >= FLUSH_SIZE)
		end_round(writer);
}

static void put_chain(struct buffer *out, const uint64_t *chain, size_t depth)
{
	put_u64(out, depth + 1);
	put_u64(out, CHAIN_USER);
	buffer_add(out, chain, depth * WORD);
}

void writer_sample(struct recording_writer *writer, struct sample_id id, const struct written_sample *sample)
{
	struct buffer *out = &writer->pending;
	size_t start = begin_sample(writer, ID_OF_TIME, MODE_USER, id, sample->address, sample->period);

	if (writer->event.has_call_chains)
		put_chain(out, sample->chain, sample->depth);
	if (writer->event.registers && sample->registers) {
		put_u64(out, sample->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
		buffer_add(out, sample->registers,
			   (size_t)__builtin_popcountll(writer->event.registers) * WORD);
	} else if (writer->event.registers) {
		put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	}
	end_record(out, start);
	if (!written_event_has_company(&writer->event))
		writer_flush_if_due(writer);
}

void writer_wait(struct recording_writer *writer, struct sample_id id, const struct written_wait *wait)
{
	enum { FIXED_RAW_SIZE = 20 }; /* which, with the size before it, fills whole words */
	struct buffer *out = &writer->pending;
	size_t start = begin_sample(writer, ID_OF_WAITS, MODE_USER, id, wait->chain.items[0], wait->length);

	put_chain(out, wait->chain.items, wait->chain.count);
	put_u32(out, FIXED_RAW_SIZE + wait->holder_chain.count * WORD);
	buffer_add(out, (uint8_t[4]){ WAIT_VERSION, wait->kind, wait->goes_on }, 4);
	put_u64(out, wait->futex);
	put_u32(out, wait->holder);
	put_u32(out, wait->holder_chain.count);
	vec_for_each (address, &wait->holder_chain)
		put_u64(out, *address);
	end_record(out, start);
}

struct file_section writer_burst(struct recording_writer *writer, struct sample_id id,
				 const struct written_burst *burst)
{
	struct buffer *out = &writer->pending;
	size_t start = begin_sample(writer, ID_OF_BURSTS, MODE_USER, id, burst->end, 1);
	size_t padded = align_up(sizeof(uint32_t) + burst->raw.size, WORD) - sizeof(uint32_t);

	put_u32(out, padded);
	buffer_add(out, burst->raw.data, burst->raw.size);
	buffer_repeat(out, 0, (ptrdiff_t)(padded - burst->raw.size));
	put_u64(out, burst->branch_count);
	buffer_add(out, burst->branches, burst->branch_count * sizeof *burst->branches);
	assert(out->size - start <= RECORD_MAX_SIZE);
	end_record(out, start);
	return (struct file_section){ written_header_size(&writer->event) + writer->data_size + start,
				      out->size - start };
}

void writer_withdraw(struct recording_writer *writer, struct file_section record)
{
	vec_push(&writer->withdrawn, record);
}

unsigned writer_add_counter(struct recording_writer *writer, struct written_counter counter)
{
	assert(writer->event.is_deep && writer->counter_count < WRITTEN_COUNTERS);
	writer->counters[writer->counter_count] = counter;
	return ID_OF_FIRST_COUNTER + writer->counter_count++;
}

void writer_counter_sample(struct recording_writer *writer, unsigned counter, struct sample_id id,
			   const struct written_sample *sample, uint16_t misc)
{
	end_record(&writer->pending,
		   begin_sample(writer, counter, misc, id, sample->address, sample->period));
}

void writer_counter_lost(struct recording_writer *writer, unsigned counter, struct sample_id id,
			 uint64_t count)
{
	struct buffer *out = &writer->pending;
	size_t start = begin_record(out, RECORD_LOST, 0);

	put_u64(out, counter);
	put_u64(out, count);
	put_sample_id(out, id);
	put_u64(out, counter);
	end_record(out, start);
}

void writer_build_id(struct recording_writer *writer, const char *path, const struct build_id *id)
{
	struct buffer *out = &writer->build_ids;
	size_t start = begin_record(out, 0, MODE_USER | MISC_BUILD_ID_SIZE);

	put_u32(out, UINT32_MAX); /* the host, not a guest */
	buffer_add(out, id->bytes, BUILD_ID_MAX);
	buffer_add(out, (uint8_t[4]){ id->size }, 4);
	put_padded(out, path);
	end_record(out, start);
}

static void cut_out_withdrawn(struct recording_writer *writer)
{
	vec_sort_by_key(&writer->withdrawn);
	if (writer->withdrawn.count && !writer->failure)
		writer->failure =
			compact_file(&writer->file, writer->withdrawn.items, writer->withdrawn.count,
				     written_header_size(&writer->event) + writer->data_size);
	vec_for_each (record, &writer->withdrawn)
		writer->data_size -= record->size;
	vec_deinit(&writer->withdrawn);
}

struct error *writer_finish(struct recording_writer *writer, const char *const *command)
{
	struct buffer start = { 0 };

	end_round(writer);
	cut_out_withdrawn(writer);
	written_header_make(writer, command, &start, &writer->pending);
	flush(writer);
	buffer_deinit(&writer->pending);
	writer->pending = start;
	lseek(writer->file.descriptor, 0, SEEK_SET);
	flush(writer);
	buffer_deinit(&writer->pending);
	buffer_deinit(&writer->build_ids);
	return writer->failure;
}
