#include "machine/machine.h"

#include <stdio.h>
#include <sys/mman.h>

#include "binary/jit/jitdump.h"
#include "machine/copied_code.h"
#include "machine/listed_ids.h"
#include "machine/tasks.h"

struct cgroup_entry {
	uint64_t id;
	uint32_t path; /* numbered along with the comms */
};

static uint32_t comm_number(struct machine *machine, struct span text)
{
	const char *name = names_intern_sized(&machine->comm_names, (const char *)text.data, text.size);

	return table_number(&machine->comms, &name);
}

static const char *comm_text(const struct machine *machine, uint32_t comm)
{
	assert(comm < machine->comms.count);
	return ((const char *const *)machine->comms.entries)[comm];
}

static void name_thread(struct machine *machine, uint32_t pid, uint32_t tid, uint32_t comm, uint64_t stamp)
{
	struct thread_entry *thread = table_insert(&machine->threads, &tid, NULL);

	if (thread->restarts != machine->restarts)
		thread->names = (struct history){ 0 };
	const struct thread_name *last = history_latest(&thread->names);
	/* What is older than the first record of a task is taken to be as that record says. */
	if (!last || last->comm != comm)
		history_set(&thread->names, last ? stamp : 0,
			    arena_copy(&machine->arena, &(struct thread_name){ comm }, sizeof *last),
			    &machine->arena);
	thread->restarts = machine->restarts;
	thread->pid = pid;
	thread->ended_at = 0;
}

void machine_init(struct machine *machine, const struct header *header, struct binary_finder *finder,
		  struct warnings *warnings)
{
	*machine = (struct machine){
		.header = header,
		.finder = finder,
		.warnings = warnings,
		.threads = TABLE_OF(struct thread_entry, tid),
		.processes = TABLE_OF(struct process_entry, pid),
		.cgroups = TABLE_OF(struct cgroup_entry, id),
		.comms = TABLE_OF_KEYS(const char *),
	};
	modules_init(&machine->modules);
	table_insert(&machine->comms, &(const char *){ NULL }, NULL); /* COMM_UNNAMED */
}

void machine_drop_mappings(struct machine *machine)
{
	machine->kernel = (struct address_space){ 0 };
	table_deinit(&machine->processes);
	arena_deinit(&machine->mapping_arena);
}

void machine_start(struct machine *machine, const struct header *header, const char *path)
{
	static const uint8_t idle_name[] = "swapper";

	machine_drop_mappings(machine);
	table_deinit(&machine->cgroups);
	namespaces_deinit(&machine->namespaces);
	modules_start(&machine->modules, header, path);
	machine->header = header;
	machine->restarts++;
	name_thread(machine, 0, 0, comm_number(machine, (struct span){ idle_name, sizeof idle_name }), 0);
}

void machine_deinit(struct machine *machine)
{
	namespaces_deinit(&machine->namespaces);
	machine_drop_mappings(machine);
	modules_deinit(&machine->modules);
	table_deinit(&machine->threads);
	table_deinit(&machine->cgroups);
	table_deinit(&machine->comms);
	names_deinit(&machine->comm_names);
	arena_deinit(&machine->arena);
}

static struct process *start_process(struct machine *machine, uint32_t pid, uint64_t stamp)
{
	struct process_entry *entry = table_insert(&machine->processes, &pid, NULL);
	struct process *process = arena_new(&machine->mapping_arena, struct process);

	history_set(&entry->programs, entry->programs.count ? stamp : 0, process, &machine->mapping_arena);
	return process;
}

static struct process *current_process(struct machine *machine, uint32_t pid)
{
	const struct process_entry *entry = table_find(&machine->processes, &pid);

	return entry ? history_latest(&entry->programs) : start_process(machine, pid, 0);
}

