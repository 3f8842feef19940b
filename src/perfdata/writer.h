/*
 * Writes a perf.data file of the user's CPU time, in the host's byte order. It may have more events: waits,
 * and in a deep one bursts and any counters. Records go out as they come; the header, which holds their size,
 * is filled in last.
 */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/io/atomic_file.h"
#include "base/io/proc.h"
#include "base/vec.h"
#include "perfdata/format.h"
#include "perfdata/records/wait.h"

enum {
	DEEP_MAX_STACK = 1024,
	WRITTEN_COUNTERS = 2, /* at most */
	BURST_RECORD_ROOM = RECORD_MAX_SIZE - 96, /* for a burst's raw data and branches together */
};

/* What every sample holds besides its address, thread, time, processor and period. */
struct written_event {
	unsigned frequency;
	bool has_call_chains;
	uint64_t registers; /* a mask in perf's numbering */
	bool is_deep;
	bool has_unwound_chains; /* readers tell that by their limit, DEEP_MAX_STACK */
	bool has_waits;
};

static inline bool written_event_has_company(const struct written_event *event)
{
	return event->is_deep || event->has_waits;
}

static inline bool written_event_has_data_mappings(const struct written_event *event)
{
	return event->registers || written_event_has_company(event);
}

/* The thread, time and processor of a record. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t processor;
};

struct written_sample {
	uint64_t address, period;
	const uint64_t *chain; /* from the sampled address outwards */
	size_t depth;
	const uint64_t *registers; /* one for each bit of the event's mask; NULL if they are not known */
	bool is_32_bit;
};

typedef VEC(uint64_t) address_chain;

/* See records/wait.h. */
struct written_wait {
	uint64_t length;
	enum wait_kind kind;
	bool goes_on;
	uint64_t futex;
	uint32_t holder;
	address_chain chain, holder_chain; /* the first is not empty */
};

/* See records/burst.h. */
struct written_burst {
	uint64_t end;
	struct span raw;
	const struct perf_branch_entry *branches; /* the newest first */
	size_t branch_count;
};

struct written_counter {
	const char *name;
	uint64_t config; /* of a hardware event */
	unsigned frequency, precise_ip;
};

struct recording_writer {
	struct atomic_file file;
	struct written_event event;
	uint64_t sample_count;

	/* Private. */
	struct written_counter counters[WRITTEN_COUNTERS];
	unsigned counter_count;
	struct buffer pending, build_ids;
	VEC(struct file_section) withdrawn;
	uint64_t data_size, first_time, last_time;
	struct error *failure; /* the first; nothing is written after it */
};

MUST_USE struct error *writer_open(struct recording_writer *writer, const char *path,
				   struct written_event event);

void writer_fork(struct recording_writer *writer, struct sample_id child, uint32_t parent);
void writer_exit(struct recording_writer *writer, struct sample_id id);
void writer_name(struct recording_writer *writer, struct sample_id id, const char *name, bool is_exec);
void writer_mapping(struct recording_writer *writer, struct sample_id id, const struct proc_mapping *mapping,
		    struct build_id build);
void writer_sample(struct recording_writer *writer, struct sample_id id, const struct written_sample *sample);
void writer_wait(struct recording_writer *writer, struct sample_id id, const struct written_wait *wait);

/* The rest is for a deep recording. This returns where the record lies, by which it can be withdrawn. */
struct file_section writer_burst(struct recording_writer *writer, struct sample_id id,
				 const struct written_burst *burst);
void writer_withdraw(struct recording_writer *writer, struct file_section record);

/* Returns the number that its samples are written under. */
unsigned writer_add_counter(struct recording_writer *writer, struct written_counter counter);
void writer_counter_sample(struct recording_writer *writer, unsigned counter, struct sample_id id,
			   const struct written_sample *sample, uint16_t misc);
void writer_counter_lost(struct recording_writer *writer, unsigned counter, struct sample_id id,
			 uint64_t count);

/*
 * With several events, records stay in memory until this is called. None that come later may be older than
 * those before the last call but one.
 */
void writer_flush_if_due(struct recording_writer *writer);

/* Adds a binary to the header's list. */
void writer_build_id(struct recording_writer *writer, const char *path, const struct build_id *id);

/* Writes the rest, and frees all but `file`, which the caller closes. `command` ends with NULL. */
MUST_USE struct error *writer_finish(struct recording_writer *writer, const char *const *command);
