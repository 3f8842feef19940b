/*
 * The records that say what ran and where it lay. Each parser returns false for a record that is too short.
 * Names are left in the record, and are not always NUL-terminated there.
 */
#pragma once

#include "perfdata/records/sample.h"

/* MMAP or MMAP2. */
struct mmap_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	struct build_id build_id;
	uint32_t protection, flags;
	bool is_code;
	struct span path;
};

struct comm_record {
	uint32_t pid, tid;
	bool is_exec;
	struct span name;
};

/* FORK or EXIT. */
struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
	bool was_running; /* perf made it up, for a task that was there before the recording */
};

/* Kernel code that belongs to no file: a BPF program or a trampoline. */
struct ksymbol_record {
	uint64_t start;
	uint32_t size;
	uint16_t kind, flags;
	bool is_removed;
	struct span name;
};

struct cgroup_record {
	uint64_t id;
	struct span path;
};

/* The user's frames, for the samples whose chains end with this cookie. */
struct deferred_record {
	uint64_t cookie;
	struct words chain;
};

/* Whether a sample's chain ends with a cookie in place of the user's frames. */
static inline bool chain_is_deferred(struct words chain)
{
	return chain.count >= 2 && words_at(chain, chain.count - 2) == CHAIN_USER_DEFERRED;
}

/* What any record but a sample ends with. Fields that were not recorded are all ones. */
struct record_trailer {
	uint32_t pid, tid, cpu;
};

bool mmap_record_parse(struct mmap_record *mmap, const struct header *header, struct record record);
bool comm_record_parse(struct comm_record *comm, const struct header *header, struct record record);
bool task_record_parse(struct task_record *task, const struct header *header, struct record record);
bool ksymbol_record_parse(struct ksymbol_record *symbol, const struct header *header, struct record record);
bool cgroup_record_parse(struct cgroup_record *cgroup, const struct header *header, struct record record);
bool deferred_record_parse(struct deferred_record *deferred, const struct header *header,
			   struct record record);
struct record_trailer record_trailer_parse(const struct header *header, struct record record);

/* The id of the counter that wrote a record other than a sample; 0 if it has none. */
uint64_t record_trailer_id(const struct header *header, struct record record);
