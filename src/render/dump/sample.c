/* A sample's fields, as they were recorded. */
#include <inttypes.h>

#include "perfdata/header/features.h"
#include "render/dump/wording.h"
#include "view/branch_names.h"
#include "view/dimensions/words.h"

static const char *marker_name(uint64_t word)
{
	static const struct {
		uint64_t word;
		const char *name;
	} markers[] = {
		{ CHAIN_HYPERVISOR, "HV" },
		{ CHAIN_KERNEL, "KERNEL" },
		{ CHAIN_USER, "USER" },
		{ CHAIN_USER_DEFERRED, "USER_DEFERRED" },
		{ CHAIN_GUEST, "GUEST" },
		{ CHAIN_GUEST_KERNEL, "GUEST_KERNEL" },
		{ CHAIN_GUEST_USER, "GUEST_USER" },
	};

	array_for_each (marker, markers, ARRAY_SIZE(markers))
		if (marker->word == word)
			return marker->name;
	return NULL;
}

/* The start of a line in a numbered list. */
static void word_entry(struct buffer *out, uint32_t number, uint64_t word)
{
	buffer_text(out, "..... ");
	buffer_decimal(out, number, 2);
	buffer_text(out, ": ");
	buffer_hex_zeros(out, word, 16);
}

static void word_chain(struct buffer *out, struct words chain)
{
	buffer_printf(out, "... FP chain: nr:%u\n", chain.count);
	for (uint32_t i = 0; i < chain.count; i++) {
		const char *marker = marker_name(words_at(chain, i));

		word_entry(out, i, words_at(chain, i));
		if (marker)
			buffer_printf(out, " (PERF_CONTEXT_%s)", marker);
		buffer_char(out, '\n');
	}
	if (chain_is_deferred(chain))
		buffer_text(out, "...... (deferred)\n");
}

/* The processor's stack of calls: the function that was called last, and then each call. */
static void word_calls(struct buffer *out, const struct sample *sample, uint32_t first_number)
{
	for (uint32_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch call = sample_branch(sample, i);

		if (!i) {
			word_entry(out, first_number, call.to);
			buffer_char(out, '\n');
		}
		word_entry(out, first_number + 1 + i, call.from);
		buffer_char(out, '\n');
	}
}

/* The kernel's frames, and the processor's calls in place of the user's. */
static void word_joined_chain(struct buffer *out, const struct sample *sample)
{
	uint32_t user = 0;

	while (user < sample->chain.count && words_at(sample->chain, user) != CHAIN_USER)
		user++;
	if (user == sample->chain.count || !sample_branch_count(sample))
		return;
	buffer_printf(out, "... LBR call chain: nr:%u\n", user + 2 + sample_branch_count(sample));
	for (uint32_t i = 0; i <= user; i++) {
		word_entry(out, i, words_at(sample->chain, i));
		buffer_char(out, '\n');
	}
	word_calls(out, sample, user + 1);
}

static void word_branches(struct buffer *out, const struct sample *sample)
{
	buffer_printf(out, "... branch stack: nr:%u\n", sample_branch_count(sample));
	for (uint32_t i = 0; i < sample_branch_count(sample); i++) {
		struct branch branch = sample_branch(sample, i);

		word_entry(out, i, branch.from);
		buffer_printf(out, " -> %016" PRIx64 " %u cycles %c%c%c%c 0 %s %s\n", branch.to,
			      branch.cycles, branch.mispredicted ? 'M' : ' ', branch.predicted ? 'P' : ' ',
			      branch.aborted ? 'A' : ' ', branch.in_transaction ? 'T' : ' ',
			      branch_type_name(&branch), branch_speculation_name(&branch));
	}
}

static void word_branch_counters(struct buffer *out, const struct header *header, const struct sample *sample)
{
	if (!sample->branch_counters.data)
		return;
	buffer_printf(out,
		      "... branch stack counters: nr:%u (counter width: ", sample->branch_counters.count);
	buffer_decimal(out,
		       strtoul(feature_pmu_capability(header, sample->event, "branch_counter_width") ?: "",
			       NULL, 10),
		       0);
	buffer_text(out, " max counter nr:");
	buffer_decimal(
		out,
		strtoul(feature_pmu_capability(header, sample->event, "branch_counter_nr") ?: "", NULL, 10),
		0);
	buffer_text(out, ")\n");
	for (uint32_t i = 0; i < sample->branch_counters.count; i++) {
		word_entry(out, i, words_at(sample->branch_counters, i));
		buffer_char(out, '\n');
	}
}

static void word_callers(struct buffer *out, const struct header *header, const struct sample *sample)
{
	uint64_t fields = sample->event->sample_type;
	bool has_calls = fields & SAMPLE_BRANCH_STACK && sample->event->branch_filter & BRANCH_CALL_STACK;

	if (has_calls)
		word_joined_chain(out, sample);
	if (fields & SAMPLE_CALLCHAIN)
		word_chain(out, sample->chain);
	if (has_calls) {
		buffer_printf(out, "... branch callstack: nr:%u\n", sample_branch_count(sample) + 1);
		word_calls(out, sample, 0);
	} else if (fields & SAMPLE_BRANCH_STACK) {
		word_branches(out, sample);
	}
	word_branch_counters(out, header, sample);
}

