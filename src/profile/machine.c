#include "profile/machine.h"

#include <stdio.h>

#include "binary/jitdump.h"
#include "profile/tasks.h"

struct comm_number {
	uint64_t name; /* the address of its interned copy */
	uint32_t comm;
};

static uint32_t comm_number(struct machine *machine, struct span text)
{
	const char *name = names_intern_sized(&machine->comm_names, (const char *)text.data, text.size);
	uint64_t key = (uintptr_t)name;
	struct comm_number *number = table_insert(&machine->comm_numbers, &key, NULL);

	if (!number->comm) {
		number->comm = machine->comms.count;
		vec_push(&machine->comms, name);
	}
	return number->comm;
}

static void name_thread(struct machine *machine, uint32_t pid, uint32_t tid, uint32_t comm, uint64_t stamp)
{
	struct thread_entry *thread = table_insert(&machine->threads, &tid, NULL);
	struct thread_name name = { stamp, comm,
				    thread->restarts == machine->restarts ? thread->newest : NULL };

	if (!name.older || name.older->comm != comm)
		thread->newest = arena_copy(&machine->arena, &name, sizeof name);
	thread->restarts = machine->restarts;
	thread->pid = pid;
	thread->ended_at = 0;
}

static void name_idle_thread(struct machine *machine)
{
	static const char name[] = "swapper";

	name_thread(machine, 0, 0, comm_number(machine, (struct span){ (const uint8_t *)name, strlen(name) }),
		    0);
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
		.comm_numbers = TABLE_OF(struct comm_number, name),
	};
	modules_init(&machine->modules);
	vec_push(&machine->comms, NULL);
	name_idle_thread(machine);
}

void machine_drop_mappings(struct machine *machine)
{
	machine->kernel = (struct space){ 0 };
	table_deinit(&machine->processes);
	arena_deinit(&machine->mapping_arena);
}

void machine_restart(struct machine *machine, const struct header *header)
{
	machine_drop_mappings(machine);
	modules_restart(&machine->modules, header);
	machine->header = header;
	machine->restarts++;
	name_idle_thread(machine);
}

void machine_deinit(struct machine *machine)
{
	machine_drop_mappings(machine);
	modules_deinit(&machine->modules);
	table_deinit(&machine->threads);
	table_deinit(&machine->comm_numbers);
	vec_deinit(&machine->comms);
	names_deinit(&machine->comm_names);
	arena_deinit(&machine->arena);
}

static struct process *start_process(struct machine *machine, uint32_t pid, uint64_t stamp)
{
	struct process_entry *entry = table_insert(&machine->processes, &pid, NULL);
	struct process process = { .since = stamp, .older = entry->newest };

	return entry->newest = arena_copy(&machine->mapping_arena, &process, sizeof process);
}

static struct process *current_process(struct machine *machine, uint32_t pid)
{
	const struct process_entry *entry = table_find(&machine->processes, &pid);

	return entry ? entry->newest : start_process(machine, pid, 0);
}

/* A JIT maps its dump file only to tell the recording where that is. */
static void map_jit_code(struct machine *machine, struct process *process, uint32_t pid, const char *path)
{
	if (process->jit_code.root)
		return;
	struct jit_loads dump = jitdump_loads(machine->finder, path);
	bool shares_clock = machine->header->is_timed &&
			    machine->header->events.items[0]->uses_monotonic_clock && !dump.in_cycles;

	for (size_t i = 0; i < dump.count; i++) {
		const struct jit_load *load = &dump.items[i];
		uint32_t module = modules_add_jit(&machine->modules, pid, path, load->generation);

		/* Without a common clock there is no telling which of the functions at one address ran. */
		if (!shares_clock && load->generation) {
			module = MODULE_UNKNOWN;
			warnings_add(machine->warnings,
				     "%s: code at addresses that were used more than once stays unknown, "
				     "because the recording has another clock. Record with `-k mono`.",
				     path);
		}
		struct mapping mapping = { load->addresses, load->addresses.start, module, .is_code = true };
		space_add(&process->jit_code, &mapping, shares_clock ? load->time : 0,
			  &machine->mapping_arena);
	}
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

		space_add(&machine->kernel, &mapping, stamp, &machine->mapping_arena);
		return;
	}
	struct process *process = current_process(machine, mmap.pid);
	struct mapping mapping = modules_map_user(&machine->modules, &mmap);
	const char *path = machine->modules.list.items[mapping.module].request.path;
	if (jitdump_is_named(path))
		map_jit_code(machine, process, mmap.pid, path);
	else
		space_add(&process->mappings, &mapping, stamp, &machine->mapping_arena);
}

