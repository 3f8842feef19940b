#include "perfdata/writing/header.h"

#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "perfdata/records/burst.h"
#include "perfdata/writing/fields.h"

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */

enum { MOST_EVENTS = ID_OF_FIRST_COUNTER - ID_OF_TIME + WRITTEN_COUNTERS };

struct preamble {
	uint64_t magic, header_size, attr_size;
	struct file_section attrs, data, event_types;
	unsigned long features[FEATURE_COUNT / (8 * sizeof(long))];
};

/* One for each event follows the preamble. Their ids come next. */
struct listed_event {
	struct perf_event_attr attr;
	struct file_section ids;
};

uint64_t written_header_size(const struct written_event *event)
{
	return sizeof(struct preamble) +
	       (written_event_has_company(event)
			? MOST_EVENTS * (sizeof(struct listed_event) + sizeof(uint64_t))
			: sizeof(struct listed_event));
}

/* Returns how many there are. */
static unsigned list_events(const struct recording_writer *writer, unsigned ids[MOST_EVENTS])
{
	unsigned count = 0;

	ids[count++] = ID_OF_TIME;
	if (writer->event.is_deep)
		ids[count++] = ID_OF_BURSTS;
	if (writer->event.has_waits)
		ids[count++] = ID_OF_WAITS;
	for (unsigned i = 0; i < writer->counter_count; i++)
		ids[count++] = ID_OF_FIRST_COUNTER + i;
	return count;
}

static const char *name_of(const struct recording_writer *writer, unsigned id)
{
	if (id >= ID_OF_FIRST_COUNTER)
		return writer->counters[id - ID_OF_FIRST_COUNTER].name;
	return id == ID_OF_TIME ? "cpu-clock:u" : id == ID_OF_WAITS ? PTRACE_WAITS_NAME : BURST_EVENT_NAME;
}

static void describe_time(struct perf_event_attr *attr, const struct written_event *event)
{
	attr->type = EVENT_SOFTWARE;
	attr->config = SOFTWARE_CPU_CLOCK;
	attr->freq = 1;
	attr->sample_freq = event->frequency;
	attr->sample_type |=
		(event->has_call_chains ? SAMPLE_CALLCHAIN : 0) | (event->registers ? SAMPLE_REGS_USER : 0);
	attr->sample_max_stack = event->has_unwound_chains ? DEEP_MAX_STACK : 0;
	attr->sample_regs_user = event->registers;
	attr->mmap = 1;
	attr->mmap2 = 1;
	attr->mmap_data = written_event_has_data_mappings(event);
	attr->comm = 1;
	attr->comm_exec = 1;
	attr->task = 1;
}

static struct perf_event_attr attr_of(const struct recording_writer *writer, unsigned id)
{
	struct perf_event_attr attr = {
		.size = sizeof attr,
		.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD |
			       (written_event_has_company(&writer->event) ? SAMPLE_IDENTIFIER : 0),
		.inherit = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (id == ID_OF_TIME) {
		describe_time(&attr, &writer->event);
		return attr;
	}
	if (id == ID_OF_WAITS) {
		attr.type = EVENT_SOFTWARE;
		attr.config = PERF_COUNT_SW_CONTEXT_SWITCHES;
		attr.sample_period = 1;
		attr.sample_type |= SAMPLE_CALLCHAIN | SAMPLE_RAW;
		attr.sample_max_stack = DEEP_MAX_STACK;
		return attr;
	}
	if (id == ID_OF_BURSTS) {
		/* Any would do that readers make nothing special of, as they do of dummy and bpf-output. */
		attr.type = EVENT_SOFTWARE;
		attr.config = PERF_COUNT_SW_EMULATION_FAULTS;
		attr.sample_period = 1;
		attr.sample_type |= SAMPLE_RAW | SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY |
					  PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES |
					  PERF_SAMPLE_BRANCH_TYPE_SAVE;
		return attr;
	}
	const struct written_counter *counter = &writer->counters[id - ID_OF_FIRST_COUNTER];
	attr.type = EVENT_HARDWARE;
	attr.config = counter->config;
	attr.freq = 1;
	attr.sample_freq = counter->frequency;
	attr.precise_ip = counter->precise_ip;
	return attr;
}

static void describe_events(const struct recording_writer *writer, struct buffer *out)
{
	const bool has_ids = written_event_has_company(&writer->event);
	unsigned ids[MOST_EVENTS], count = list_events(writer, ids);

	put_u32(out, count);
	put_u32(out, sizeof(struct perf_event_attr));
	array_for_each (id, ids, count) {
		struct perf_event_attr attr = attr_of(writer, *id);

		buffer_add(out, &attr, sizeof attr);
		put_u32(out, has_ids); /* how many ids it has */
		put_string(out, name_of(writer, *id));
		if (has_ids)
			put_u64(out, *id);
	}
}

static void describe_run(const struct recording_writer *writer, const char *const *command,
			 struct buffer *features)
{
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
	describe_events(writer, &features[FEATURE_EVENT_DESCRIPTIONS]);
	buffer_add(&features[FEATURE_BUILD_ID], writer->build_ids.data, writer->build_ids.size);
	put_u64(&features[FEATURE_SAMPLE_TIMES], writer->first_time);
	put_u64(&features[FEATURE_SAMPLE_TIMES], writer->last_time);
}

/* After the records: where each feature lies, and then the features, which this frees. */
static void put_features(struct buffer *out, struct buffer *features, struct preamble *preamble)
{
	const unsigned bits = 8 * sizeof *preamble->features;
	uint64_t offset = preamble->data.offset + preamble->data.size;

	for (size_t i = 0; i < FEATURE_COUNT; i++)
		offset += features[i].size ? sizeof(struct file_section) : 0;
	for (size_t i = 0; i < FEATURE_COUNT; offset += features[i++].size) {
		if (!features[i].size)
			continue;
		preamble->features[i / bits] |= 1UL << i % bits;
		buffer_add(out, &(struct file_section){ offset, features[i].size },
			   sizeof(struct file_section));
	}
	for (size_t i = 0; i < FEATURE_COUNT; i++) {
		buffer_add(out, features[i].data, features[i].size);
		buffer_deinit(&features[i]);
	}
}

void written_header_make(const struct recording_writer *writer, const char *const *command,
			 struct buffer *start, struct buffer *end)
{
	struct buffer features[FEATURE_COUNT] = { 0 };
	const bool has_ids = written_event_has_company(&writer->event);
	unsigned ids[MOST_EVENTS], count = list_events(writer, ids);
	struct preamble preamble = {
		.magic = MAGIC,
		.header_size = sizeof preamble,
		.attr_size = sizeof(struct listed_event),
		.attrs = { sizeof preamble, count * sizeof(struct listed_event) },
		.data = { written_header_size(&writer->event), writer->data_size },
	};

	describe_run(writer, command, features);
	put_features(end, features, &preamble);
	buffer_add(start, &preamble, sizeof preamble);
	for (unsigned i = 0; i < count; i++) {
		struct listed_event listed = { attr_of(writer, ids[i]), { 0 } };

		if (has_ids)
			listed.ids = (struct file_section){
				sizeof preamble + preamble.attrs.size + i * sizeof(uint64_t), sizeof(uint64_t)
			};
		buffer_add(start, &listed, sizeof listed);
	}
	for (unsigned i = 0; has_ids && i < count; i++)
		put_u64(start, ids[i]);
}
