#include "machine/task_list.h"

#include <sys/mman.h>

#include "base/names.h"
#include "base/text.h"

struct task_by_tid {
	int32_t tid;
	struct listed_task *task; /* the last that had it */
};

static struct listed_task *add_task(struct task_list *list, int32_t pid, int32_t tid,
				    struct address_space *space)
{
	struct listed_task *task = arena_new(&list->arena, struct listed_task);

	*task = (struct listed_task){ pid, tid, -1, .number = list->tasks.count,
				      .space = space ?: arena_new(&list->arena, struct address_space) };
	vec_push(&list->tasks, task);
	return ((struct task_by_tid *)table_insert(&list->by_tid, &tid, NULL))->task = task;
}

static struct listed_task *find_task(const struct task_list *list, int32_t tid)
{
	const struct task_by_tid *found = table_find(&list->by_tid, &tid);

	return found ? found->task : NULL;
}

static struct listed_task *process_of(struct task_list *list, int32_t pid)
{
	return find_task(list, pid) ?: add_task(list, pid, pid, NULL);
}

static struct listed_task *task_of(struct task_list *list, uint32_t pid, uint32_t tid)
{
	struct address_space *space = process_of(list, (int32_t)pid)->space;

	return find_task(list, (int32_t)tid) ?: add_task(list, (int32_t)pid, (int32_t)tid, space);
}

void task_list_init(struct task_list *list)
{
	*list = (struct task_list){ .by_tid = TABLE_OF(struct task_by_tid, tid) };
	process_of(list, 0)->comm = "swapper";
}

void task_list_deinit(struct task_list *list)
{
	vec_deinit(&list->tasks);
	vec_deinit(&list->mappings);
	table_deinit(&list->by_tid);
	arena_deinit(&list->arena);
}

static const char *copy_text(struct task_list *list, struct span text)
{
	return arena_strndup(&list->arena, (const char *)text.data, text.size);
}

static void apply_fork(struct task_list *list, const struct task_record *fork)
{
	struct listed_task *parent = task_of(list, fork->parent_pid, fork->parent_tid);
	struct listed_task *child = find_task(list, (int32_t)fork->tid);
	bool is_process = fork->pid == fork->tid;

	/* perf lists the running tasks in any order, and while the kernel tells of new ones too. */
	if (!child || child->has_exited)
		child = add_task(list, (int32_t)fork->pid, (int32_t)fork->tid,
				 is_process ? NULL : process_of(list, (int32_t)fork->pid)->space);
	if (is_process && !fork->was_running) {
		struct address_space copy = space_fork(parent->space, list->stamp, &list->arena);

		child->space = arena_copy(&list->arena, &copy, sizeof copy);
	}
	child->parent = parent;
	child->parent_tid = parent->tid;
	child->comm = child->comm ?: parent->comm;
}

static void apply_mmap(struct task_list *list, struct listed_mapping listed)
{
	struct mmap_record *mmap = &listed.record;
	struct mapping mapping = { { mmap->start, mmap->start + MIN(mmap->size, UINT64_MAX - mmap->start) },
				   mmap->offset,
				   .module = list->mappings.count };

	/* The older record says only whether it is code. */
	if (!listed.has_inode)
		mmap->protection = mmap->is_code ? PROT_EXEC : 0;
	mmap->path.data = (const uint8_t *)copy_text(list, mmap->path);
	if (text_equal((const char *)mmap->path.data, "[vdso]")) {
		listed.has_inode = false;
		mapping.offset = 0;
	}
	space_add(task_of(list, mmap->pid, mmap->tid)->space, &mapping, list->stamp, &list->arena);
	vec_push(&list->mappings, listed);
}

