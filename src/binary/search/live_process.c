#include "binary/search/live_process.h"

#include <inttypes.h>

#include "base/io/file.h"
#include "base/io/proc.h"
#include "base/text.h"

char *live_mapped_file(uint32_t pid, const struct binary_request *request)
{
	struct buffer text = { 0 };
	struct proc_mapping mapping;
	char *link = NULL;

	for (char *rest = file_read_text(&text, "/proc/%u/maps", pid);
	     !link && proc_next_mapping(&rest, &mapping);) {
		const char *after = text_starts_with(mapping.path, request->path)
					    ? mapping.path + strlen(request->path)
					    : "another";

		if (request->file.inode ? mapping.inode == request->file.inode
					: !*after || text_equal(after, " (deleted)"))
			link = xasprintf("/proc/%u/map_files/%" PRIx64 "-%" PRIx64, pid,
					 mapping.addresses.start, mapping.addresses.end);
	}
	buffer_deinit(&text);
	return link;
}

/* The line lists its id in each namespace, the innermost last. */
static uint32_t own_pid_in(char *status, uint32_t pid)
{
	char *line = strstr(status, "\nNSpid:");

	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	const char *last = strrchr(line, '\t');
	return last ? strtoul(last, NULL, 10) : pid;
}

static int64_t start_in(const char *stat, const struct recording_origin *origin)
{
	return *proc_stat_field(stat, STAT_START_TIME)
		       ? origin->booted + (int64_t)proc_stat_time(stat, STAT_START_TIME) - SECOND
		       : 0;
}

struct live_process live_process_of(const struct binary_request *request)
{
	struct live_process process = { 0 };
	uint32_t pid = request->process.pid;
	struct buffer text = { 0 };
	struct proc_mapping mapping;

	if (!request->origin || !request->origin->has_this_hostname)
		return process;
	for (char *rest = file_read_text(&text, "/proc/%u/maps", pid); proc_next_mapping(&rest, &mapping);)
		process.is_running |= range_contains(mapping.addresses, request->start);
	if (process.is_running) {
		process.own_pid = own_pid_in(file_read_text(&text, "/proc/%u/status", pid), pid);
		process.started = start_in(file_read_text(&text, "/proc/%u/stat", pid), request->origin);
		process.is_running = process.started <= origin_end_date(request->origin);
	}
	buffer_deinit(&text);
	return process.is_running ? process : (struct live_process){ 0 };
}
