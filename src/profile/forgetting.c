/* Arenas free nothing piecemeal, so what is still needed is copied to new ones. */
#include "profile/tasks.h"

static bool is_gone(const struct thread_entry *thread, uint64_t horizon)
{
	return thread->ended_at && thread->ended_at < horizon;
}

static struct thread_name *copy_names(const struct thread_name *name, uint64_t horizon, struct arena *arena)
{
	struct thread_name *newest = arena_copy(arena, name, sizeof *name), *oldest = newest;

	while (oldest->older && oldest->since > horizon) {
		struct thread_name *older = arena_copy(arena, oldest->older, sizeof *name);

		oldest->older = older;
		oldest = older;
	}
	oldest->older = NULL;
	return newest;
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
		copy->newest = copy_names(thread->newest, horizon, &arena);
	}
	table_deinit(&machine->threads);
	arena_deinit(&machine->arena);
	machine->threads = threads;
	machine->arena = arena;
}

static struct process *copy_programs(const struct process *process, uint64_t horizon, struct arena *arena)
{
	struct process *newest = NULL;

	for (struct process **link = &newest; process; link = &(*link)->older) {
		struct process copy = { process->since, space_copy_since(&process->mappings, horizon, arena),
					space_copy_since(&process->jit_code, horizon, arena), NULL };

		*link = arena_copy(arena, &copy, sizeof copy);
		process = process->since > horizon ? process->older : NULL;
	}
	return newest;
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
			copy->newest = copy_programs(entry->newest, horizon, &arena);
	}
	struct space kernel = space_copy_since(&machine->kernel, horizon, &arena);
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
