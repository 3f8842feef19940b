/*
 * A sample's fields. Arrays stay where they lie in the record, in the writer's byte order, and are read
 * through the functions here. A field that was not recorded is zero or empty, but for the ids, which are then
 * NO_ID.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/header/header.h"

#define NO_ID UINT32_MAX

/* Short waits off the CPU are summed, and the sums get made-up times from this one on. */
#define OFF_CPU_SUMS_TIME UINT64_C(0xffffffff00000000)

/* An array of 64-bit words in a record. */
struct words {
	const uint8_t *data;
	uint32_t count;
	bool swap;
};

static inline uint64_t words_at(struct words words, size_t index)
{
	assert(index < words.count);
	return load_u64(words.data + index * sizeof(uint64_t), words.swap);
}

struct registers {
	uint64_t present; /* by perf's numbers; none if the kernel had no values to give */
	struct words values;
	bool is_32_bit;
};

struct sample {
	const struct event *event;
	uint64_t ip, time, address, id, period;
	uint32_t pid, tid, cpu;
	uint16_t misc; /* of its record */
	uint8_t mode; /* enum cpu_mode */
	bool is_exact; /* `ip` is the instruction that caused it, by its own flag or by its PMU */

	struct words counters; /* see sample_counter() */
	struct words chain; /* innermost first, with CHAIN_ markers */
	struct words branches; /* see sample_branch() */
	struct words branch_counters; /* one for each branch, if recorded */
	struct span raw, user_stack;
	struct registers user_registers, interrupt_registers;
	uint64_t weight, data_source, transaction, physical_address, cgroup, data_page_size, code_page_size;
	uint16_t instruction_latency, retire_latency;
};

/* Private: these two parse the fields of variable size, and those of fixed size before them. */
void sample_parse_rest(struct sample *sample, const struct header *header, struct reader *in);

static ALWAYS_INLINE void sample_parse_start(struct sample *sample, const uint8_t *data, bool swap)
{
	const struct event *event = sample->event;

	if (event->ip_at)
		sample->ip = load_u64(data + event->ip_at, swap);
	if (event->tid_at) {
		sample->pid = load_u32(data + event->tid_at, swap);
		sample->tid = load_u32(data + event->tid_at + sizeof(uint32_t), swap);
	}
	if (event->time_at)
		sample->time = load_u64(data + event->time_at, swap);
	if (event->address_at)
		sample->address = load_u64(data + event->address_at, swap);
	if (event->id_at)
		sample->id = load_u64(data + event->id_at, swap);
	if (event->cpu_at)
		sample->cpu = load_u32(data + event->cpu_at, swap);
	if (event->period_at)
		sample->period = load_u64(data + event->period_at, swap);
}

/*
 * A faster sample_parse() for loops. `sample` holds an earlier sample of the recording, or has a NULL event,
 * so that the fields which the event lacks need clearing only when the event changes.
 */
static ALWAYS_INLINE bool sample_parse_next(struct sample *sample, const struct header *header,
					    struct record record)
{
	const struct event *event = header_event_of(header, record);

	if (!event || record.size < event->fixed_size)
		return false;
	if (event != sample->event)
		*sample = (struct sample){
			.event = event, .period = event->period, .pid = NO_ID, .tid = NO_ID, .cpu = NO_ID
		};
	sample->misc = record.misc;
	sample->mode = record.misc & MODE_MASK;
	sample->is_exact = record.misc & MISC_EXACT_IP || event->precision == PRECISION_EXACT;
	if (header->swap)
		sample_parse_start(sample, record.data, true);
	else
		sample_parse_start(sample, record.data, false);

	uint64_t rest = event->sample_type & ~(uint64_t)SAMPLE_FIXED_FIELDS;
	size_t words_left = (record.size - event->fixed_size) / sizeof(uint64_t);
	if (rest == SAMPLE_CALLCHAIN && words_left) {
		uint64_t count = load_u64(record.data + event->fixed_size, header->swap);

		sample->chain = (struct words){ record.data + event->fixed_size + sizeof count,
						(uint32_t)count, header->swap };
		return count < words_left;
	}
	if (!rest)
		return true;
	struct reader in = record_reader(record, header->swap);
	reader_seek(&in, event->fixed_size);
	sample_parse_rest(sample, header, &in);
	return !in.failed;
}

/* Parses a sample record. False if it belongs to no known event, or is too short for its fields. */
bool sample_parse(struct sample *sample, const struct header *header, struct record record);

/* Gets a register by perf's number for it. False if it is not in the sample. */
bool registers_get(const struct registers *registers, unsigned number, uint64_t *value);

/*
 * With leader sampling one record stands for a sample of each event in the group. By the time a record leaves
 * the reader, its values are no longer totals but what was counted since the record before: the periods.
 */
struct counter {
	const struct event *event; /* NULL if the id is unknown */
	uint64_t id, value;
	const uint8_t *value_at;
};

uint32_t sample_counter_count(const struct sample *sample);
struct counter sample_counter(const struct sample *sample, const struct header *header, uint32_t index);

/* A READ record, as a sample that has only its event, its task and its counters. False if it is damaged. */
bool sample_parse_reading(struct sample *sample, const struct header *header, struct record record);

enum { BRANCH_WORDS = 3, SPECULATION_WRONG_PATH = 1 };

struct branch {
	uint64_t from, to;
	uint16_t cycles; /* since the branch before; 0 if unknown */
	uint8_t type, extended_type, speculation;
	bool mispredicted, predicted, in_transaction, aborted;
};

static inline uint32_t sample_branch_count(const struct sample *sample)
{
	return sample->branches.count / BRANCH_WORDS;
}

/* The newest is number 0. */
static inline struct branch sample_branch(const struct sample *sample, size_t index)
{
	uint64_t flags = words_at(sample->branches, BRANCH_WORDS * index + 2);
	bool swap = sample->branches.swap;

	return (struct branch){
		.from = words_at(sample->branches, BRANCH_WORDS * index),
		.to = words_at(sample->branches, BRANCH_WORDS * index + 1),
		.mispredicted = bit_field(flags, 0, 1, swap),
		.predicted = bit_field(flags, 1, 1, swap),
		.in_transaction = bit_field(flags, 2, 1, swap),
		.aborted = bit_field(flags, 3, 1, swap),
		.cycles = bit_field(flags, 4, 16, swap),
		.type = bit_field(flags, 20, 4, swap),
		.speculation = bit_field(flags, 24, 2, swap),
		.extended_type = bit_field(flags, 26, 4, swap),
	};
}

/* AMD's LBR also keeps the branches of a path that the processor guessed and then gave up. */
static inline bool branch_was_executed(const struct branch *branch)
{
	return branch->speculation != SPECULATION_WRONG_PATH;
}

/* Leaves the sample with the branches that were executed. If it had others, the rest then lie in `room`. */
void sample_drop_wrong_path(struct sample *sample, struct buffer *room);

/* The mode of the frames after a marker in a call chain. */
enum cpu_mode chain_marker_mode(uint64_t marker);
