/* The records that perf itself writes. */
#include <inttypes.h>

#include "base/clock.h"
#include "render/dump/wording.h"

static bool word_line_end(struct buffer *out, UNUSED const struct worded_record *worded,
			  UNUSED struct reader *in)
{
	buffer_char(out, '\n');
	return true;
}

/* A second list, if there is one, says which guest each id belongs to. */
static bool word_id_index(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	enum { ENTRY_SIZE = 32 };
	uint64_t count = reader_u64(in);
	struct reader guests = *in;

	reader_array(&guests, count, ENTRY_SIZE);
	buffer_printf(out, " nr: %" PRIu64 "\n", count);
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		uint64_t id = reader_u64(in), index = reader_u64(in), cpu = reader_u64(in),
			 tid = reader_u64(in);
		uint64_t machine = reader_u64(&guests), guest_cpu = reader_u64(&guests);

		buffer_printf(out, " ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64 "  tid: %" PRId64,
			      id, index, (int64_t)cpu, (int64_t)tid);
		if (!guests.failed)
			buffer_printf(out, "  machine_pid: %" PRId64 "  vcpu: %" PRIu64, (int64_t)machine,
				      guest_cpu);
		buffer_char(out, '\n');
	}
	return !in->failed;
}

static bool word_trace_info(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	buffer_printf(out, " type: %u\n", reader_u32(in));
	return !in->failed;
}

static bool word_trace(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	uint64_t size = reader_u64(in), offset = reader_u64(in), reference = reader_u64(in);
	uint32_t index = reader_u32(in), tid = reader_u32(in), cpu = reader_u32(in);

	buffer_printf(out,
		      " size: %#" PRIx64 "  offset: %#" PRIx64 "  ref: %#" PRIx64
		      "  idx: %u  tid: %d  cpu: %d\n",
		      size, offset, reference, index, (int32_t)tid, (int32_t)cpu);
	return !in->failed;
}

static bool word_trace_error(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	enum { INSTRUCTION_TRACE = 1, MESSAGE_SIZE = 64 };
	uint32_t type = reader_u32(in), code = reader_u32(in), cpu = reader_u32(in);
	uint32_t pid = reader_u32(in), tid = reader_u32(in), has_time = reader_u32(in);
	uint64_t ip = reader_u64(in), time = has_time ? reader_u64(in) : 0;

	buffer_printf(out, " %s error type %u time %" PRIu64,
		      type == INSTRUCTION_TRACE ? "instruction trace" : "unknown AUX", type, time / SECOND);
	if (time)
		buffer_printf(out, ".%09" PRIu64, time % SECOND);
	buffer_printf(out, " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: ", (int32_t)cpu, (int32_t)pid,
		      (int32_t)tid, ip, code);
	word_text(out, reader_span(in, MIN(reader_left(in), MESSAGE_SIZE)));
	buffer_char(out, '\n');
	return !in->failed;
}

static bool word_threads(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	enum { COMM_SIZE = 16 };
	uint64_t count = reader_u64(in);

	buffer_printf(out, " nr: %" PRIu64 " thread%s: ", count, count > 1 ? "s" : "");
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		buffer_printf(out, "%s%d", i ? ", " : "", (int32_t)reader_u64(in));
		reader_skip(in, COMM_SIZE);
	}
	buffer_char(out, '\n');
	return !in->failed;
}

/* Processors that are given one by one, and printed as "0,2-3". */
struct processor_list {
	struct buffer *out;
	int first, last; /* of the run that is not printed yet */
	bool has_run;
};

static void end_run(const struct processor_list *list)
{
	if (list->has_run)
		buffer_printf(list->out, list->first == list->last ? "%d" : "%d-%d", list->first, list->last);
}

static void add_processors(struct processor_list *list, int first, int last)
{
	if (list->has_run && first == list->last + 1) {
		list->last = last;
		return;
	}
	end_run(list);
	buffer_text(list->out, list->has_run ? "," : "");
	*list = (struct processor_list){ list->out, first, last, true };
}

static void add_mask(struct processor_list *list, struct reader *in)
{
	unsigned count = reader_u16(in);
	bool is_wide = reader_u16(in) == sizeof(uint64_t);
	unsigned bits = is_wide ? 64 : 32;

	reader_skip(in, is_wide ? sizeof(uint32_t) : 0);
	for (unsigned i = 0; i < count && !in->failed; i++) {
		for (uint64_t word = is_wide ? reader_u64(in) : reader_u32(in); word; word &= word - 1) {
			int cpu = (int)(i * bits) + __builtin_ctzll(word);

			add_processors(list, cpu, cpu);
		}
	}
}

