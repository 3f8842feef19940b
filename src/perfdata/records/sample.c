#include "perfdata/records/sample.h"

enum { REGISTERS_32_BIT = 1, REGISTERS_SIMD = 4 };

static inline struct words read_words(struct reader *in, uint64_t count, unsigned words_each)
{
	struct span bytes = reader_array(in, count, words_each * sizeof(uint64_t));

	return (struct words){ bytes.data, bytes.size / sizeof(uint64_t), in->swap };
}

static unsigned words_for(const struct event *event, uint64_t read_fields)
{
	return __builtin_popcountll(event->read_format & read_fields);
}

/* A lone counter has the times between its value and its id; a group has them once, before all values. */
static unsigned counter_words(const struct event *event)
{
	uint64_t times = event->read_format & READ_GROUP ? 0 : READ_TIME_ENABLED | READ_TIME_RUNNING;

	return 1 + words_for(event, times | READ_ID | READ_LOST);
}

static struct words read_counters(struct reader *in, const struct event *event)
{
	uint64_t count = 1;

	if (event->read_format & READ_GROUP) {
		count = reader_u64(in);
		read_words(in, words_for(event, READ_TIME_ENABLED | READ_TIME_RUNNING), 1);
	}
	return read_words(in, count, counter_words(event));
}

static void read_branches(struct sample *sample, struct reader *in, const struct header *header)
{
	const struct event *event = sample->event;
	uint64_t count = reader_u64(in), group_filter = 0;

	if (event->branch_filter & BRANCH_HW_INDEX)
		reader_u64(in);
	sample->branches = read_words(in, count, BRANCH_WORDS);

	/* The counters are there if any event of the group asked to be counted. */
	const struct event *leader = header->events.items[event->leader];
	for (uint32_t i = 0; i < leader->group_size; i++)
		group_filter |= header->events.items[leader->index + i]->branch_filter;
	if (group_filter & BRANCH_COUNTERS && reader_left(in) >= count * sizeof(uint64_t))
		sample->branch_counters = read_words(in, count, 1);
}

static struct registers read_registers(struct reader *in, uint64_t wanted)
{
	uint64_t abi = reader_u64(in);

	if (!abi)
		return (struct registers){ 0 };
	struct registers registers = { wanted, read_words(in, __builtin_popcountll(wanted), 1),
				       abi & REGISTERS_32_BIT };
	if (abi & REGISTERS_SIMD) {
		uint64_t vectors = reader_u64(in), vector_words = reader_u64(in);
		uint64_t predicates = reader_u64(in), predicate_words = reader_u64(in);

		read_words(in, vectors * vector_words + predicates * predicate_words, 1);
	}
	return registers;
}

static struct span read_user_stack(struct reader *in)
{
	struct span stack = reader_span(in, reader_u64(in));
	uint64_t filled = stack.size ? reader_u64(in) : 0;

	stack.size = MIN(stack.size, filled);
	return stack;
}

/* The fields after the last of these are of no use to hotlens. */
static void read_rare_fields(struct sample *sample, struct reader *in, const struct header *header)
{
	const struct event *event = sample->event;
	uint64_t fields = event->sample_type;

	if (fields & SAMPLE_RAW)
		sample->raw = reader_span(in, reader_u32(in));
	if (fields & SAMPLE_BRANCH_STACK)
		read_branches(sample, in, header);
	if (fields & SAMPLE_REGS_USER)
		sample->user_registers = read_registers(in, event->user_registers);
	if (fields & SAMPLE_STACK_USER)
		sample->user_stack = read_user_stack(in);
	if (fields & SAMPLE_WEIGHT_STRUCT) {
		uint64_t weights = reader_u64(in);

		sample->weight = (uint32_t)weights;
		sample->instruction_latency = weights >> 32;
		sample->retire_latency = weights >> 48;
	} else if (fields & SAMPLE_WEIGHT) {
		sample->weight = reader_u64(in);
	}
	if (fields & SAMPLE_DATA_SRC)
		sample->data_source = reader_u64(in);
	if (fields & SAMPLE_TRANSACTION)
		sample->transaction = reader_u64(in);
	if (fields & SAMPLE_REGS_INTR)
		sample->interrupt_registers = read_registers(in, event->interrupt_registers);
	if (fields & SAMPLE_PHYS_ADDR)
		sample->physical_address = reader_u64(in);
	if (fields & SAMPLE_CGROUP)
		sample->cgroup = reader_u64(in);
	if (fields & SAMPLE_DATA_PAGE_SIZE)
		sample->data_page_size = reader_u64(in);
	if (fields & SAMPLE_CODE_PAGE_SIZE)
		sample->code_page_size = reader_u64(in);
}