/* A JIT maps its dump file only to tell the recording where that is. */
static void map_jit_code(struct machine *machine, struct process *process, uint32_t dump_module)
{
	if (space_has_own_mappings(&process->jit_code))
		return;
	struct binary_request request = machine->modules.list.items[dump_module].request;
	struct jit_loads dump = jitdump_loads(machine->finder, &request);
	bool shares_clock = machine->header->is_timed &&
			    machine->header->events.items[0]->uses_monotonic_clock && !dump.in_cycles;

	vec_for_each (load, &dump) {
		uint32_t module = MODULE_UNKNOWN;

		/* Without a common clock there is no telling which of the functions at one address ran. */
		if (shares_clock || !load->generation)
			module = modules_add_jit(&machine->modules, dump_module, load->generation);
		else
			warnings_add(machine->warnings,
				     "%s: code at addresses that were used more than once stays unknown, "
				     "because the recording has another clock. Record with `-k mono`.",
				     request.path);
		struct mapping mapping = { load->addresses, load->addresses.start, module, .is_code = true };
		space_add(&process->jit_code, &mapping, shares_clock ? load->time : 0,
			  &machine->mapping_arena);
	}
}

static void note_size(struct machine *machine, const struct mapping *mapping)
{
	if (mapping->is_code && mapping->module != MODULE_UNKNOWN)
		machine->modules.list.items[mapping->module].mapped_size =
			mapping->addresses.end - mapping->addresses.start;
}

static void apply_mmap(struct machine *machine, struct record record, uint64_t stamp)
{
	enum cpu_mode mode = record.misc & MODE_MASK;
	struct mmap_record mmap;

	if (!mmap_record_parse(&mmap, machine->header, record) || mode == MODE_GUEST_KERNEL ||
	    mode == MODE_GUEST_USER)
		return;
	if (mode == MODE_KERNEL) {
		struct mapping mapping = modules_map_kernel(&machine->modules, &mmap);

		note_size(machine, &mapping);
		space_add(&machine->kernel, &mapping, stamp, &machine->mapping_arena);
		return;
	}
	struct process *process = current_process(machine, mmap.pid);
	bool is_timed = machine->header->is_timed;
	struct mapping_process who = { mmap.pid, .started_at = is_timed ? process->forked_at : 0,
				       .mapped_at = is_timed ? stamp : 0 };
	struct mapping mapping = modules_map_user(&machine->modules, &mmap, who);
	enum binary_kind kind = machine->modules.list.items[mapping.module].request.kind;
	note_size(machine, &mapping);
	if (kind == BINARY_JIT)
		map_jit_code(machine, process, mapping.module);
	else if (mapping.is_code && mapping.is_anonymous)
		map_anonymous_code(machine, process, &mapping, mmap.protection & PROT_WRITE, stamp);
	else if (mapping.is_code && kind == BINARY_FILE)
		map_file_code(machine, process, &mapping, stamp);
	else
		space_add(&process->mappings, &mapping, stamp, &machine->mapping_arena);
}

void machine_foresee(struct machine *machine, struct record record)
{
	struct mmap_record mmap;

	if (record.type == RECORD_MMAP2 && mmap_record_parse(&mmap, machine->header, record))
		listed_ids_foresee(&machine->modules, &mmap);
}

static void apply_comm(struct machine *machine, struct record record, uint64_t stamp)
{
	struct comm_record comm;

	if (!comm_record_parse(&comm, machine->header, record))
		return;
	name_thread(machine, comm.pid, comm.tid, comm_number(machine, comm.name), stamp);
	/* One that perf made up has no time, and describes a process that is already running. */
	if (!comm.is_exec || !stamp)
		return;
	const struct process *before = machine_process_at(machine, comm.pid, stamp, &(struct range){ 0 });
	/* The command that perf starts has no record of its fork. */
	start_process(machine, comm.pid, stamp)->forked_at =
		before && before->forked_at ? before->forked_at : stamp;
}

static void apply_fork(struct machine *machine, struct record record, uint64_t stamp)
{
	struct range stamps = { 0, UINT64_MAX };
	struct task_record task;

	if (!task_record_parse(&task, machine->header, record) || task.was_running || !stamp)
		return;
	name_thread(machine, task.pid, task.tid, machine_comm_at(machine, task.parent_tid, stamp, &stamps),
		    stamp);
	if (task.pid == task.parent_pid || task.pid != task.tid)
		return;
	const struct process *parent = current_process(machine, task.parent_pid);
	struct process *child = start_process(machine, task.pid, stamp);
	*child = (struct process){ space_fork(&parent->mappings, stamp, &machine->mapping_arena),
				   space_fork(&parent->jit_code, stamp, &machine->mapping_arena),
				   parent->program, stamp };
}

