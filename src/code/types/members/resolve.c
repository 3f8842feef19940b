/* Chooses, among the facts about an access's address, the one that fits it best. */
#include "code/types/typing.h"
#include "debuginfo/types/containers.h"

enum { MAX_USES_COMPARED = 24, FARTHEST_NEIGHBOUR = 1 << 16 };

struct fact_candidate {
	struct type_fact fact; /* with the offset inside the type */
	struct type_fact original;
	enum member_fit fit;
	bool is_wrapped, is_indexed;
	int score;
};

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

/* It may as well be in a larger struct around this one. Finding out is slow, so only a winner is checked. */
static bool may_be_in_container(struct typing *typing, const struct fact_candidate *candidate,
				struct linear address)
{
	const struct type *type = candidate->fact.type;
	int64_t start =
		offset_sum(address.offset, -candidate->original.offset); /* of the object, from the root */

	if (!candidate->is_wrapped || !type_is_aggregate(type) || facts_is_arrayed(typing, type))
		return false;
	if (candidate->original.offset < 0 && !container_is_node(type) &&
	    is_loaded_from_bounds(typing, &candidate->fact))
		return false;
	/* C++ compilers may only declare the class around it. The nodes of containers are such classes. */
	if (type->language == LANGUAGE_CXX &&
	    ((start > 0 && start % (int64_t)type->size && candidate->original.offset < 0) ||
	     container_is_node(type)))
		return true;
	return type_reader_may_be_embedded(typing->subject.reader, &typing->subject.debug, type,
					   candidate->original.offset);
}