void task_list_apply(struct task_list *list, const struct header *header, struct record record)
{
	enum cpu_mode mode = record.misc & MODE_MASK;
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record fork;

	list->stamp++;
	if (record.type == RECORD_COMM && comm_record_parse(&comm, header, record))
		task_of(list, comm.pid, comm.tid)->comm = copy_text(list, comm.name);
	else if (record.type == RECORD_FORK && task_record_parse(&fork, header, record))
		apply_fork(list, &fork);
	else if (record.type == RECORD_EXIT && task_record_parse(&fork, header, record) &&
		 find_task(list, (int32_t)fork.tid))
		find_task(list, (int32_t)fork.tid)->has_exited = true;
	else if ((record.type == RECORD_MMAP || record.type == RECORD_MMAP2) && mode != MODE_KERNEL &&
		 mode != MODE_GUEST_KERNEL && mmap_record_parse(&mmap, header, record))
		apply_mmap(list, (struct listed_mapping){ mmap, record.type == RECORD_MMAP2 });
}

struct id_by_path {
	const char *path; /* interned */
	struct build_id id;
};

static void add_listed_ids(struct task_list *list, const struct header *header)
{
	struct table ids = TABLE_OF(struct id_by_path, path);
	struct names paths = { 0 };

	vec_for_each (listed, &header->build_ids) {
		const char *path = names_intern(&paths, listed->path);

		((struct id_by_path *)table_insert(&ids, &path, NULL))->id = listed->id;
	}
	vec_for_each (mapping, &list->mappings) {
		const char *path = names_intern(&paths, (const char *)mapping->record.path.data);
		const struct id_by_path *found = table_find(&ids, &path);

		if (found && !mapping->has_inode && !mapping->record.build_id.size)
			mapping->record.build_id = found->id;
	}
	table_deinit(&ids);
	names_deinit(&paths);
}

static int compare_backwards(const void *left, const void *right)
{
	const struct listed_task *a = *(struct listed_task *const *)left,
				 *b = *(struct listed_task *const *)right;

	return COMPARE(b->tid, a->tid) ?: COMPARE(b->number, a->number);
}

/* Damaged records can make a task its own ancestor. It then loses its parent. */
static void break_cycles(struct task_list *list)
{
	size_t *reached_from = xcalloc(list->tasks.count, sizeof *reached_from);

	for (size_t i = 1; i <= list->tasks.count; i++) {
		struct listed_task *task = list->tasks.items[i - 1];

		for (; task && !reached_from[task->number]; task = task->parent)
			reached_from[task->number] = i;
		if (task && reached_from[task->number] == i)
			task->parent = NULL;
	}
	free(reached_from);
}

void task_list_order(struct task_list *list, const struct header *header)
{
	struct listed_task *idle = list->tasks.items[0];

	add_listed_ids(list, header);
	idle->parent = NULL;
	break_cycles(list);
	vec_sort(&list->tasks, compare_backwards);
	vec_for_each (entry, &list->tasks) {
		struct listed_task *task = *entry;

		if (task == idle)
			continue;
		task->parent = task->parent ?: idle;
		task->next_sibling = task->parent->first_child;
		task->parent->first_child = task;
	}
	list->tasks.count = 0;
	for (struct listed_task *task = idle; task;) {
		task->depth = task->parent ? task->parent->depth + 1 : 0;
		vec_push(&list->tasks, task);
		if (task->first_child) {
			task = task->first_child;
			continue;
		}
		while (task && !task->next_sibling)
			task = task->parent;
		task = task ? task->next_sibling : NULL;
	}
}

bool task_next_mapping(const struct task_list *list, const struct listed_task *task, uint64_t *address,
		       struct listed_mapping *mapping)
{
	while (*address < UINT64_MAX) {
		struct space_answer found = space_find(task->space, *address, list->stamp);
		struct range addresses = { *address, found.addresses.end };

		*address = addresses.end;
		if (!found.mapping)
			continue;
		*mapping = list->mappings.items[found.mapping->module];
		mapping->record.start = addresses.start;
		mapping->record.size = addresses.end - addresses.start;
		mapping->record.offset = mapping_part(found.mapping, addresses).offset;
		return true;
	}
	return false;
}
