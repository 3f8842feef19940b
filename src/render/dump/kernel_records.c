/* The kernel's records, but for samples. */
#include <inttypes.h>

#include "code/symbol_names.h"
#include "render/dump/wording.h"
#include "render/escape.h"
#include "view/dimensions/words.h"

void word_text(struct buffer *out, struct span room)
{
	if (room.size)
		escape_sized(out, (const char *)room.data, strnlen((const char *)room.data, room.size));
}

static void word_file_identity(struct buffer *out, const struct mmap_record *mmap)
{
	if (mmap->build_id.size)
		buffer_printf(out, " <%s>", build_id_text(&mmap->build_id).hex);
	else
		buffer_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap->major, mmap->minor, mmap->inode,
			      mmap->generation);
	buffer_text(out, "]: ");
	word_permissions(out, mmap);
	buffer_char(out, ' ');
}

static bool word_mmap(struct buffer *out, const struct worded_record *worded, UNUSED struct reader *in)
{
	struct mmap_record mmap;

	if (!mmap_record_parse(&mmap, worded->header, worded->record))
		return false;
	buffer_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, (int32_t)mmap.pid,
		      (int32_t)mmap.tid, mmap.start, mmap.size, mmap.offset);
	if (worded->record.type == RECORD_MMAP2)
		word_file_identity(out, &mmap);
	else
		buffer_text(out, worded->record.misc & MISC_MMAP_DATA ? "]: r " : "]: x ");
	word_text(out, mmap.path);
	buffer_char(out, '\n');
	return true;
}

static bool word_comm(struct buffer *out, const struct worded_record *worded, UNUSED struct reader *in)
{
	struct comm_record comm;

	if (!comm_record_parse(&comm, worded->header, worded->record))
		return false;
	buffer_text(out, comm.is_exec ? " exec: " : ": ");
	word_text(out, comm.name);
	buffer_printf(out, ":%d/%d\n", (int32_t)comm.pid, (int32_t)comm.tid);
	return true;
}

static bool word_task(struct buffer *out, const struct worded_record *worded, UNUSED struct reader *in)
{
	struct task_record task;

	if (!task_record_parse(&task, worded->header, worded->record))
		return false;
	buffer_printf(out, "(%d:%d):(%d:%d)\n", (int32_t)task.pid, (int32_t)task.tid,
		      (int32_t)task.parent_pid, (int32_t)task.parent_tid);
	return true;
}

static bool word_loss(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	buffer_printf(out, ": id:%" PRIu64, reader_u64(in));
	buffer_printf(out, ": lost:%" PRIu64 "\n", reader_u64(in));
	return !in->failed;
}

static bool word_lost_samples(struct buffer *out, const struct worded_record *worded, struct reader *in)
{
	buffer_printf(out, ": id:%" PRIu64 ": lost samples :%" PRIu64 "%s\n",
		      record_trailer_id(worded->header, worded->record), reader_u64(in),
		      worded->record.misc & MISC_LOST_BY_FILTER ? " (BPF)" : "");
	return !in->failed;
}

static bool word_reading(struct buffer *out, const struct worded_record *worded, struct reader *in)
{
	const struct event *event = header_event_of(worded->header, worded->record);
	struct sample reading;

	if (!event || !sample_parse_reading(&reading, worded->header, worded->record))
		return false;
	bool is_group = event->read_format & READ_GROUP;
	reader_skip(in, 2 * sizeof(uint32_t)); /* the thread */
	buffer_printf(out, ": %d %d ", (int32_t)reading.pid, (int32_t)reading.tid);
	escape_text(out, event->recorded_name);
	uint64_t value = reader_u64(in);
	buffer_printf(out, " %" PRIu64 "\n",
		      is_group && sample_counter_count(&reading) ? words_at(reading.counters, 0) : value);
	if (event->read_format & READ_TIME_ENABLED)
		buffer_printf(out, "... time enabled : %" PRIu64 "\n", reader_u64(in));
	if (event->read_format & READ_TIME_RUNNING)
		buffer_printf(out, "... time running : %" PRIu64 "\n", reader_u64(in));
	reader_skip(in, is_group ? sizeof value : 0);
	if (event->read_format & READ_ID)
		buffer_printf(out, "... id           : %" PRIu64 "\n", reader_u64(in));
	if (event->read_format & READ_LOST)
		buffer_printf(out, "... lost         : %" PRIu64 "\n", reader_u64(in));
	return !in->failed;
}

static bool word_aux(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	static const char letters[] = "TOPC"; /* truncated, overwritten, partial, collided */
	uint64_t offset = reader_u64(in), size = reader_u64(in), flags = reader_u64(in);

	buffer_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [", offset, size,
		      flags);
	for (unsigned bit = 0; letters[bit]; bit++)
		if (flags & BIT(bit))
			buffer_char(out, letters[bit]);
	buffer_text(out, "]\n");
	return !in->failed;
}

static bool word_trace_start(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	buffer_printf(out, " pid: %u", reader_u32(in));
	buffer_printf(out, " tid: %u\n", reader_u32(in));
	return !in->failed;
}

static bool word_hardware_id(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	buffer_printf(out, " hw_id: %#" PRIx64 "\n", reader_u64(in));
	return !in->failed;
}

