/* A sample's fields, in perf's order. */
#include <time.h>

#include "base/clock.h"
#include "perfdata/records/data_source.h"
#include "render/escape.h"
#include "render/script/printer.h"
#include "view/script/metrics.h"

enum { COMM_WIDTH = 16, BRIEF_COMM_WIDTH = 8, MISC_WIDTH = 6 };
enum { ID_WIDTH = 7, SECONDS_WIDTH = 5, PERIOD_WIDTH = 10, NUMBER_WIDTH = 16 };

static void describe_task(struct task_text *task, const struct machine *machine, bool is_brief)
{
	struct task_key key = task->key;
	struct buffer *out = &task->text;
	char room[COMM_TEXT_SIZE];
	const char *comm = machine_comm(machine, key.comm, key.named_tid, room);

	out->size = 0;
	if (key.fields & SHOW_COMM) {
		ptrdiff_t width = is_brief ? BRIEF_COMM_WIDTH : key.is_padded ? COMM_WIDTH : 0;

		buffer_repeat(out, ' ', width - (ptrdiff_t)escaped_width(comm));
		escape_limited(out, comm, is_brief ? BRIEF_COMM_WIDTH : SIZE_MAX);
		buffer_char(out, ' ');
	}
	/* The ids are signed: a sample of a task that is being torn down has -1. */
	if (key.fields & SHOW_PID)
		buffer_printf(out, "%*d%c", ID_WIDTH, (int32_t)key.pid, key.fields & SHOW_TID ? '/' : ' ');
	if (key.fields & SHOW_TID)
		buffer_printf(out, "%*d ", key.fields & SHOW_PID ? -ID_WIDTH : ID_WIDTH, (int32_t)key.tid);
}

static void print_cpu(struct buffer *out, uint32_t cpu, bool is_brief)
{
	if (is_brief || (int32_t)cpu < 0) {
		buffer_printf(out, is_brief ? "%3d " : "[%03d] ", (int32_t)cpu);
		return;
	}
	buffer_char(out, '[');
	buffer_repeat(out, '0', (cpu < 10) + (cpu < 100));
	buffer_decimal(out, cpu, 0);
	buffer_text(out, "] ");
}

static void print_misc(struct buffer *out, struct record record)
{
	static const char *const modes[MODE_MASK + 1] = { "", "K", "U", "H", "G", "g", "", "" };
	bool is_switch = record.type == RECORD_SWITCH || record.type == RECORD_SWITCH_CPU_WIDE;
	size_t start = out->size;

	buffer_text(out, modes[record.misc & MODE_MASK]);
	if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2)
		buffer_text(out, record.misc & MISC_MMAP_DATA ? "M" : "");
	else if (record.type == RECORD_COMM)
		buffer_text(out, record.misc & MISC_COMM_EXEC ? "E" : "");
	else if (is_switch && record.misc & MISC_SWITCH_OUT)
		buffer_text(out, record.misc & MISC_SWITCH_PREEMPTED ? "Sp" : "S");
	buffer_repeat(out, ' ', MISC_WIDTH - (ptrdiff_t)(out->size - start));
}

/* Of a second, with its point. */
static void print_fraction(struct buffer *out, uint64_t time, bool shows_nanoseconds)
{
	size_t digits = shows_nanoseconds ? 9 : 6;
	uint32_t fraction = shows_nanoseconds ? time % SECOND : time % SECOND / 1000;

	char *point = buffer_room(out, 1 + digits);
	for (size_t place = digits; place; place--, fraction /= 10)
		point[place] = (char)('0' + fraction % 10);
	*point = '.';
	out->size += 1 + digits;
}

static void print_time(struct buffer *out, uint64_t time, bool shows_nanoseconds)
{
	buffer_decimal(out, time / SECOND, SECONDS_WIDTH);
	print_fraction(out, time, shows_nanoseconds);
	buffer_text(out, ": ");
}

/* In the local time zone. */
static void print_time_of_day(struct printer *printer, uint64_t time)
{
	struct date_text *date = &printer->date;
	uint64_t offset;
	struct tm parts;

	time_of_day_offset(printer->script->input.recording->header, &offset);
	time += offset;
	if (date->second != time / SECOND || !*date->text) {
		date->second = time / SECOND;
		if (!localtime_r(&(time_t){ (time_t)date->second }, &parts) ||
		    !strftime(date->text, sizeof date->text, "%F %T", &parts))
			*date->text = '\0';
	}
	buffer_text(printer->out, date->text);
	print_fraction(printer->out, time, printer->script->options->shows_nanoseconds);
	buffer_char(printer->out, ' ');
}

static uint64_t shown_time(struct printer *printer, uint64_t time)
{
	const struct script_options *options = printer->script->options;

	if (!options->times_from_first && !options->times_from_last)
		return time;
	uint64_t origin = printer->time_origin ? printer->time_origin : time;
	printer->time_origin = options->times_from_last ? time : origin;
	return time - MIN(origin, time);
}

void print_line_start(struct printer *printer, const struct event_style *style, struct record_trailer who,
		      uint64_t time)
{
	const struct locator *locator = printer->locator;
	struct task_text *task = &printer->tasks[locator->tid % REMEMBERED_TASKS];
	struct task_key key = { who.pid,      who.tid,	     locator->comm,
				locator->tid, style->fields, !style->shows_chain };

	if (memcmp(&task->key, &key, sizeof key) != 0) {
		task->key = key;
		describe_task(task, locator->machine, printer->script->options->is_brief);
	}
	buffer_add(printer->out, task->text.data, task->text.size);
	if (style->fields & SHOW_CPU)
		print_cpu(printer->out, who.cpu, printer->script->options->is_brief);
	if (style->fields & SHOW_MISC)
		print_misc(printer->out, printer->record);
	if (style->fields & SHOW_TOD)
		print_time_of_day(printer, time);
	if (style->fields & SHOW_TIME)
		print_time(printer->out, shown_time(printer, time),
			   printer->script->options->shows_nanoseconds);
}

