/* The records that --show-mmap-events, --show-task-events and --show-lost-events put among the samples. */
#include <inttypes.h>
#include <sys/mman.h>

#include "render/escape.h"
#include "render/script/printer.h"

struct other_record {
	struct record record;
	const struct header *header;
	uint64_t stamp;
};

static void print_name(struct buffer *out, struct span name)
{
	escape_sized(out, (const char *)name.data, strnlen((const char *)name.data, name.size));
}

/* `pid` and `tid` are those of the task that the record is about. False if the line is filtered out. */
static bool start_line(struct printer *printer, const struct other_record *other, uint32_t pid, uint32_t tid)
{
	const struct header *header = other->header;
	const struct event *event = header_event_of(header, other->record);
	struct record_trailer who = record_trailer_parse(header, other->record);

	if (who.pid == NO_ID)
		who = (struct record_trailer){ pid, tid, who.cpu };
	if (!number_list_admits(&printer->script->input.filter->cpus, who.cpu))
		return false;
	printer->locator = &printer->own_locator;
	locator_enter(printer->locator, pid, tid, other->stamp);
	print_line_start(printer, &printer->script->styles.items[event ? event->index : 0], who,
			 header_time_of(header, other->record));
	buffer_printf(printer->out, "PERF_RECORD_%s", record_type_name(other->record.type));
	return true;
}

static void print_file_identity(struct buffer *out, const struct mmap_record *mmap)
{
	if (mmap->build_id.size)
		buffer_printf(out, " <%s>", build_id_text(&mmap->build_id).hex);
	else
		buffer_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor, mmap->inode,
			      mmap->generation);
	buffer_printf(out, "]: %c%c%c%c ", mmap->protection & PROT_READ ? 'r' : '-',
		      mmap->protection & PROT_WRITE ? 'w' : '-', mmap->protection & PROT_EXEC ? 'x' : '-',
		      mmap->flags & MAP_SHARED ? 's' : 'p');
}

static void print_mmap(struct printer *printer, const struct other_record *other)
{
	struct buffer *out = printer->out;
	struct mmap_record mmap;

	if (!mmap_record_parse(&mmap, other->header, other->record) ||
	    !start_line(printer, other, mmap.pid, mmap.tid))
		return;
	buffer_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int32_t)mmap.pid,
		      (int32_t)mmap.tid, mmap.start, mmap.size, mmap.offset);
	if (other->record.type == RECORD_MMAP2)
		print_file_identity(out, &mmap);
	else
		buffer_text(out, other->record.misc & MISC_MMAP_DATA ? "]: r " : "]: x ");
	print_name(out, mmap.path);
	buffer_char(out, '\n');
}

static void print_comm(struct printer *printer, const struct other_record *other)
{
	struct comm_record comm;

	if (!comm_record_parse(&comm, other->header, other->record) ||
	    !start_line(printer, other, comm.pid, comm.tid))
		return;
	buffer_text(printer->out, comm.is_exec ? " exec: " : ": ");
	print_name(printer->out, comm.name);
	buffer_printf(printer->out, ":%d/%d\n", (int32_t)comm.pid, (int32_t)comm.tid);
}

static void print_task(struct printer *printer, const struct other_record *other)
{
	struct task_record task;

	if (task_record_parse(&task, other->header, other->record) &&
	    start_line(printer, other, task.pid, task.tid))
		buffer_printf(printer->out, "(%d:%d):(%d:%d)\n", (int32_t)task.pid, (int32_t)task.tid,
			      (int32_t)task.parent_pid, (int32_t)task.parent_tid);
}

static void print_loss(struct printer *printer, const struct other_record *other)
{
	struct record_trailer who = record_trailer_parse(other->header, other->record);
	struct reader in = record_reader(other->record, other->header->swap);

	reader_skip(&in, sizeof(uint64_t)); /* the event's id */
	uint64_t count = reader_u64(&in);
	if (!in.failed && start_line(printer, other, who.pid, who.tid))
		buffer_printf(printer->out, " lost %" PRIu64 "\n", count);
}

void print_record(struct printer *printer, struct record record, uint64_t stamp)
{
	const struct script_options *options = printer->script->options;
	const struct other_record other = { record, printer->script->input.recording->header, stamp };

	if (options->shows_mmaps && (record.type == RECORD_MMAP || record.type == RECORD_MMAP2))
		print_mmap(printer, &other);
	else if (options->shows_tasks && record.type == RECORD_COMM)
		print_comm(printer, &other);
	else if (options->shows_tasks && (record.type == RECORD_FORK || record.type == RECORD_EXIT))
		print_task(printer, &other);
	else if (options->shows_losses && record.type == RECORD_LOST)
		print_loss(printer, &other);
}