static bool type_ends_in_one_element(const struct type *type)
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
		return stride >= type->size && (uint64_t)offset >= type->size;
	return !stride && (uint64_t)offset >= type->size && type_ends_in_one_element(type);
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
		*is_wrapped = !steps;
		if (fact->trust <= TRUST_GUESS && (uint64_t)fact->offset >= type->size &&
		    !may_wrap(typing, fact))
			return false;
		fact->offset = offset_in_element(fact->offset, type->size);
		return true;
	}
	if (stride && type_is_aggregate(type)) {
		if (fit_array(type, &fact->offset, stride))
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

/* Whether resolve_offset() will move the offset to the first element of an array inside the type. */
static bool is_in_inner_array(const struct type_fact *fact)
{
	uint64_t size = fact->type->size;

	if (fact->stride && size && fact->stride % size)
		return true;
	return (fact->stride || fact->offset >= (int64_t)size) && fit_has_open_end(fact->type);
}

/* Fills in a candidate from its `original`. Returns why it fails, or UNKNOWN_REASON_COUNT. */
static enum unknown_reason try_fact(struct typing *typing, struct fact_candidate *candidate, uint32_t access)
{
	const struct memory_access *operand = typing_operand(typing, access);
	struct type_fact *fact = &candidate->fact;

	*fact = candidate->original;
	if (fact->space != SPACE_TYPE &&
	    !spaces_find_variable(typing, fact, typing->values.accesses[access].insn))
		return UNKNOWN_NO_VARIABLE;
	fact->type = type_reader_definition(typing->subject.reader, fact->type);
	if (fact->type->is_declaration)
		return UNKNOWN_INCOMPLETE;
	candidate->is_indexed = is_in_inner_array(fact);
	if (!resolve_offset(typing, fact, &candidate->is_wrapped))
		return fact->type->kind == TYPE_FUNCTION ? UNKNOWN_NO_TYPE : UNKNOWN_BAD_OFFSET;

	unsigned size = operand->flags & ACCESS_PREFETCH ? 0 : operand->size;
	candidate->fit = fit_of(fact->type, (struct probe){ .offset = fact->offset,
							    .size = size,
							    .is_float = operand->flags & ACCESS_FLOAT });
	if (candidate->is_wrapped && candidate->fit == FIT_PART && type_is_aggregate(fact->type) &&
	    !facts_is_arrayed(typing, fact->type))
		return UNKNOWN_BAD_OFFSET;
	return candidate->fit == FIT_NONE ? UNKNOWN_NO_FIT : UNKNOWN_REASON_COUNT;
}

/* A struct says more than a pointer to bytes or words that the same address also is. */
static int score_of(const struct fact_candidate *candidate)
{
	static const int8_t by_fit[] = { [FIT_PART] = 0, [FIT_SPAN] = 5, [FIT_EXACT] = 25 };
	int trust = candidate->fact.trust;

	if (!type_is_aggregate(candidate->fact.type))
		return 20 + 4 * trust + by_fit[candidate->fit] - 2 * candidate->is_wrapped;
	return (candidate->is_wrapped ? 9 : 22) * trust + by_fit[candidate->fit];
}

/*
 * Whether one type lies inside the other, at the place that its fact gives. An access outside the inner one
 * is then to another member of the outer, not to a neighbour in an array.
 */
static bool lies_within(const struct fact_candidate *inner, const struct fact_candidate *outer)
{
	return fit_holds(outer->fact.type, outer->fact.offset - inner->fact.offset, inner->fact.type) ||
	       (inner->original.space == SPACE_TYPE && inner->original.offset != inner->fact.offset &&
		fit_holds(outer->fact.type, offset_sum(outer->fact.offset, -inner->original.offset),
			  inner->fact.type));
}

/* How many of the other accesses through the same root do not fit a candidate's type. */
static unsigned count_misfits(struct typing *typing, const struct fact_candidate *candidate,
			      struct linear address)
{
	unsigned misfits = 0, seen = 0;

	for (uint32_t use = typing->known[address.root].first_use; use && seen++ < MAX_USES_COMPARED;
	     use = typing->answers[use - 1].next_use) {
		struct fact_candidate other = { .original = candidate->original };
		struct linear there = values_address(&typing->values, use - 1);

		other.original.offset =
			offset_sum(other.original.offset, (int64_t)((uint64_t)there.offset - address.offset));
		misfits += try_fact(typing, &other, use - 1) != UNKNOWN_REASON_COUNT || other.is_wrapped ||
			   other.fit != FIT_EXACT;
	}
	return misfits;
}

/* NULL if two that disagree are equally good. */
static const struct fact_candidate *choose(struct typing *typing, const struct fact_candidate *list,
					   unsigned count, struct linear address)
{
	const struct fact_candidate *best = list;
	bool is_tied = false;

	for (const struct fact_candidate *other = list + 1; other < list + count; other++) {
		int lead = other->score - best->score;

		if (!lead && (lies_within(other, best) || lies_within(best, other) ||
			      !type_is_aggregate(best->fact.type)))
			continue;
		if (!lead && best->fact.trust == TRUST_HERE)
			lead = other->fact.depth - best->fact.depth;
		if (!lead)
			lead = (int)count_misfits(typing, best, address) -
			       (int)count_misfits(typing, other, address);
		is_tied = lead == 0 || (is_tied && lead < 0);
		best = lead > 0 ? other : best;
	}
	if (is_tied)
		return NULL;
	array_for_each (other, list, count)
		if (other->fact.type->size >= best->fact.type->size &&
		    other->fact.trust >= MIN(best->fact.trust, TRUST_FIRM) &&
		    (other->is_wrapped <= best->is_wrapped || facts_is_arrayed(typing, other->fact.type)) &&
		    !type_same(other->fact.type, best->fact.type) && lies_within(best, other))
			best = other;
	return best;
}

/*
 * A value that is a different struct on different paths says nothing of a path where it is not named. Nor
 * does the arm of a union that happens to fit, where the value is known to be another.
 */
static bool is_contested(const struct fact_candidate *best, const struct facts *facts)
{
	if (best->fact.trust > TRUST_GUESS)
		return false;
	array_for_each (fact, facts->list, facts->count)
		if (fact->type && type_is_aggregate(fact->type) && fact->offset == best->original.offset &&
		    !type_same(fact->type, best->fact.type) &&
		    (best->fact.trust == TRUST_REMOTE ||
		     (fact->trust >= TRUST_FIRM && !fit_holds(best->fact.type, 0, fact->type))))
			return true;
	return false;
}

/* Whether the value also points into a larger struct, which the candidate is or may be a part of. */
static bool is_in_known_container(struct typing *typing, const struct fact_candidate *candidate,
				  const struct facts *facts)
{
	const struct type_fact *inner = &candidate->original;

	if (!candidate->is_wrapped || inner->space != SPACE_TYPE || inner->stride ||
	    facts_is_arrayed(typing, inner->type))
		return false;
	array_for_each (fact, facts->list, facts->count) {
		if (!fact->type || !type_is_aggregate(fact->type) || type_same(fact->type, inner->type))
			continue;
		const struct type *outer = type_reader_definition(typing->subject.reader, fact->type);
		int64_t start = offset_sum(fact->offset, -inner->offset);

		if (start >= 0 && (outer->is_declaration || (outer->size > candidate->fact.type->size &&
							     fit_holds(outer, start, candidate->fact.type))))
			return true;
	}
	return false;
}

/* Drops winners that may lie in a container instead, until one stands. */
static const struct fact_candidate *choose_safely(struct typing *typing, struct fact_candidate *list,
						  unsigned *count, struct linear address,
						  const struct facts *facts, struct access_answer *answer)
{
	while (*count) {
		const struct fact_candidate *best = choose(typing, list, *count, address);

		if (!best || (!is_in_known_container(typing, best, facts) &&
			      !may_be_in_container(typing, best, address)))
			return best;
		answer->reason = UNKNOWN_BAD_OFFSET;
		answer->fact = best->fact;
		list[best - list] = list[--*count];
	}
	return NULL;
}

/* The surest of the structs that lie within the winner, and of those the largest. */
static void find_inner(const struct fact_candidate *list, unsigned count, const struct fact_candidate *best,
		       struct access_answer *answer)
{
	const struct type_fact *found = NULL;

	array_for_each (other, list, count) {
		const struct type_fact *fact = &other->fact;

		if (fact->trust < TRUST_FIRM || other->is_wrapped || !type_is_aggregate(fact->type) ||
		    type_same(fact->type, best->fact.type) || !lies_within(other, best))
			continue;
		if (!found || fact->trust > found->trust ||
		    (fact->trust == found->trust && fact->type->size > found->type->size))
			found = fact;
	}
	answer->inner = found ? found->type : NULL;
	answer->inner_offset = found ? found->offset : 0;
}

/* Structs that tie may all have the same one at that place, such as a header. */
static const struct fact_candidate *narrow_to_common_part(struct fact_candidate *list, unsigned count)
{
	struct fact_candidate *best = list;

	array_for_each (other, list, count)
		best = other->score > best->score ? other : best;
	struct fact_candidate part = *best;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && !part.is_indexed; depth++) {
		bool is_common = true;

		part.fact.type = fit_step_in(part.fact.type, &part.fact.offset);
		if (!part.fact.type || !type_is_aggregate(part.fact.type))
			break;
		array_for_each (other, list, count)
			is_common &= other->score < best->score ||
				     fit_holds(other->fact.type, other->fact.offset - part.fact.offset,
					       part.fact.type);
		if (is_common) {
			*best = part;
			return best;
		}
	}
	return NULL;
}