static void print_data_source(struct printer *printer, uint64_t source)
{
	static const struct {
		const char *heading;
		void (*print)(struct buffer *out, uint64_t source);
	} parts[] = {
		{ " |OP ", data_source_operation }, { "|LVL ", data_source_level },
		{ "|SNP ", data_source_snoop },	    { "|TLB ", data_source_tlb },
		{ "|LCK ", data_source_lock },	    { "|BLK  ", data_source_blocked },
	};
	struct buffer *out = printer->out;
	size_t start = out->size;

	buffer_hex(out, source, NUMBER_WIDTH);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		buffer_text(out, parts[i].heading);
		parts[i].print(out, source);
	}
	printer->data_source_width = MAX(printer->data_source_width, out->size - start);
	buffer_repeat(out, ' ', (ptrdiff_t)(printer->data_source_width - (out->size - start)));
}

static bool is_page_fault(const struct event *event)
{
	return event_is_software(event, SOFTWARE_PAGE_FAULTS) ||
	       event_is_software(event, SOFTWARE_MINOR_FAULTS) ||
	       event_is_software(event, SOFTWARE_MAJOR_FAULTS);
}

static void print_memory_access(struct printer *printer, const struct sample *sample)
{
	uint32_t fields = printer->fields;

	if (fields & SHOW_ADDR)
		buffer_hex(printer->out, sample->address, NUMBER_WIDTH);
	if (fields & SHOW_ADDR && is_page_fault(sample->event))
		print_data_place(printer, sample->address);
	if (fields & SHOW_DATA_SRC)
		print_data_source(printer, sample->data_source);
}

static inline void print_columns(struct printer *printer, const struct event_style *style,
				 const struct located_sample *located, enum script_place place)
{
	struct buffer *text = &printer->column_text;

	for (const struct script_column **column = style->columns; *column; column++) {
		if ((*column)->place != place || !(*column)->print)
			continue;
		text->size = 0;
		(*column)->print(located, text);
		escape_sized(printer->out, text->data, text->size);
	}
}

static void print_metrics(struct printer *printer, const struct event_style *style,
			  const struct located_sample *located)
{
	const struct sample *sample = &located->sample;
	struct sample_metric metrics[MOST_METRICS];
	size_t count = metrics_of_sample(metrics, located);

	for (size_t i = 0; i < count; i++) {
		print_line_start(printer, style,
				 (struct record_trailer){ sample->pid, sample->tid, sample->cpu },
				 sample->time);
		buffer_printf(printer->out, "\tmetric: %8.2f %s  %s\n", metrics[i].value, metrics[i].unit,
			      metrics[i].name);
	}
}

void print_fields(struct printer *printer, const struct located_sample *located, struct event_reading reading)
{
	const struct script *script = printer->script;
	const struct sample *sample = &located->sample;
	struct code_address ip = located->ip;
	const struct event_style *style = &script->styles.items[reading.event->index];
	uint32_t fields = printer->fields = style->fields;
	struct buffer *out = printer->out;

	if (!fields && !*style->columns)
		return;
	if (fields & SHOW_BRCNTR && !script->options->counters_as_numbers)
		print_counter_legend(printer);
	printer->record = (struct record){ .type = RECORD_SAMPLE, .misc = sample->misc };
	print_line_start(printer, style, (struct record_trailer){ sample->pid, sample->tid, sample->cpu },
			 sample->time);
	if (fields & SHOW_PERIOD) {
		buffer_decimal(out, reading.period, PERIOD_WIDTH);
		buffer_char(out, ' ');
	}
	if (fields & SHOW_EVENT)
		buffer_text(out, style->name);
	print_columns(printer, style, located, AFTER_EVENT);
	if (fields & SHOW_TRACE && reading.event == sample->event)
		print_trace(printer, sample);
	print_memory_access(printer, sample);
	print_columns(printer, style, located, BEFORE_ADDRESS);
	if (style->shows_chain)
		print_chain(printer, sample);
	else if (fields & SHOW_IP)
		print_sample_place(printer, sample->ip, ip);
	print_columns(printer, style, located, AFTER_ADDRESS);
	if (fields & SHOW_ANY_BRSTACK)
		print_branch_stack(printer, sample);
	if (fields & SHOW_BPF_OUTPUT && event_is_software(reading.event, SOFTWARE_BPF_OUTPUT) &&
	    sample->raw.size && !reading.event->is_off_cpu && !reading.event->is_traced)
		print_bpf_output(out, sample->raw);
	if (fields & SHOW_ANY_INSN)
		print_remembered(printer, MEMO_INSN, print_sampled_instruction, sample->ip, ip);
	if (fields & SHOW_ANY_PATH)
		print_path(printer, sample);
	print_columns(printer, style, located, AT_LINE_END);
	buffer_char(out, '\n');
	if (fields & SHOW_SRCCODE)
		print_source_text(printer, code_resolve(script->code, ip));
	if (fields & SHOW_METRIC && reading.event == vec_last(&located->readings)->event)
		print_metrics(printer, style, located);
}
