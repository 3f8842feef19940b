/* What an offset outside a type leads to: a neighbour, a flexible array, or a struct around it. */
#include "code/types/typing.h"
#include "debuginfo/types/containers.h"

enum { FARTHEST_NEIGHBOUR = 1 << 16, UNPROVEN_NEIGHBOURS = 6 };

bool is_small_header(const struct typing *typing, const struct type *type)
{
	const struct typed_function *subject = &typing->subject;

	return type->kind == TYPE_STRUCT && type->size <= subject->isa->pointer_size &&
	       type->language == LANGUAGE_C && !typing->is_kernel &&
	       type_reader_may_be_embedded(subject->reader, &subject->debug, type, FARTHEST_NEIGHBOUR);
}

/* Whether an offset outside a type can be in a neighbour of the same type. */
static bool may_wrap(const struct typing *typing, const struct type_fact *fact)
{
	if (fact->is_single && !facts_is_arrayed(typing, fact->type))
		return false;
	return !type_is_aggregate(fact->type) ||
	       (magnitude(fact->offset) < FARTHEST_NEIGHBOUR && !fit_has_open_end(fact->type) &&
		(fact->trust > TRUST_GUESS || facts_is_arrayed(typing, fact->type)));
}

static unsigned count_pointers_to(const struct type *holder, const struct type *target)
{
	unsigned count = 0;

	for (uint32_t i = 0; type_is_aggregate(holder) && i < holder->member_count; i++) {
		const struct type *member = holder->members[i].type->bare;

		count += member->kind == TYPE_POINTER && type_same(type_target(member)->bare, target);
	}
	return count;
}

/* A struct that has several pointers to a type, which is no link of a list, marks off a stack or a buffer. */
static bool is_loaded_from_bounds(const struct typing *typing, const struct type_fact *fact)
{
	if (fact->source != SOURCE_LOADED || typing->is_kernel)
		return false;
	const struct access_answer *load = &typing->answers[typing->values.insns[fact->insn].first_access];

	return load->class == CLASS_TYPED && load->fact.type &&
	       count_pointers_to(load->fact.type, fact->type) > 1 &&
	       !count_pointers_to(fact->type, fact->type);
}

bool may_be_in_container(struct typing *typing, const struct type_fact *fact, int64_t offset,
			 struct linear address)
{
	const struct type *type = fact->type;
	int64_t start = offset_sum(address.offset, -offset); /* of the object, from the root */

	if (!type_is_aggregate(type) || facts_is_arrayed(typing, type))
		return false;
	if (offset < 0 && !container_is_node(type) && is_loaded_from_bounds(typing, fact))
		return false;
	/* Code that names so far an element would step through them. This is likelier a handle. */
	if (offset > 0 && (uint64_t)offset / UNPROVEN_NEIGHBOURS >= type->size)
		return true;
	/* A link of a list or a tree is made to be embedded, if only by a cast. */
	if (count_pointers_to(type, type))
		return true;
	/* C++ compilers may only declare the class around it. The nodes of containers are such classes. */
	if (type->language == LANGUAGE_CXX &&
	    ((start > 0 && start % (int64_t)type->size && offset < 0) || container_is_node(type)))
		return true;
	return type_reader_may_be_embedded(typing->subject.reader, &typing->subject.debug, type, offset);
}

static bool ends_in_one_element(const struct type *type)
{
	for (unsigned i = 0; i < TYPE_MAX_DEPTH && type_is_aggregate(type) && type->member_count; i++)
		type = type->members[type->member_count - 1].type->bare;
	return type->count == 1;
}

/*
 * A kernel embeds small structs in the elements of its arrays, and declares flexible arrays as such: one that
 * takes room is no longer than it says.
 */
static bool is_beside_kernel_struct(const struct type *type, int64_t offset, uint64_t stride)
{
	int64_t end = (int64_t)type->size;

	if (!fit_flexible_end(type, &end))
		return stride >= type->size &&
		       (uint64_t)offset >= (stride == type->size ? 2 : 1) * type->size;
	return !stride && (uint64_t)offset >= type->size && ends_in_one_element(type);
}

static bool enter_array(struct typing *typing, const struct type *type, int64_t *offset, uint32_t stride)
{
	struct array_lookup *old =
		&typing->array_lookups[hash_mix(type->key + stride, *offset) % ARRAY_LOOKUPS];

	if (old->type != type || old->offset != *offset || old->stride != stride) {
		*old = (struct array_lookup){ type, *offset, *offset, .stride = stride };
		old->is_found = fit_array(type, &old->found, stride);
	}
	*offset = old->found;
	return old->is_found;
}

/* Brings a fact's offset inside its type, and takes its stride away. */
bool resolve_offset(struct typing *typing, struct type_fact *fact, bool *is_wrapped)
{
	const struct type *type = fact->type;
	uint64_t stride = fact->stride;
	bool steps = fact_steps_by_objects(fact);
	int64_t flexible = fact->offset;
	bool is_in_flexible = type_is_aggregate(type) && fit_flexible_end(type, &flexible);

	*is_wrapped = false;
	fact->stride = 0;
	if (!type->size || magnitude(fact->offset) > INT64_MAX / 16)
		return false;
	if (typing->is_kernel && type_is_aggregate(type) &&
	    is_beside_kernel_struct(type, fact->offset, stride))
		return false;
	if (stride && stride % type->size == 0 && !fit_has_open_end(type)) {
		/* Its size divides nearly any stride. */
		if ((stride != type->size || (uint64_t)fact->offset >= type->size) &&
		    is_small_header(typing, type))
			return false;
		*is_wrapped = !steps;
		if (fact->trust <= TRUST_GUESS && (uint64_t)fact->offset >= type->size &&
		    !may_wrap(typing, fact))
			return false;
		fact->offset = offset_in_element(fact->offset, type->size);
		return true;
	}
	if (stride && type_is_aggregate(type)) {
		if (enter_array(typing, type, &fact->offset, stride))
			return true;
		/* A Fortran descriptor holds the size of its elements, whose type may extend this one. */
		if (stride == 1 && type->language == LANGUAGE_FORTRAN)
			return (uint64_t)fact->offset < type->size;
		/* An index whose scale the code does not show, such as a stored byte offset. */
		if (stride > 1 || !facts_is_arrayed(typing, type))
			return false;
	} else if (is_in_flexible) {
		fact->offset = flexible;
		return true;
	} else if (!stride && (uint64_t)fact->offset < type->size) {
		return true;
	}
	*is_wrapped = true;
	if (!may_wrap(typing, fact))
		return false;
	fact->offset = offset_in_element(fact->offset, type->size);
	return true;
}