/* A BPF program writes a wait's thread, length and call chain as raw data, in place of the usual fields. */
static void read_wait(struct sample *sample, bool swap)
{
	struct reader in = reader_of(sample->raw, swap != HOST_IS_BIG_ENDIAN);
	uint32_t pid = reader_u32(&in), tid = reader_u32(&in);
	uint64_t nanoseconds = reader_u64(&in);
	struct words chain = read_words(&in, reader_u64(&in), 1);

	if (in.failed)
		return;
	sample->pid = pid;
	sample->tid = tid;
	sample->period = nanoseconds;
	sample->chain = chain;
	sample->ip = chain.count > 1 ? words_at(chain, 1) : 0;
	sample->mode = MODE_USER;
}

void sample_parse_rest(struct sample *sample, const struct header *header, struct reader *in)
{
	uint64_t fields = sample->event->sample_type;

	if (fields & SAMPLE_READ)
		sample->counters = read_counters(in, sample->event);
	sample->chain = fields & SAMPLE_CALLCHAIN ? read_words(in, reader_u64(in), 1) : (struct words){ 0 };
	sample->branch_counters = (struct words){ 0 };
	read_rare_fields(sample, in, header);
	/* `perf inject --itrace=M` writes a period of 0 for the one operation that a sample stands for. */
	if (sample->event->is_from_spe && !sample->period)
		sample->period = 1;
	if (sample->event->is_off_cpu && !in->failed)
		read_wait(sample, header->swap);
}

bool sample_parse(struct sample *sample, const struct header *header, struct record record)
{
	sample->event = NULL;
	return sample_parse_next(sample, header, record);
}

bool registers_get(const struct registers *registers, unsigned number, uint64_t *value)
{
	if (number >= 64 || !(registers->present & BIT(number)))
		return false;
	*value = words_at(registers->values, __builtin_popcountll(registers->present & (BIT(number) - 1)));
	return true;
}

bool sample_parse_reading(struct sample *sample, const struct header *header, struct record record)
{
	struct reader in = record_reader(record, header->swap);

	*sample = (struct sample){ .event = header_event_of(header, record) };
	if (!sample->event)
		return false;
	sample->pid = reader_u32(&in);
	sample->tid = reader_u32(&in);
	sample->counters = read_counters(&in, sample->event);
	return !in.failed;
}

uint32_t sample_counter_count(const struct sample *sample)
{
	return sample->counters.count / counter_words(sample->event);
}

struct counter sample_counter(const struct sample *sample, const struct header *header, uint32_t index)
{
	const struct event *event = sample->event;
	size_t words = counter_words(event), first = index * words;
	struct counter counter = {
		.value = words_at(sample->counters, first),
		.value_at = sample->counters.data + first * sizeof(uint64_t),
	};

	if (event->read_format & READ_ID) {
		counter.id = words_at(sample->counters, first + words - 1 - words_for(event, READ_LOST));
		counter.event = header_has_one_event(header) ? event : header_event_by_id(header, counter.id);
	} else if (event->index + index < header->events.count) {
		counter.id = hash_mix(sample->id, index);
		counter.event = header->events.items[event->index + index];
	}
	return counter;
}

/* Appends the entries of the executed branches from an array that has `words_each` for every branch. */
static void copy_executed(const struct sample *sample, struct words array, size_t words_each,
			  struct buffer *room)
{
	size_t size = words_each * sizeof(uint64_t);

	for (uint32_t i = 0; i < array.count / words_each; i++) {
		struct branch branch = sample_branch(sample, i);

		if (branch_was_executed(&branch))
			buffer_add(room, array.data + i * size, size);
	}
}

void sample_drop_wrong_path(struct sample *sample, struct buffer *room)
{
	uint32_t executed = 0;

	for (uint32_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		executed += branch_was_executed(&branch);
	}
	if (executed == sample_branch_count(sample))
		return;
	room->size = 0;
	buffer_room(room, 1);
	copy_executed(sample, sample->branches, BRANCH_WORDS, room);
	size_t counters_at = room->size;
	copy_executed(sample, sample->branch_counters, 1, room);
	sample->branches.data = (const uint8_t *)room->data;
	sample->branches.count = executed * BRANCH_WORDS;
	sample->branch_counters.data = sample->branches.data + counters_at;
	sample->branch_counters.count = (room->size - counters_at) / sizeof(uint64_t);
}

enum cpu_mode chain_marker_mode(uint64_t marker)
{
	switch (marker) {
	case CHAIN_KERNEL:
		return MODE_KERNEL;
	case CHAIN_USER:
	case CHAIN_USER_DEFERRED:
		return MODE_USER;
	case CHAIN_HYPERVISOR:
		return MODE_HYPERVISOR;
	case CHAIN_GUEST_KERNEL:
		return MODE_GUEST_KERNEL;
	case CHAIN_GUEST_USER:
		return MODE_GUEST_USER;
	default:
		return MODE_UNKNOWN;
	}
}
