#include "binary/search/live_process.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io/file.h"
#include "base/text.h"

/* The start time is the 20th field of /proc/PID/stat after the name. */
enum { START_TIME_FIELD = 20 };

struct live_mapping {
	struct range addresses;
	uint64_t inode;
	const char *path;
};

/* Empty if it cannot be read. */
static char *read_file_of(uint32_t pid, const char *name, struct buffer *text)
{
	char *path = xasprintf("/proc/%u/%s", pid, name);

	text->size = 0;
	error_destroy(file_read(path, text));
	free(path);
	buffer_string(text);
	return text->data;
}

/* A line is "START-END MODE OFFSET DEVICE INODE PATH". False after the last. */
static bool next_mapping(char **rest, struct live_mapping *mapping)
{
	const char *line = strsep(rest, "\n");
	int path_at = 0;

	if (!line ||
	    sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %*s %*s %" SCNu64 " %n", &mapping->addresses.start,
		   &mapping->addresses.end, &mapping->inode, &path_at) != 3)
		return false;
	mapping->path = line + path_at;
	return true;
}

char *live_mapped_file(uint32_t pid, const struct binary_request *request)
{
	struct buffer text = { 0 };
	struct live_mapping mapping;
	char *link = NULL;

	for (char *rest = read_file_of(pid, "maps", &text); !link && next_mapping(&rest, &mapping);) {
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
	const char *field = strrchr(stat, ')');

	for (int i = 0; field && i < START_TIME_FIELD; i++)
		field = strchr(field + 1, ' ');
	return field ? origin->booted + strtoll(field, NULL, 10) * (DATE_SECOND / sysconf(_SC_CLK_TCK)) -
			       DATE_SECOND
		     : 0;
}

struct live_process live_process_of(const struct binary_request *request)
{
	struct live_process process = { 0 };
	uint32_t pid = request->process.pid;
	struct buffer text = { 0 };
	struct live_mapping mapping;

	if (!request->origin || !request->origin->has_this_hostname)
		return process;
	for (char *rest = read_file_of(pid, "maps", &text); next_mapping(&rest, &mapping);)
		process.is_running |= range_contains(mapping.addresses, request->start);
	if (process.is_running) {
		process.own_pid = own_pid_in(read_file_of(pid, "status", &text), pid);
		process.started = start_in(read_file_of(pid, "stat", &text), request->origin);
		process.is_running = process.started <= origin_end_date(request->origin);
	}
	buffer_deinit(&text);
	return process.is_running ? process : (struct live_process){ 0 };
}
