/*
 * Writes the MMAP2 records of traced processes, without tracing their system calls. /proc/PID/maps is read
 * again when a sample falls outside the known mappings, and now and then for the sake of callers and data.
 */
#pragma once

#include "base/names.h"
#include "perfdata/writer.h"

struct traced_mapping {
	struct proc_mapping mapping; /* equal paths are one pointer */
	struct build_id build;
};

/* The mappings for time that is no instruction's; see perfdata/unsampled.h. */
enum pseudo_mapping { MAPPING_UNSAMPLED, MAPPING_PAGE_FAULT };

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

/*
 * The mapping of the code at `address`, which is written if it is new; or NULL. It is good until the next
 * call. For one time in `id` the list is read once at most.
 */
const struct traced_mapping *mappings_code_at(struct mappings *mappings, struct sample_id id,
					      uint64_t address);

/* An address in such a mapping. */
uint64_t mappings_pseudo_address(struct mappings *mappings, struct sample_id id, enum pseudo_mapping which);

/* When a process ends or starts another program. */
void mappings_forget(struct mappings *mappings, uint32_t pid);