static bool word_switch(struct buffer *out, const struct worded_record *worded, struct reader *in)
{
	bool is_out = worded->record.misc & MISC_SWITCH_OUT;

	buffer_text(out, !is_out				       ? " IN         "
			 : worded->record.misc & MISC_SWITCH_PREEMPTED ? " OUT preempt"
								       : " OUT        ");
	if (worded->record.type == RECORD_SWITCH_CPU_WIDE) {
		buffer_printf(out, "  %s pid/tid: %5d", is_out ? "next" : "prev", (int32_t)reader_u32(in));
		buffer_printf(out, "/%-5d", (int32_t)reader_u32(in));
	}
	buffer_char(out, '\n');
	return !in->failed;
}

static bool word_namespaces(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	enum { ON_A_LINE = 4 };
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	uint32_t pid = reader_u32(in), tid = reader_u32(in);
	uint64_t count = reader_u64(in);

	buffer_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", (int32_t)pid, (int32_t)tid, count);
	for (uint64_t i = 0; i < count && !in->failed; i++) {
		uint64_t device = reader_u64(in), inode = reader_u64(in);

		buffer_printf(out, "%s%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64,
			      !i	      ? ""
			      : i % ON_A_LINE ? ", "
					      : ", \n\t\t ",
			      i, i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, inode);
	}
	buffer_text(out, "]\n");
	return !in->failed;
}

static bool word_ksymbol(struct buffer *out, const struct worded_record *worded, UNUSED struct reader *in)
{
	struct ksymbol_record symbol;

	if (!ksymbol_record_parse(&symbol, worded->header, worded->record))
		return false;
	buffer_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol.start, symbol.size,
		      symbol.kind, symbol.flags);
	word_text(out, symbol.name);
	buffer_char(out, '\n');
	return true;
}

static bool word_bpf_event(struct buffer *out, UNUSED const struct worded_record *worded, struct reader *in)
{
	unsigned kind = reader_u16(in), flags = reader_u16(in);

	buffer_printf(out, " type %u, flags %u, id %u\n", kind, flags, reader_u32(in));
	return !in->failed;
}

static bool word_cgroup(struct buffer *out, const struct worded_record *worded, UNUSED struct reader *in)
{
	struct cgroup_record cgroup;

	if (!cgroup_record_parse(&cgroup, worded->header, worded->record))
		return false;
	buffer_printf(out, " cgroup: %" PRIu64 " ", cgroup.id);
	word_text(out, cgroup.path);
	buffer_char(out, '\n');
	return true;
}

static void word_bytes(struct buffer *out, const char *which, struct span bytes)
{
	enum { ON_A_LINE = 16 };

	for (size_t at = 0; at < bytes.size; at += ON_A_LINE) {
		buffer_printf(out, "            %s bytes: ", which);
		buffer_bytes(out, (struct span){ bytes.data + at, MIN(ON_A_LINE, bytes.size - at) }, " ");
		buffer_char(out, '\n');
	}
}

static bool word_text_poke(struct buffer *out, const struct worded_record *worded, struct reader *in)
{
	uint64_t address = reader_u64(in);
	unsigned old_size = reader_u16(in), new_size = reader_u16(in);
	struct resolved_address resolved =
		code_resolve(worded->code, locator_code(worded->locator, address, MODE_KERNEL));

	buffer_printf(out, " %" PRIx64 " ", address);
	if (resolved.symbol) {
		escape_text(out, resolved_function_name(resolved));
		buffer_printf(out, "+0x%" PRIx64, resolved.address - resolved.symbol->start);
	}
	buffer_printf(out, " old len %u new len %u\n", old_size, new_size);
	word_bytes(out, "Old", reader_span(in, old_size));
	word_bytes(out, "New", reader_span(in, new_size));
	return !in->failed;
}

record_wording *kernel_record_wording(uint32_t type)
{
	static record_wording *const wordings[] = {
		[RECORD_MMAP] = word_mmap,
		[RECORD_LOST] = word_loss,
		[RECORD_COMM] = word_comm,
		[RECORD_EXIT] = word_task,
		[RECORD_FORK] = word_task,
		[RECORD_READ] = word_reading,
		[RECORD_SAMPLE] = word_sample,
		[RECORD_MMAP2] = word_mmap,
		[RECORD_AUX] = word_aux,
		[RECORD_ITRACE_START] = word_trace_start,
		[RECORD_LOST_SAMPLES] = word_lost_samples,
		[RECORD_SWITCH] = word_switch,
		[RECORD_SWITCH_CPU_WIDE] = word_switch,
		[RECORD_NAMESPACES] = word_namespaces,
		[RECORD_KSYMBOL] = word_ksymbol,
		[RECORD_BPF_EVENT] = word_bpf_event,
		[RECORD_CGROUP] = word_cgroup,
		[RECORD_TEXT_POKE] = word_text_poke,
		[RECORD_AUX_OUTPUT_HW_ID] = word_hardware_id,
		[RECORD_CALLCHAIN_DEFERRED] = word_deferred_chain,
	};

	return type < ARRAY_SIZE(wordings) ? wordings[type] : NULL;
}
