/*
 * Every instruction that touches a type, sampled or not, in the functions that have samples. The functions of
 * one profile after another can be added; each is read once.
 */
#pragma once

#include "view/listing/lister.h"

struct listed_access {
	struct resolved_address resolved;
	struct data_access access;
	const char *function, *instruction;
	const char *file; /* NULL if unknown */
	uint32_t line;
	struct span source;
};

struct access_list {
	VEC(struct listed_access) items;
	struct arena arena;
};

/*
 * Lists the lister's sampled functions that are not in `seen`, a table of struct function_key, and adds them
 * to that. The lister finds types. It stops early once `*is_called_off` is set.
 */
void access_list_extend(struct access_list *list, struct lister *lister, struct table *seen,
			const atomic_bool *is_called_off);

/* Leaves `from` empty. */
void access_list_adopt(struct access_list *list, struct access_list *from);
void access_list_deinit(struct access_list *list);