static void word_processor_list(struct buffer *out, struct reader *in)
{
	enum { AS_LIST, AS_MASK, AS_RANGE };
	struct processor_list list = { .out = out };
	unsigned form = reader_u16(in);

	if (form == AS_LIST) {
		for (unsigned count = reader_u16(in); count && !in->failed; count--) {
			int cpu = (int16_t)reader_u16(in);

			add_processors(&list, cpu, cpu);
		}
	} else if (form == AS_MASK) {
		add_mask(&list, in);
	} else if (form == AS_RANGE) {
		bool has_any = reader_u8(in);

		reader_u8(in);
		int first = (int16_t)reader_u16(in), last = (int16_t)reader_u16(in);
		if (has_any)
			add_processors(&list, -1, -1);
		if (first <= last)
			add_processors(&list, first, last);
	}
	end_run(&list);
	buffer_char(out, '\n');
}

static bool word_processors(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	buffer_text(out, ": ");
	word_processor_list(out, in);
	return !in->failed;
}

static bool word_event_update(struct buffer *out, UNUSED const struct worded_record *worded,
			      struct reader *in)
{
	enum { UNIT, SCALE, NAME, PROCESSORS };
	uint64_t what = reader_u64(in);

	buffer_printf(out, "\n... id:    %" PRIu64 "\n... ", reader_u64(in));
	if (what == SCALE) {
		union {
			uint64_t bits;
			double value;
		} scale = { reader_u64(in) };

		buffer_printf(out, "scale: %f\n", scale.value);
	} else if (what == UNIT || what == NAME) {
		buffer_text(out, what == UNIT ? "unit:  " : "name:  ");
		word_text(out, reader_span(in, reader_left(in)));
		buffer_char(out, '\n');
	} else if (what == PROCESSORS) {
		word_processor_list(out, in);
	} else {
		buffer_text(out, "unknown type\n");
	}
	return !in->failed;
}

static bool word_time_conversion(struct buffer *out, UNUSED const struct worded_record *worded,
				 struct reader *in)
{
	buffer_printf(out, "\n... Time Shift      %" PRIu64, reader_u64(in));
	buffer_printf(out, "\n... Time Multiplier %" PRIu64, reader_u64(in));
	buffer_printf(out, "\n... Time Zero       %" PRIu64 "\n", reader_u64(in));
	if (reader_left(in)) {
		buffer_printf(out, "... Time Cycles     %" PRIu64, reader_u64(in));
		buffer_printf(out, "\n... Time Mask       %#" PRIx64, reader_u64(in));
		buffer_printf(out, "\n... Cap Time Zero   %u", reader_u8(in));
		buffer_printf(out, "\n... Cap Time Short  %u\n", reader_u8(in));
	}
	return !in->failed;
}

static bool word_bpf_metadata(struct buffer *out, UNUSED const struct worded_record *worded,
			      struct reader *in)
{
	enum { NAME_SIZE = 512, KEY_SIZE = 64, VALUE_SIZE = 256, KEY_WIDTH = 20 };

	buffer_text(out, " prog ");
	word_text(out, reader_span(in, NAME_SIZE));
	buffer_char(out, '\n');
	for (uint64_t i = 0, count = reader_u64(in); i < count; i++) {
		struct span key = reader_span(in, KEY_SIZE), value = reader_span(in, VALUE_SIZE);

		if (in->failed)
			break;
		buffer_printf(out, "  entry %" PRIu64 ": ", i);
		buffer_repeat(out, ' ', KEY_WIDTH - (ptrdiff_t)strnlen((const char *)key.data, key.size));
		word_text(out, key);
		buffer_text(out, " = ");
		word_text(out, value);
		buffer_char(out, '\n');
	}
	return !in->failed;
}

record_wording *tool_record_wording(uint32_t type)
{
	static record_wording *const wordings[] = {
		[RECORD_FINISHED_ROUND] = word_line_end,    [RECORD_ID_INDEX] = word_id_index,
		[RECORD_AUXTRACE_INFO] = word_trace_info,   [RECORD_AUXTRACE] = word_trace,
		[RECORD_AUXTRACE_ERROR] = word_trace_error, [RECORD_THREAD_MAP] = word_threads,
		[RECORD_CPU_MAP] = word_processors,	    [RECORD_EVENT_UPDATE] = word_event_update,
		[RECORD_TIME_CONV] = word_time_conversion,  [RECORD_BPF_METADATA] = word_bpf_metadata,
	};

	return type < ARRAY_SIZE(wordings) ? wordings[type] : NULL;
}
