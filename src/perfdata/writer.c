#include "perfdata/writer.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "perfdata/format.h"

enum { FLUSH_SIZE = 1 << 18, WORD = sizeof(uint64_t) };

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */
#define EVENT_NAME "cpu-clock:u"

/* All that comes before the records. */
struct preamble {
	uint64_t magic, header_size, attr_size;
	struct file_section attrs, data, event_types;
	unsigned long features[FEATURE_COUNT / (8 * sizeof(long))];
	struct perf_event_attr attr;
	struct file_section ids;
};

static void put_u32(struct buffer *out, uint32_t value)
{
	buffer_add(out, &value, sizeof value);
}

static void put_u64(struct buffer *out, uint64_t value)
{
	buffer_add(out, &value, sizeof value);
}

static size_t padded_size(const char *text)
{
	return align_up(strlen(text) + 1, WORD);
}

static void put_padded(struct buffer *out, const char *text)
{
	buffer_text(out, text);
	buffer_repeat(out, 0, (ptrdiff_t)(padded_size(text) - strlen(text)));
}

static void put_string(struct buffer *out, const char *text)
{
	put_u32(out, padded_size(text));
	put_padded(out, text);
}

/* Returns where the record starts, for end_record(). */
static size_t begin_record(struct buffer *out, uint32_t type, uint16_t misc)
{
	buffer_add(out, &(struct perf_event_header){ type, misc, 0 }, RECORD_HEADER_SIZE);
	return out->size - RECORD_HEADER_SIZE;
}

static void end_record(struct buffer *out, size_t start)
{
	uint16_t size = out->size - start;

	memcpy(out->data + start + offsetof(struct perf_event_header, size), &size, sizeof size);
}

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
	end_record(&writer->pending, start);
}

struct error *writer_open(struct recording_writer *writer, const char *path, struct written_event event)
{
	*writer = (struct recording_writer){ .event = event };
	struct error *error = atomic_file_open(&writer->file, path);

	if (!error && lseek(writer->file.descriptor, sizeof(struct preamble), SEEK_SET) < 0)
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

void writer_sample(struct recording_writer *writer, struct sample_id id, const struct written_sample *sample)
{
	struct buffer *out = &writer->pending;
	size_t start = begin_record(out, RECORD_SAMPLE, MODE_USER);

	put_u64(out, sample->address);
	put_sample_id(out, id);
	put_u64(out, sample->period);
	if (writer->event.has_call_chains) {
		put_u64(out, sample->depth + 1);
		put_u64(out, CHAIN_USER);
		buffer_add(out, sample->chain, sample->depth * WORD);
	}
	if (writer->event.registers && sample->registers) {
		put_u64(out, sample->is_32_bit ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64);
		buffer_add(out, sample->registers,
			   (size_t)__builtin_popcountll(writer->event.registers) * WORD);
	} else if (writer->event.registers) {
		put_u64(out, PERF_SAMPLE_REGS_ABI_NONE);
	}
	end_record(out, start);
	if (!writer->sample_count++)
		writer->first_time = id.time;
	writer->last_time = id.time;
	if (out->size >= FLUSH_SIZE)
		end_round(writer);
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

static struct perf_event_attr attr_of(const struct written_event *event)
{
	return (struct perf_event_attr){
		.type = EVENT_SOFTWARE,
		.size = sizeof(struct perf_event_attr),
		.config = SOFTWARE_CPU_CLOCK,
		.sample_freq = event->frequency,
		.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD |
			       (event->has_call_chains ? SAMPLE_CALLCHAIN : 0) |
			       (event->registers ? SAMPLE_REGS_USER : 0),
		.sample_regs_user = event->registers,
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap = 1,
		.mmap2 = 1,
		.mmap_data = event->registers != 0,
		.comm = 1,
		.comm_exec = 1,
		.task = 1,
		.freq = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
}

static void describe_run(const struct recording_writer *writer, const char *const *command,
			 struct buffer *features)
{
	struct perf_event_attr attr = attr_of(&writer->event);
	struct buffer *events = &features[FEATURE_EVENT_DESCRIPTIONS];
	struct utsname machine;
	uint32_t count = 0;

	uname(&machine);
	put_string(&features[FEATURE_HOSTNAME], machine.nodename);
	put_string(&features[FEATURE_OS_RELEASE], machine.release);
	put_string(&features[FEATURE_VERSION], "hotlens " HOTLENS_VERSION);
	put_string(&features[FEATURE_ARCH], machine.machine);
	put_u32(&features[FEATURE_CPU_COUNT], sysconf(_SC_NPROCESSORS_CONF));
	put_u32(&features[FEATURE_CPU_COUNT], sysconf(_SC_NPROCESSORS_ONLN));
	while (command[count])
		count++;
	put_u32(&features[FEATURE_COMMAND_LINE], count);
	for (; *command; command++)
		put_string(&features[FEATURE_COMMAND_LINE], *command);
	put_u32(events, 1);
	put_u32(events, sizeof attr);
	buffer_add(events, &attr, sizeof attr);
	put_u32(events, 0); /* it has no ids */
	put_string(events, EVENT_NAME);
	put_u64(&features[FEATURE_SAMPLE_TIMES], writer->first_time);
	put_u64(&features[FEATURE_SAMPLE_TIMES], writer->last_time);
}

/* After the records: where each feature lies, and then the features, which this frees. */
static void put_features(struct recording_writer *writer, struct buffer *features, struct preamble *preamble)
{
	const unsigned bits = 8 * sizeof *preamble->features;
	uint64_t offset = sizeof *preamble + writer->data_size;

	for (size_t i = 0; i < FEATURE_COUNT; i++)
		offset += features[i].size ? sizeof(struct file_section) : 0;
	for (size_t i = 0; i < FEATURE_COUNT; offset += features[i++].size) {
		if (!features[i].size)
			continue;
		preamble->features[i / bits] |= 1UL << i % bits;
		buffer_add(&writer->pending, &(struct file_section){ offset, features[i].size },
			   sizeof(struct file_section));
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		buffer_add(&writer->pending, features[i].data, features[i].size);
		buffer_deinit(&features[i]);
	}
	flush(writer);
}

struct error *writer_finish(struct recording_writer *writer, const char *const *command)
{
	struct buffer features[FEATURE_COUNT] = { [FEATURE_BUILD_ID] = writer->build_ids };
	const size_t header_size = offsetof(struct preamble, attr);

	end_round(writer);
	struct preamble preamble = {
		.magic = MAGIC,
		.header_size = header_size,
		.attr_size = sizeof preamble - header_size,
		.attrs = { header_size, sizeof preamble - header_size },
		.data = { sizeof preamble, writer->data_size },
		.attr = attr_of(&writer->event),
	};
	describe_run(writer, command, features);
	put_features(writer, features, &preamble);
	lseek(writer->file.descriptor, 0, SEEK_SET);
	buffer_add(&writer->pending, &preamble, sizeof preamble);
	flush(writer);
	buffer_deinit(&writer->pending);
	return writer->failure;
}