static void apply_exit(struct machine *machine, struct record record, uint64_t stamp)
{
	struct task_record task;
	struct thread_entry *thread = task_record_parse(&task, machine->header, record)
					      ? table_find(&machine->threads, &task.tid)
					      : NULL;

	if (!thread)
		return;
	thread->ended_at = stamp;
	if (task.pid == task.tid)
		modules_note_exit(&machine->modules, task.pid);
}

static void apply_ksymbol(struct machine *machine, struct record record, uint64_t stamp)
{
	struct ksymbol_record symbol;

	if (!ksymbol_record_parse(&symbol, machine->header, record) || symbol.is_removed)
		return;
	struct mapping mapping = modules_map_ksymbol(&machine->modules, &symbol);
	space_add(&machine->kernel, &mapping, stamp, &machine->mapping_arena);
}

static void apply_cgroup(struct machine *machine, struct record record, UNUSED uint64_t stamp)
{
	struct cgroup_record cgroup;

	if (cgroup_record_parse(&cgroup, machine->header, record))
		((struct cgroup_entry *)table_insert(&machine->cgroups, &cgroup.id, NULL))->path =
			comm_number(machine, cgroup.path);
}

uint32_t machine_cgroup(const struct machine *machine, uint64_t id)
{
	const struct cgroup_entry *entry = table_find(&machine->cgroups, &id);

	return entry ? entry->path : 0;
}

const char *machine_cgroup_path(const struct machine *machine, uint32_t cgroup)
{
	return cgroup ? comm_text(machine, cgroup) : "unknown";
}

static void apply_namespaces(struct machine *machine, struct record record, uint64_t stamp)
{
	namespaces_apply(&machine->namespaces, record_reader(record, machine->header->swap), stamp);
}

static void (*const appliers[])(struct machine *, struct record, uint64_t) = {
	[RECORD_MMAP] = apply_mmap,	[RECORD_MMAP2] = apply_mmap,
	[RECORD_COMM] = apply_comm,	[RECORD_FORK] = apply_fork,
	[RECORD_EXIT] = apply_exit,	[RECORD_KSYMBOL] = apply_ksymbol,
	[RECORD_CGROUP] = apply_cgroup, [RECORD_NAMESPACES] = apply_namespaces,
};

bool machine_follows(uint32_t type)
{
	return type < ARRAY_SIZE(appliers) && appliers[type];
}

void machine_apply(struct machine *machine, struct record record, uint64_t stamp)
{
	if (!machine_follows(record.type))
		return;
	appliers[record.type](machine, record, stamp);
	machine->latest = stamp;
	machine->change_count++;
}

uint32_t machine_comm_at(const struct machine *machine, uint32_t tid, uint64_t stamp, struct range *stamps)
{
	const struct thread_entry *thread = table_find(&machine->threads, &tid);
	bool is_known = thread && (thread->restarts == machine->restarts || stamp == UINT64_MAX);
	const struct thread_name *name = is_known ? history_at(&thread->names, stamp, stamps) : NULL;

	return name ? name->comm : COMM_UNNAMED;
}

const struct process *machine_process_at(const struct machine *machine, uint32_t pid, uint64_t stamp,
					 struct range *stamps)
{
	const struct process_entry *entry = table_find(&machine->processes, &pid);

	return entry ? history_at(&entry->programs, stamp, stamps) : NULL;
}

const char *machine_comm(const struct machine *machine, uint32_t comm, uint32_t tid,
			 char room[COMM_TEXT_SIZE])
{
	if (comm != COMM_UNNAMED)
		return comm_text(machine, comm);
	snprintf(room, COMM_TEXT_SIZE, ":%d", (int)tid);
	return room;
}
