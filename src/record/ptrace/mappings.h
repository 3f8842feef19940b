/*
 * Writes the MMAP2 records of traced processes, without tracing their system calls. /proc/PID/maps is read
 * again when a sample falls outside the known mappings, and now and then for the sake of callers and data.
 */
#pragma once

#include "base/names.h"
#include "perfdata/writer.h"

struct mappings {
	struct recording_writer *writer;
	bool includes_data;

	/* Private. */
	struct table processes, files;
	struct names paths;
	struct buffer scratch;
};

void mappings_init(struct mappings *mappings, struct recording_writer *writer, bool includes_data);
void mappings_deinit(struct mappings *mappings);

/* Writes any new mappings. Call it before a sample at `address` is written. */
void mappings_update(struct mappings *mappings, struct sample_id id, uint64_t address);

/* An address for time that no sample could place. It lies in a mapping of UNSAMPLED_PATH. */
uint64_t mappings_unsampled(struct mappings *mappings, struct sample_id id);

/* When a process ends or starts another program. */
void mappings_forget(struct mappings *mappings, uint32_t pid);