static void find_answer(struct typing *typing, uint32_t access, struct linear address,
			struct access_answer *answer)
{
	struct fact_candidate list[MAX_FACTS];
	struct facts facts;
	unsigned count = 0;

	facts_gather(typing, address, typing->values.accesses[access].insn, &facts);
	answer->reason = UNKNOWN_NO_TYPE;
	for (unsigned i = 0; i < facts.count; i++) {
		list[count].original = facts.list[i];
		enum unknown_reason reason = try_fact(typing, &list[count], access);

		if (reason == UNKNOWN_REASON_COUNT) {
			list[count].score = score_of(&list[count]);
			count++;
		} else if (answer->reason == UNKNOWN_NO_TYPE) {
			answer->reason = reason;
			answer->fact = list[count].fact;
		}
	}
	const struct fact_candidate *best = choose_safely(typing, list, &count, address, &facts, answer);
	if (!best && count)
		best = narrow_to_common_part(list, count);
	if (count && (!best || is_contested(best, &facts))) {
		answer->class = CLASS_UNKNOWN;
		answer->reason = UNKNOWN_AMBIGUOUS;
		answer->fact = (struct type_fact){ 0 };
	} else if (best) {
		struct type_fact in_header = best->original;

		answer->class = CLASS_TYPED;
		answer->is_in_header = headers_explain(typing, access, address, &in_header);
		answer->fact = answer->is_in_header ? in_header : best->fact;
		answer->is_indexed = best->is_indexed;
		answer->is_wrapped = best->is_wrapped && !answer->is_in_header;
		answer->is_decided = count > 1;
		find_inner(list, count, best, answer);
	} else {
		answer->class = spaces_class_of(typing, facts.count ? facts.list : NULL, access);
	}
}

/* What the constant in an index such as `letter - 'a'` adds to an address. It may lead far out of the array.
 */
static int64_t index_bias(const struct typing *typing, uint32_t access)
{
	const struct ssa_value *sum = &typing->values.list[typing->values.accesses[access].base];

	if (sum->kind != VALUE_SUM)
		return 0;
	struct linear base = form_of(typing, sum->a), index = form_of(typing, sum->b);

	if (index.root >= FIRST_OWN_VALUE && magnitude((int64_t)index.factor * sum->scale) > 1)
		return index.offset % index.factor ? 0 : (int32_t)index.offset * (int64_t)sum->scale;
	return base.factor > 1 && base.offset % base.factor == 0 ? (int32_t)base.offset : 0;
}

const struct access_answer *resolve_access(struct typing *typing, uint32_t access)
{
	struct access_answer *answer = &typing->answers[access];
	struct linear address = values_address(&typing->values, access);
	bool is_settled = answer->class == CLASS_TYPED && !answer->is_decided;

	if (answer->found_at > typing->known[address.root].changed_at &&
	    (is_settled || answer->found_at > typing->arrayed_at))
		return answer;
	answer->found_at = ++typing->clock;
	answer->fact = (struct type_fact){ 0 };
	if (typing_operand(typing, access)->flags & ACCESS_STACK)
		answer->class = CLASS_STACK_OPERATION;
	else
		find_answer(typing, access, address, answer);
	int64_t bias = answer->class == CLASS_UNKNOWN ? index_bias(typing, access) : 0;

	if (bias) {
		struct access_answer second = *answer;

		address.offset = offset_sum(address.offset, -bias);
		find_answer(typing, access, address, &second);
		*answer = second.class == CLASS_TYPED && second.is_indexed ? second : *answer;
	}
	return answer;
}
