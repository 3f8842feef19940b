#include "render/dump/dump.h"

#include <inttypes.h>

#include "render/dump/wording.h"
#include "render/escape.h"
#include "render/text/facts.h"
#include "view/header/attributes.h"

enum {
	EVERY_COMMAND = DUMP_OF_SCRIPT | DUMP_OF_REPORT | DUMP_OF_ANNOTATE | DUMP_OF_DIFF,
	ALL_BUT_SCRIPT = EVERY_COMMAND & ~DUMP_OF_SCRIPT
};

/* The commands whose perf calls a type unhandled: after what the record says, or in place of that. */
static const struct unhandled_type {
	uint8_t after, instead;
} unhandled_types[RECORD_TYPE_COUNT] = {
	[RECORD_THROTTLE] = { .instead = ALL_BUT_SCRIPT },
	[RECORD_UNTHROTTLE] = { .instead = ALL_BUT_SCRIPT },
	[RECORD_READ] = { .after = EVERY_COMMAND & ~DUMP_OF_REPORT },
	[RECORD_CGROUP] = { .instead = DUMP_OF_ANNOTATE },
	[RECORD_ATTR] = { .instead = DUMP_OF_DIFF },
	[RECORD_BUILD_ID] = { .instead = DUMP_OF_DIFF },
	[RECORD_ID_INDEX] = { .instead = DUMP_OF_DIFF },
	[RECORD_AUXTRACE_INFO] = { .instead = DUMP_OF_DIFF },
	[RECORD_AUXTRACE] = { .instead = DUMP_OF_DIFF },
	[RECORD_AUXTRACE_ERROR] = { .instead = ALL_BUT_SCRIPT },
	[RECORD_THREAD_MAP] = { .after = ALL_BUT_SCRIPT },
	[RECORD_CPU_MAP] = { .after = ALL_BUT_SCRIPT },
	[RECORD_EVENT_UPDATE] = { .after = DUMP_OF_ANNOTATE | DUMP_OF_DIFF },
	[RECORD_TIME_CONV] = { .after = EVERY_COMMAND },
	[RECORD_FEATURE] = { .instead = DUMP_OF_DIFF },
	[RECORD_FINISHED_INIT] = { .instead = EVERY_COMMAND },
	[RECORD_BPF_METADATA] = { .after = EVERY_COMMAND },
};

static struct unhandled_type unhandled_type(const struct dump *dump, uint32_t type)
{
	if (!record_type_name(type) || (type == RECORD_FINISHED_ROUND && dump->is_unsorted))
		return (struct unhandled_type){ .instead = EVERY_COMMAND };
	return unhandled_types[type];
}

static void print_bytes(struct buffer *out, struct record record)
{
	enum { ON_A_LINE = 16, COLUMNS_A_BYTE = 3 };

	buffer_printf(out, ".\n. ... raw event: size %u bytes\n", record.size);
	for (size_t at = 0; at < record.size; at += ON_A_LINE) {
		struct span line = { record.data + at, MIN(ON_A_LINE, record.size - at) };
		ptrdiff_t missing = (ptrdiff_t)(ON_A_LINE - line.size);

		buffer_text(out, ".  ");
		buffer_hex_zeros(out, at, 4);
		buffer_text(out, ":  ");
		buffer_bytes(out, line, " ");
		buffer_repeat(out, ' ', COLUMNS_A_BYTE * missing + 2);
		for (size_t i = 0; i < line.size; i++)
			buffer_char(out,
				    line.data[i] >= ' ' && line.data[i] <= '~' ? (char)line.data[i] : '.');
		buffer_repeat(out, ' ', missing);
		buffer_char(out, '\n');
	}
	buffer_char(out, '\n');
}

/* The processor and the time, where the recording has them. perf's own records have 0 for both.
 * Before a pipe has named an event, neither is known. */
static void print_moment(const struct dump *dump, struct raw_record raw)
{
	struct record record = raw.record;
	const struct header *header = dump->machine->header;
	struct buffer *out = &dump->output->text;
	uint64_t fields = header_sample_type(header);
	bool is_of_tool = record.type >= RECORD_FIRST_OF_TOOL;
	struct sample sample = { .cpu = is_of_tool ? 0 : record_trailer_parse(header, record).cpu };

	if (record.type == RECORD_SAMPLE) {
		sample_parse(&sample, header, record);
	} else if (!header->events.items[0]->stamps_all_records || (!raw.file && !dump->attr_count)) {
		buffer_text(out, "-1 -1 ");
		return;
	}
	if (fields & SAMPLE_CPU)
		buffer_printf(out, "%u ", sample.cpu);
	if (fields & SAMPLE_TIME)
		buffer_printf(out, "%" PRIu64 " ", is_of_tool ? 0 : header_time_of(header, record));
}

