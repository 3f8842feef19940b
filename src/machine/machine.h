/*
 * The recorded machine through time: which threads there were, what they were called, and what each process
 * had mapped. Records are applied in time order. Nothing is forgotten when a task exits, because its last
 * samples come after its EXIT record; a live view calls machine_forget() now and then.
 */
#pragma once

#include "machine/modules.h"
#include "machine/namespaces.h"

/* One program that a process ran, from a fork or an exec on. */
struct process {
	struct address_space mappings;
	struct address_space jit_code; /* from a jitdump file; it lies inside anonymous mappings */
	struct mapping program; /* the first of a file's code, which is that of the program itself */
	uint64_t forked_at; /* 0 if that was before the recording */
};

struct machine {
	const struct header *header;
	struct modules modules;
	struct address_space kernel;
	struct namespaces namespaces;
	uint64_t latest; /* the stamp of the last record */
	uint64_t change_count; /* of records */
	uint32_t restarts; /* how many recordings came before this one */
	struct binary_finder *finder; /* of the files that it ran */

	/* Private. */
	struct warnings *warnings;
	struct table threads, processes, cgroups;
	struct table comms; /* of interned names; a comm is an index */
	struct names comm_names;
	struct arena arena, mapping_arena;
};

/* The comm of a thread that no record names. */
enum { COMM_UNNAMED = 0 };

/* `finder` reads jitdump files. Call machine_start() next. */
void machine_init(struct machine *machine, const struct header *header, struct binary_finder *finder,
		  struct warnings *warnings);
void machine_deinit(struct machine *machine);

/*
 * Starts on the recording at `path`. Earlier tasks and mappings are forgotten; modules and comms keep their
 * numbers, so that the samples of both can be counted together.
 */
void machine_start(struct machine *machine, const struct header *header, const char *path);

/*
 * Drops all that only samples before `horizon` would need. Threads whose id is in `named`, a table of
 * uint32_t, keep their names. Locators must be made anew.
 */
void machine_forget(struct machine *machine, uint64_t horizon, const struct table *named);

/* Whether machine_apply() has any use for records of this type. */
bool machine_follows(uint32_t type);

/* Shows the machine a record that it will be given later. */
void machine_foresee(struct machine *machine, struct record record);
void machine_apply(struct machine *machine, struct record record, uint64_t stamp);

/*
 * With a stamp of UINT64_MAX, the last name in any recording. Each of these narrows `stamps` to those for
 * which its answer is the same.
 */
uint32_t machine_comm_at(const struct machine *machine, uint32_t tid, uint64_t stamp, struct range *stamps);
const struct process *machine_process_at(const struct machine *machine, uint32_t pid, uint64_t stamp,
					 struct range *stamps);

/* A number for the cgroup with this id, which its path has in every recording; 0 if no record names it. */
uint32_t machine_cgroup(const struct machine *machine, uint64_t id);
const char *machine_cgroup_path(const struct machine *machine, uint32_t cgroup);

enum { COMM_TEXT_SIZE = 16 };

/* A thread's name as perf shows it. `room` is used for one that has none. */
const char *machine_comm(const struct machine *machine, uint32_t comm, uint32_t tid,
			 char room[COMM_TEXT_SIZE]);

/* The last name that it had. */
static inline const char *machine_last_comm(const struct machine *machine, uint32_t tid,
					    char room[COMM_TEXT_SIZE])
{
	return machine_comm(machine,
			    machine_comm_at(machine, tid, UINT64_MAX, &(struct range){ 0, UINT64_MAX }), tid,
			    room);
}
