/* What the walks through the members of a type share. */
#pragma once

#include "debuginfo/types/type.h"

/* Bounds every walk, since damaged debug data can nest unions without end. */
enum { WALK_BUDGET = 512 };

/* Declares `member` as each member, from the first that may hold the byte at `offset`. */
#define for_each_member_from(member, type, offset) \
	for (const struct member *member = type_members_from(type, offset); \
	     (member) && (member) < (type)->members + (type)->member_count; (member)++)

/* C's older ways to write a flexible array are [0] and [1]. */
static inline bool is_flexible(const struct type *outer, const struct member *member)
{
	const struct type *type = member->type->bare;

	return type->kind == TYPE_ARRAY && type->count <= 1 &&
	       (outer->kind == TYPE_UNION || member == &outer->members[outer->member_count - 1]);
}
