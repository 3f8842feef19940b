/* The files in /proc that describe a running process. */
#pragma once

#include "base/util.h"

/* One line of /proc/PID/maps. */
struct proc_mapping {
	struct range addresses;
	uint64_t offset, inode;
	uint32_t major, minor;
	uint32_t protection, flags; /* as for mmap() */
	const char *path; /* "" for anonymous memory */
};

/* Cuts the next line off `*rest`, which is the text of such a file. False after the last. */
bool proc_next_mapping(char **rest, struct proc_mapping *mapping);

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum proc_stat_field {
	STAT_STATE = 3,
	STAT_MINOR_FAULTS = 10,
	STAT_MAJOR_FAULTS = 12,
	STAT_SYSTEM_TIME = 15,
	STAT_START_TIME = 22,
	STAT_PROCESSOR = 39,
};

/* Where a field starts in the text of that file; "" if there is no such field. */
const char *proc_stat_field(const char *stat, enum proc_stat_field field);

/* A field that counts clock ticks, in nanoseconds. */
uint64_t proc_stat_time(const char *stat, enum proc_stat_field field);
