/* The records that the --show-...-events options put among the samples. */
#include <inttypes.h>

#include "render/dump/wording.h"
#include "render/script/printer.h"

/* For each type, the options that show it. */
static const uint8_t shown_by[RECORD_TYPE_COUNT][2] = {
	[RECORD_MMAP] = { RECORDS_MMAPS },
	[RECORD_MMAP2] = { RECORDS_MMAPS },
	[RECORD_COMM] = { RECORDS_TASKS },
	[RECORD_FORK] = { RECORDS_TASKS },
	[RECORD_EXIT] = { RECORDS_TASKS },
	[RECORD_LOST] = { RECORDS_LOSSES },
	[RECORD_SWITCH] = { RECORDS_SWITCHES },
	[RECORD_SWITCH_CPU_WIDE] = { RECORDS_SWITCHES },
	[RECORD_NAMESPACES] = { RECORDS_NAMESPACES },
	[RECORD_CGROUP] = { RECORDS_CGROUPS },
	[RECORD_KSYMBOL] = { RECORDS_BPF, RECORDS_TEXT_POKES },
	[RECORD_BPF_EVENT] = { RECORDS_BPF },
	[RECORD_BPF_METADATA] = { RECORDS_BPF },
	[RECORD_TEXT_POKE] = { RECORDS_TEXT_POKES },
	[RECORD_CALLCHAIN_DEFERRED] = { RECORDS_DEFERRED_CHAINS },
	[RECORD_FINISHED_ROUND] = { RECORDS_ROUNDS },
};

/* The task that a record is about, which need not be the one that ran. */
static struct record_trailer subject_of(const struct header *header, struct record record,
					struct record_trailer who)
{
	struct reader in = record_reader(record, header->swap);
	struct task_record task;

	if ((record.type == RECORD_FORK || record.type == RECORD_EXIT) &&
	    task_record_parse(&task, header, record))
		return (struct record_trailer){ task.pid, task.tid, who.cpu };
	if (record.type == RECORD_MMAP || record.type == RECORD_MMAP2 || record.type == RECORD_COMM ||
	    record.type == RECORD_NAMESPACES) {
		who.pid = reader_u32(&in);
		who.tid = reader_u32(&in);
	}
	return who;
}

/* Returns how the record's event is printed; NULL if the line is filtered out. */
static const struct event_style *start_line(struct printer *printer, const struct worded_record *worded,
					    uint64_t stamp)
{
	const struct header *header = worded->header;
	const struct event *event = header_event_of(header, worded->record);
	const struct event_style *style = &printer->script->styles.items[event ? event->index : 0];
	struct record_trailer who = record_trailer_parse(header, worded->record);
	struct record_trailer subject = subject_of(header, worded->record, who);

	if (!number_list_admits(&printer->script->input.filter->cpus, who.cpu))
		return NULL;
	printer->locator = worded->locator;
	locator_enter(printer->locator, subject.pid, subject.tid, stamp);
	printer->record = worded->record;
	print_line_start(printer, style, who.pid == NO_ID ? subject : who,
			 header_time_of(header, worded->record));
	return style;
}

/* It stands in for the end of a sample, and so goes by the filters of samples. */
static bool print_deferred_chain(struct printer *printer, const struct worded_record *worded,
				 const struct event_style *style)
{
	const struct script *script = printer->script;
	const struct locator *locator = printer->locator;
	struct sample sample = { header_event_of(worded->header, worded->record), .mode = MODE_USER };
	struct deferred_record deferred;

	if (!sample.event || !style->fields ||
	    !deferred_record_parse(&deferred, worded->header, worded->record) ||
	    !number_list_admits(&script->input.filter->times,
				header_time_of(worded->header, worded->record)) ||
	    !filter_admits_task(script->input.filter, locator->machine, locator->pid, locator->tid,
				locator->comm))
		return false;
	sample.chain = deferred.chain;
	sample.ip = deferred.chain.count ? words_at(deferred.chain, 0) : 0;
	printer->fields = style->fields;
	buffer_printf(printer->out, "DEFERRED CALLCHAIN [cookie: %" PRIx64 "]", deferred.cookie);
	if (style->shows_chain)
		print_chain(printer, &sample);
	else if (style->fields & SHOW_IP)
		print_sample_place(printer, sample.ip, locator_code(printer->locator, sample.ip, MODE_USER));
	buffer_char(printer->out, '\n');
	return true;
}

static bool word_lost_count(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	reader_skip(in, sizeof(uint64_t)); /* the event's id */
	buffer_printf(out, " lost %" PRIu64 "\n", reader_u64(in));
	return !in->failed;
}

/* False if what it has printed is to be dropped. */
static bool print_line(struct printer *printer, struct record record, uint64_t stamp)
{
	const struct script *script = printer->script;
	const struct worded_record worded = { record, script->input.recording->header, script->code,
					      &printer->own_locator };
	struct reader in = record_reader(record, worded.header->swap);
	record_wording *word = tool_record_wording(record.type);

	if (!word) {
		const struct event_style *style = start_line(printer, &worded, stamp);

		if (!style || record.type == RECORD_CALLCHAIN_DEFERRED)
			return style && print_deferred_chain(printer, &worded, style);
		word = record.type == RECORD_LOST ? word_lost_count : kernel_record_wording(record.type);
	}
	buffer_printf(printer->out, "PERF_RECORD_%s", record_type_name(record.type));
	return word(printer->out, &worded, &in);
}

void print_record(struct printer *printer, struct record record, uint64_t stamp)
{
	const bool *shows = printer->script->options->shows;
	size_t start = printer->out->size;

	if (record.type < RECORD_TYPE_COUNT &&
	    (shows[shown_by[record.type][0]] || shows[shown_by[record.type][1]]) &&
	    !print_line(printer, record, stamp))
		printer->out->size = start;
}
