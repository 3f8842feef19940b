/*
 * Every task of a recording with its parent, and all that each process had mapped at its end: what --tasks
 * and --mmaps show. The machine keeps less of a mapping than that, so this follows the records itself.
 */
#pragma once

#include "machine/address_space.h"
#include "perfdata/records/records.h"

struct listed_task {
	int32_t pid, tid, parent_tid; /* the last is -1 if no record tells */
	const char *comm; /* its last; NULL if it had none */
	unsigned depth; /* in the tree; known after task_list_order() */

	/* Private. */
	struct address_space *space;
	struct listed_task *parent, *first_child, *next_sibling;
	size_t number;
	bool has_exited;
};

/* Its path ends with a NUL. */
struct listed_mapping {
	struct mmap_record record;
	bool has_inode;
};

struct task_list {
	VEC(struct listed_task *) tasks;

	/* Private. */
	VEC(struct listed_mapping) mappings;
	struct table by_tid;
	uint64_t stamp;
	struct arena arena;
};

void task_list_init(struct task_list *list);
void task_list_deinit(struct task_list *list);

/* Takes the records in time order, and ignores those of other kinds. */
void task_list_apply(struct task_list *list, const struct header *header, struct record record);

/* At the end: puts each task before its children, and those in the order of their ids. */
void task_list_order(struct task_list *list, const struct header *header);

/* What is left of the first mapping from `*address` on, which moves past it. False if there is none. */
bool task_next_mapping(const struct task_list *list, const struct listed_task *task, uint64_t *address,
		       struct listed_mapping *mapping);
