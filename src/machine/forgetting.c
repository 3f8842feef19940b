/* Arenas free nothing piecemeal, so what is still needed is copied to new ones. */
#include "machine/tasks.h"

static bool is_gone(const struct thread_entry *thread, uint64_t horizon)
{
	return thread->ended_at && thread->ended_at < horizon;
}

static struct history copy_names(const struct history *names, uint64_t horizon, struct arena *arena)
{
	struct history copy = { 0 };

	assert(names->count && !names->versions[0].since); /* the first holds from the start */
	for (uint32_t i = history_count_at(names, horizon) - 1; i < names->count; i++)
		history_set(&copy, copy.count ? names->versions[i].since : 0,
			    arena_copy(arena, names->versions[i].value, sizeof(struct thread_name)), arena);
	return copy;
}

static void forget_threads(struct machine *machine, uint64_t horizon, const struct table *named)
{
	struct table threads = TABLE_OF(struct thread_entry, tid);
	struct arena arena = { 0 };

	table_for_each (const struct thread_entry, thread, &machine->threads) {
		/* It is the entry of its first thread that tells that a process has ended. */
		if (is_gone(thread, horizon) && !table_find(named, &thread->tid) &&
		    !table_find(&machine->processes, &thread->tid))
			continue;
		struct thread_entry *copy = table_insert(&threads, &thread->tid, NULL);
		*copy = *thread;
		copy->names = copy_names(&thread->names, horizon, &arena);
	}
	table_deinit(&machine->threads);
	arena_deinit(&machine->arena);
	machine->threads = threads;
	machine->arena = arena;
}

static struct history copy_programs(const struct history *programs, uint64_t horizon, struct arena *arena)
{
	struct history copy = { 0 };

	for (uint32_t i = history_count_at(programs, horizon) - 1; i < programs->count; i++) {
		struct process *process = arena_copy(arena, programs->versions[i].value, sizeof *process);

		process->mappings = space_copy_since(&process->mappings, horizon, arena);
		process->jit_code = space_copy_since(&process->jit_code, horizon, arena);
		history_set(&copy, copy.count ? programs->versions[i].since : 0, process, arena);
	}
	return copy;
}

/* A process lasts as long as any of its threads, and one of which no thread is known may still run. */
static void forget_processes(struct machine *machine, uint64_t horizon)
{
	struct table processes = TABLE_OF(struct process_entry, pid);
	struct arena arena = { 0 };

	table_for_each (const struct thread_entry, thread, &machine->threads)
		if (!is_gone(thread, horizon) && table_find(&machine->processes, &thread->pid))
			table_insert(&processes, &thread->pid, NULL);
	table_for_each (const struct process_entry, entry, &machine->processes) {
		struct process_entry *copy = table_find(&machine->threads, &entry->pid)
						     ? table_find(&processes, &entry->pid)
						     : table_insert(&processes, &entry->pid, NULL);

		if (copy)
			copy->programs = copy_programs(&entry->programs, horizon, &arena);
	}
	struct address_space kernel = space_copy_since(&machine->kernel, horizon, &arena);
	machine_drop_mappings(machine);
	machine->kernel = kernel;
	machine->processes = processes;
	machine->mapping_arena = arena;
}

void machine_forget(struct machine *machine, uint64_t horizon, const struct table *named)
{
	forget_processes(machine, horizon);
	forget_threads(machine, horizon, named);
}