static void word_registers(struct buffer *out, const struct header *header, const char *whose,
			   const struct registers *registers)
{
	uint64_t held;

	if (!registers->present)
		return;
	buffer_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %d-bit\n", whose, registers->present,
		      registers->is_32_bit ? 32 : 64);
	for (unsigned number = 0; number < 64; number++) {
		if (!registers_get(registers, number, &held))
			continue;
		struct span name = register_name(header, number);

		buffer_printf(out, ".... %-5.*s 0x%016" PRIx64 "\n", (int)name.size, name.data, held);
	}
}

/* The sample keeps only the part of the stack that was filled, and nothing if there was no room. */
static void word_stack(struct buffer *out, const struct sample *sample, struct record record)
{
	buffer_printf(out, "... ustack: size %zu, offset 0x%tx\n", sample->user_stack.size,
		      sample->user_stack.data - sizeof(uint64_t) - record.data);
}

static void word_page(struct buffer *out, const char *which, uint64_t size)
{
	buffer_printf(out, " .. %s page size: ", which);
	word_page_size(out, size);
	buffer_char(out, '\n');
}

static void word_memory(struct buffer *out, const struct sample *sample)
{
	uint64_t fields = sample->event->sample_type;

	if (fields & SAMPLE_WEIGHT_STRUCT)
		buffer_printf(out, "... weight: %" PRIu64 ",0x%x,0x%x\n", sample->weight,
			      sample->instruction_latency, sample->retire_latency);
	else if (fields & SAMPLE_WEIGHT)
		buffer_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (fields & SAMPLE_DATA_SRC)
		buffer_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_source);
	if (fields & SAMPLE_PHYS_ADDR)
		buffer_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->physical_address);
	if (fields & SAMPLE_DATA_PAGE_SIZE)
		word_page(out, "data", sample->data_page_size);
	if (fields & SAMPLE_CODE_PAGE_SIZE)
		word_page(out, "code", sample->code_page_size);
	if (fields & SAMPLE_TRANSACTION)
		buffer_printf(out, "... transaction: %" PRIx64 "\n", sample->transaction);
}

/* `in` stands at the counters, which follow the fields of fixed size. */
static void word_counters(struct buffer *out, uint64_t format, struct reader *in)
{
	uint64_t first = reader_u64(in), count = format & READ_GROUP ? first : 1;

	buffer_text(out, "... sample_read:\n");
	if (format & READ_TIME_ENABLED)
		buffer_printf(out, "...... time enabled %016" PRIx64 "\n", reader_u64(in));
	if (format & READ_TIME_RUNNING)
		buffer_printf(out, "...... time running %016" PRIx64 "\n", reader_u64(in));
	if (format & READ_GROUP)
		buffer_printf(out, ".... group nr %" PRIu64 "\n", count);
	for (uint64_t i = 0; i < count; i++) {
		uint64_t value = format & READ_GROUP ? reader_u64(in) : first;

		buffer_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64,
			      format & READ_ID ? reader_u64(in) : 0, value);
		if (format & READ_LOST)
			buffer_printf(out, ", lost %" PRIu64, reader_u64(in));
		buffer_char(out, '\n');
	}
}

bool word_sample(struct buffer *out, const struct worded_record *worded, struct reader *in)
{
	struct sample sample;

	if (!sample_parse(&sample, worded->header, worded->record))
		return false;
	buffer_printf(out, "(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64 " addr: %#" PRIx64 "\n",
		      worded->record.misc, (int32_t)sample.pid, (int32_t)sample.tid, sample.ip, sample.period,
		      sample.address);
	word_callers(out, worded->header, &sample);
	word_registers(out, worded->header, "user", &sample.user_registers);
	word_registers(out, worded->header, "intr", &sample.interrupt_registers);
	if (sample.event->sample_type & SAMPLE_STACK_USER)
		word_stack(out, &sample, worded->record);
	word_memory(out, &sample);
	reader_seek(in, sample.event->fixed_size);
	if (sample.event->sample_type & SAMPLE_READ)
		word_counters(out, sample.event->read_format, in);
	return true;
}

bool word_deferred_chain(struct buffer *out, const struct worded_record *worded, UNUSED struct reader *in)
{
	struct record_trailer who = record_trailer_parse(worded->header, worded->record);
	struct deferred_record deferred;

	if (!deferred_record_parse(&deferred, worded->header, worded->record))
		return false;
	buffer_printf(out, "(IP, 0x%x): %d/%d: %#" PRIx64 "\n", worded->record.misc, (int32_t)who.pid,
		      (int32_t)who.tid, deferred.cookie);
	word_chain(out, deferred.chain);
	return true;
}