/* In the pipe form the header comes as records. They are worded as --header words it. */
static void print_header_part(const struct dump *dump, struct record record)
{
	const struct header *header = dump->machine->header;
	struct reader in = record_reader(record, header->swap);
	uint64_t feature = reader_u64(&in);
	struct buffer *out = &dump->output->text;
	struct header_lines lines = { 0 };

	if (record.type == RECORD_ATTR && dump->attr_count < header->attrs.count) {
		buffer_text(out, ", ");
		attributes_describe(out, header, dump->attr_count, " = ");
	} else if (record.type == RECORD_FEATURE && feature < FEATURE_COUNT && reader_left(&in)) {
		buffer_text(out, ", ");
		header_lines_add_feature(&lines, header, feature, true);
		render_header(out, &lines);
		header_lines_deinit(&lines);
	}
}

static void print_meaning(const struct dump *dump, struct record record, uint64_t stamp)
{
	record_wording *word = kernel_record_wording(record.type) ?: tool_record_wording(record.type);
	struct unhandled_type unhandled = unhandled_type(dump, record.type);
	struct locator locator = locator_of(dump->machine);
	const struct worded_record worded = { record, dump->machine->header, dump->code, &locator };
	struct reader in = record_reader(record, worded.header->swap);
	struct buffer *out = &dump->output->text;
	size_t start = out->size;

	locator_enter(&locator, 0, 0, stamp);
	if (word && !(unhandled.instead & dump->command) && !word(out, &worded, &in)) {
		out->size = start;
		buffer_text(out, ": damaged!\n");
	} else if ((unhandled.after | unhandled.instead) & dump->command) {
		buffer_text(out, ": unhandled!\n");
	} else {
		print_header_part(dump, record);
	}
}

bool dump_record(void *context, struct raw_record raw, uint64_t stamp)
{
	struct dump *dump = context;
	struct buffer *out = &dump->output->text;
	struct record record = raw.record;

	buffer_printf(out, "\n%#" PRIx64 "@", raw.offset);
	escape_text(out, raw.file ?: "pipe");
	buffer_printf(out, " [%#x]: event: %u\n", record.size, record.type);
	print_bytes(out, record);
	print_moment(dump, raw);
	buffer_printf(out, "%#" PRIx64 " [%#x]: PERF_RECORD_%s", raw.offset, record.size,
		      record_type_name(record.type) ?: "UNKNOWN");
	print_meaning(dump, record, stamp);
	dump->attr_count += record.type == RECORD_ATTR;
	return output_trickle(dump->output);
}

static void follow_code(void *context)
{
	code_store_follow(((struct dump *)context)->code);
}

static void print_place(void *context, UNUSED unsigned worker, const struct located_sample *located)
{
	const struct dump *dump = context;
	const struct sample *sample = &located->sample;
	struct buffer *out = &dump->output->text;
	uint32_t module = locator_code(located->locator, sample->ip, sample->mode).module;
	char room[COMM_TEXT_SIZE];

	for (size_t i = 0; i < located->readings.count; i++) {
		buffer_text(out, " ... thread: ");
		escape_text(out, machine_comm(dump->machine, located->comm.comm, sample->tid, room));
		buffer_printf(out, ":%d\n ...... dso: ", (int32_t)sample->tid);
		escape_text(out, module != MODULE_UNKNOWN ? code_module(dump->code, module)->request.path
				 : sample->mode == MODE_HYPERVISOR ? "[hypervisor]"
								   : "<not found>");
		buffer_char(out, '\n');
	}
}

static void take_sample(void *context, unsigned worker, struct located_sample *located)
{
	print_place(context, worker, located);
}

struct sample_consumer dump_consumer(struct dump *dump)
{
	return (struct sample_consumer){ dump, .begin_batch = follow_code, .take = take_sample,
					 .take_filtered = print_place };
}
