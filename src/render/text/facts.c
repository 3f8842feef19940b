#include "render/text/facts.h"

#include "base/text.h"
#include "render/escape.h"
#include "render/text/lines.h"
#include "view/about.h"
#include "view/dimensions/words.h"

#define COUNT_FORMAT "%20s events: %10" PRIu64

/* Deeper tasks are indented no further, so that a chain of forks makes no more text than it has tasks. */
enum { MOST_INDENT = 200, MAPPINGS_COLUMN = 32 };

void render_header(struct buffer *out, const struct header_lines *lines)
{
	vec_for_each (line, &lines->list) {
		buffer_text(out, **line ? "# " : "#");
		escape_except(out, *line, "\t");
		buffer_char(out, '\n');
	}
}

void render_record_stats(struct buffer *out, const struct profile *profile, bool skips_empty)
{
	const struct record_stats stats = record_stats_of(&profile->recording.counts);

	buffer_printf(out, "\nAggregated stats:%s\n" COUNT_FORMAT "\n",
		      profile->recording.counts.trace_bytes
			      ? " (excludes AUX area (e.g. instruction trace) decoded / synthesized events)"
			      : "",
		      "TOTAL", stats.total);
	for (uint32_t type = 0; type < ARRAY_SIZE(stats.types); type++) {
		const struct record_share *share = &stats.types[type];

		if (share->count || (!skips_empty && record_type_name(type)))
			print_line(out, COUNT_FORMAT "  (%4.1f%%)", share->name, share->count,
				   share->percent);
	}
	for (size_t i = 0; i < profile->event_count; i++) {
		uint64_t samples = profile_recorded(profile, i).samples,
			 lost = lost_samples_of(&profile->recording.counts, i);

		if (samples || lost || !skips_empty)
			print_line(out, "%s stats:", profile->recording.header->events.items[i]->name);
		if (samples)
			print_line(out, COUNT_FORMAT, "SAMPLE", samples);
		if (lost)
			print_line(out, COUNT_FORMAT, "LOST_SAMPLES", lost);
	}
}

/* As in /proc/PID/maps. */
static void print_mapping(struct buffer *out, const struct listed_mapping *mapping, int indent)
{
	const struct mmap_record *mmap = &mapping->record;
	const char *path = (const char *)mmap->path.data;

	buffer_printf(out, "%*s%" PRIx64 "-%" PRIx64 " ", indent, "", mmap->start, mmap->start + mmap->size);
	word_permissions(out, mmap);
	buffer_printf(out, " %08" PRIx64 " ", mmap->offset);
	if (mmap->build_id.size)
		buffer_text(out, build_id_text(&mmap->build_id).hex);
	else if (mapping->has_inode)
		buffer_decimal(out, mmap->inode, 0);
	if (mmap->is_code && text_equal(path, "//anon"))
		print_line(out, " /tmp/perf-%u.map", mmap->pid);
	else
		print_line(out, " %s", path);
}

void render_tasks(struct output *output, const struct task_list *list, bool with_mappings)
{
	struct buffer *out = &output->text;

	print_line(out, "# %8s %8s %8s  comm", "pid", "tid", "ppid");
	for (size_t i = 0; i < list->tasks.count && output_trickle(output); i++) {
		const struct listed_task *task = list->tasks.items[i];
		int indent = (int)MIN(task->depth, MOST_INDENT);
		struct listed_mapping mapping;

		buffer_printf(out, "  %8d %8d %8d |%*s", task->pid, task->tid, task->parent_tid, indent, "");
		if (task->comm)
			print_line(out, "%s", task->comm);
		else
			print_line(out, ":%d", task->tid);
		for (uint64_t address = 0;
		     with_mappings && task_next_mapping(list, task, &address, &mapping);)
			print_mapping(out, &mapping, MAPPINGS_COLUMN + indent);
	}
}
