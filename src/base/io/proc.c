#include "base/io/proc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

bool proc_next_mapping(char **rest, struct proc_mapping *mapping)
{
	for (const char *line; (line = strsep(rest, "\n"));) {
		char rights[5]; /* as in "r-xp" */
		int path_at = 0;

		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
			   &mapping->addresses.start, &mapping->addresses.end, rights, &mapping->offset,
			   &mapping->major, &mapping->minor, &mapping->inode, &path_at) == 7) {
			mapping->protection = (strchr(rights, 'r') ? PROT_READ : 0) |
					      (strchr(rights, 'w') ? PROT_WRITE : 0) |
					      (strchr(rights, 'x') ? PROT_EXEC : 0);
			mapping->flags = strchr(rights, 's') ? MAP_SHARED : MAP_PRIVATE;
			mapping->path = line + path_at;
			return true;
		}
	}
	return false;
}

/* The text is "PID (NAME) STATE ...", and the name may hold spaces and brackets. */
const char *proc_stat_field(const char *stat, enum proc_stat_field field)
{
	const char *at = strrchr(stat, ')');

	for (unsigned next = STAT_STATE; at && next <= field; next++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : "";
}

uint64_t proc_stat_time(const char *stat, enum proc_stat_field field)
{
	return strtoull(proc_stat_field(stat, field), NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
}
