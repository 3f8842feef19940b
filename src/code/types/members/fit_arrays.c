/* Finds the array inside a type that an index, or an offset past the end, leads into. */
#include "code/types/members/fit.h"
#include "code/types/members/walks.h"

/* How far before an array's start, or past its end, compilers put the constant part of an index. */
enum { BIAS_ELEMENTS = 2, BIAS_BYTES = 4 };

struct array_search {
	uint64_t stride;
	int64_t slack;
	bool is_strict; /* an element or a row must be of just that size */
	unsigned budget;
	bool has_met_array;
};

static bool suits(const struct type *array, const struct array_search *search)
{
	for (; array->kind == TYPE_ARRAY; array = array->target->bare)
		if (array->target->size == search->stride)
			return true;
	return !search->is_strict &&
	       (search->stride % array->size == 0 || (array->size % search->stride == 0 && !search->slack));
}

static bool find_array(const struct type *type, int64_t *offset, struct array_search *search)
{
	if (!type_is_aggregate(type) || !search->budget)
		return false;
	search->budget--;
	/* The last member may go on past the end. */
	uint64_t start = MAX(*offset - search->slack, 0);
	if (type_members(type) && type->member_count)
		start = MIN(start, type->members[type->member_count - 1].offset);
	for_each_member_from (member, type, start) {
		const struct type *element = type_element(member->type);
		int64_t inner = *offset - (int64_t)member->offset;
		bool is_array = element != member->type->bare;
		bool is_open = is_array ? is_flexible(type, member)
					: member == &type->members[type->member_count - 1];

		if (inner < -search->slack)
			break;
		if (!element->size || (!is_open && inner >= (int64_t)member->type->size + search->slack))
			continue;
		search->has_met_array |= is_array;
		if (is_array)
			inner = offset_in_element(inner, element->size);
		if ((is_array && suits(member->type->bare, search)) || find_array(element, &inner, search)) {
			*offset = (int64_t)member->offset + inner;
			return true;
		}
	}
	return false;
}

bool fit_array(const struct type *type, int64_t *offset, uint64_t stride)
{
	int64_t slack = (int64_t)MAX(BIAS_ELEMENTS * stride, BIAS_BYTES);
	/* A stride of 1 may be any that the code does not show. */
	struct array_search searches[] = {
		{ stride, 0, stride > 1, .budget = WALK_BUDGET },
		{ stride, slack, true, .budget = WALK_BUDGET },
		{ stride, 0, false, .budget = WALK_BUDGET },
		{ stride, slack, false, .budget = WALK_BUDGET },
	};

	/* The last two go the ways of the first two, and only ask less of the arrays that they meet. */
	for (size_t i = 0; i < ARRAY_SIZE(searches); i++)
		if ((i < 2 || searches[i - 2].has_met_array) && find_array(type, offset, &searches[i]))
			return true;
	return false;
}

bool fit_flexible_end(const struct type *type, int64_t *offset)
{
	int64_t start = 0;

	for (unsigned depth = 0;
	     depth < TYPE_MAX_DEPTH && type->kind == TYPE_STRUCT && type_members(type) && type->member_count;
	     depth++) {
		const struct member *last = &type->members[type->member_count - 1];
		uint64_t element = type_element(last->type)->size;

		start += (int64_t)last->offset;
		if (is_flexible(type, last) && element && *offset >= start) {
			*offset = start + offset_in_element(*offset - start, element);
			return true;
		}
		type = last->type->bare;
	}
	return false;
}

bool fit_has_open_end(const struct type *type)
{
	return fit_flexible_end(type, &(int64_t){ (int64_t)type->size });
}

static const struct member *only_arm_at(const struct type *type, uint64_t offset)
{
	const struct member *found = NULL;

	for (uint32_t i = 0; type_members(type) && i < type->member_count; i++) {
		if (offset >= member_size(&type->members[i]))
			continue;
		if (found)
			return NULL;
		found = &type->members[i];
	}
	return found;
}

static bool can_hold_structs(const struct type *array)
{
	const struct type *element = type_element(array);

	if (element->kind == TYPE_POINTER)
		return type_target(element)->bare->kind == TYPE_VOID;
	return element->kind == TYPE_INTEGER &&
	       (element->size == 1 || (!array->size && element->size == sizeof(uint64_t)));
}

struct struct_room room_at(const struct type *type, uint64_t offset)
{
	uint64_t inner = offset;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && type_is_aggregate(type); depth++) {
		const struct member *member =
			type->kind == TYPE_STRUCT ? type_member_at(type, inner) : only_arm_at(type, inner);

		if (!member || !(type = type_element(member->type))->size)
			break;
		inner -= member->offset;
		if (member->type->bare->kind == TYPE_ARRAY && can_hold_structs(member->type->bare))
			return (struct struct_room){ member->type->bare, offset - inner };
		inner %= type->size;
	}
	return (struct struct_room){ .array = NULL };
}

bool room_hides_struct(const struct type *type, uint64_t offset, unsigned size)
{
	enum { LARGEST_PLAIN_ARRAY = 40 }; /* addresses, hashes and short names are copied by words */
	struct struct_room room = size > 1 ? room_at(type, offset) : (struct struct_room){ .array = NULL };

	return room.array && (!room.array->size || (type_element(room.array)->size == 1 &&
						    room.array->size > LARGEST_PLAIN_ARRAY));
}