static void apply_comm(struct machine *machine, struct record record, uint64_t stamp)
{
	struct comm_record comm;

	if (!comm_record_parse(&comm, machine->header, record))
		return;
	name_thread(machine, comm.pid, comm.tid, comm_number(machine, comm.name), stamp);
	/* One that perf made up has no time, and describes a process that is already running. */
	if (comm.is_exec && stamp)
		start_process(machine, comm.pid, stamp);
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
	child->mappings = (struct space){ .parent = &parent->mappings, .forked_at = stamp };
	child->jit_code = (struct space){ .parent = parent->jit_code.root ? &parent->jit_code : NULL,
					  .forked_at = stamp };
}

static void apply_exit(struct machine *machine, struct record record, uint64_t stamp)
{
	struct task_record task;
	struct thread_entry *thread = task_record_parse(&task, machine->header, record)
					      ? table_find(&machine->threads, &task.tid)
					      : NULL;

	if (thread)
		thread->ended_at = stamp;
}

static void apply_ksymbol(struct machine *machine, struct record record, uint64_t stamp)
{
	struct ksymbol_record symbol;

	if (!ksymbol_record_parse(&symbol, machine->header, record) || symbol.is_removed)
		return;
	struct mapping mapping = modules_map_ksymbol(&machine->modules, &symbol);
	space_add(&machine->kernel, &mapping, stamp, &machine->mapping_arena);
}

static void (*const appliers[])(struct machine *, struct record, uint64_t) = {
	[RECORD_MMAP] = apply_mmap, [RECORD_MMAP2] = apply_mmap, [RECORD_COMM] = apply_comm,
	[RECORD_FORK] = apply_fork, [RECORD_EXIT] = apply_exit,	 [RECORD_KSYMBOL] = apply_ksymbol,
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

/* What is older than the first record of a task is taken to be as that record says. */
uint32_t machine_comm_at(const struct machine *machine, uint32_t tid, uint64_t stamp, struct range *stamps)
{
	const struct thread_entry *thread = table_find(&machine->threads, &tid);
	bool is_known = thread && (thread->restarts == machine->restarts || stamp == UINT64_MAX);
	const struct thread_name *name = is_known ? thread->newest : NULL;

	for (; name && name->older && name->since > stamp; name = name->older)
		stamps->end = MIN(stamps->end, name->since);
	if (name && name->older)
		stamps->start = MAX(stamps->start, name->since);
	return name ? name->comm : COMM_UNNAMED;
}

const struct process *machine_process_at(const struct machine *machine, uint32_t pid, uint64_t stamp,
					 struct range *stamps)
{
	const struct process_entry *entry = table_find(&machine->processes, &pid);
	const struct process *process = entry ? entry->newest : NULL;

	for (; process && process->older && process->since > stamp; process = process->older)
		stamps->end = MIN(stamps->end, process->since);
	if (process && process->older)
		stamps->start = MAX(stamps->start, process->since);
	return process;
}

const char *machine_comm(const struct machine *machine, uint32_t comm, uint32_t tid,
			 char room[COMM_TEXT_SIZE])
{
	if (comm != COMM_UNNAMED)
		return machine->comms.items[comm];
	snprintf(room, COMM_TEXT_SIZE, ":%d", (int)tid);
	return room;
}
