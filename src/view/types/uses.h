/* The instructions that touch one member of a type, or anything inside it. */
#pragma once

#include "view/cell.h"
#include "view/types/access_list.h"
#include "view/types/type_view.h"

/* A row may be known from its samples, from the list of all accesses, or from both. */
struct use_row {
	struct use_key {
		uint32_t image, member;
		uint64_t address;
	} key;
	struct listed_access listed;
	const char *function;
	struct tally tally;
};

struct member_uses {
	const struct data_type *type;
	const struct outline *outline;
	uint32_t member; /* its row in that */

	/* Set by member_uses_gather(). */
	const struct hot_type *hot;
	VEC(struct use_row) rows; /* the hottest first */
	size_t sampled_count;
};

/* Makes the rows anew, from the type's samples and the list of all accesses. Either may be NULL. */
void member_uses_gather(struct member_uses *uses, const struct hot_type *hot, const struct access_list *list);
struct cell_table member_uses_table(const struct member_uses *uses);
