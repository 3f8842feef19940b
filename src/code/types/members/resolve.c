/* Chooses, among the facts about an access's address, the one that fits it best. */
#include "code/types/typing.h"

enum { MAX_USES_COMPARED = 24 };

struct fact_candidate {
	struct type_fact fact; /* with the offset inside the type */
	struct type_fact original;
	enum member_fit fit;
	bool is_wrapped, is_indexed;
	int score;
};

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
	/* With BTF alone, nothing names the struct that is kept in an array such as `priv[]`. */
	if (typing->is_kernel && !typing->subject.debug.unit &&
	    (!candidate->original.stride || candidate->original.stride > sizeof(uint64_t)) &&
	    room_hides_struct(fact->type, fact->offset, size))
		return UNKNOWN_NO_FIT;
	return candidate->fit == FIT_NONE ? UNKNOWN_NO_FIT : UNKNOWN_REASON_COUNT;
}

/*
 * A struct says more than a pointer to bytes or words that the same address also is. A block from a free list
 * is read as what it was, and not as what it is then stored as.
 */
static int score_of(const struct fact_candidate *candidate, bool is_read)
{
	static const int8_t by_fit[] = { [FIT_PART] = 0, [FIT_SPAN] = 5, [FIT_EXACT] = 25 };
	int trust = candidate->fact.trust;

	if (!type_is_aggregate(candidate->fact.type))
		return 20 + 4 * trust + by_fit[candidate->fit] - 2 * candidate->is_wrapped;
	return (candidate->is_wrapped ? 9 : 22) * trust + by_fit[candidate->fit] -
	       (is_read && candidate->fact.source == SOURCE_STORED);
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

/* Whether another struct is known to start where the candidate's earlier neighbour would. */
static bool follows_other_struct(const struct fact_candidate *candidate, const struct facts *facts)
{
	const struct type_fact *own = &candidate->fact;

	if (!candidate->is_wrapped || candidate->original.offset >= 0 || !type_is_aggregate(own->type))
		return false;
	array_for_each (fact, facts->list, facts->count)
		if (fact->type && type_is_aggregate(fact->type) && !fact->stride &&
		    fact->trust >= own->trust && fact->offset >= 0 && fact->offset <= own->offset &&
		    !type_same(fact->type, own->type) &&
		    !fit_holds(own->type, own->offset - fact->offset, fact->type) &&
		    !fit_holds(fact->type, fact->offset - own->offset, own->type))
			return true;
	return false;
}

/* Drops winners that may lie in a container instead, until one stands. */
static const struct fact_candidate *choose_safely(struct typing *typing, struct fact_candidate *list,
						  unsigned *count, struct linear address,
						  const struct facts *facts, struct access_answer *answer)
{
	while (*count) {
		const struct fact_candidate *best = choose(typing, list, *count, address);

		if (!best ||
		    (!is_in_known_container(typing, best, facts) && !follows_other_struct(best, facts) &&
		     !(best->is_wrapped &&
		       may_be_in_container(typing, &best->fact, best->original.offset, address))))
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

static bool is_in_room(const struct type_fact *fact)
{
	return room_at(fact->type, fact->offset).array;
}

static bool is_kept_in(const struct fact_candidate *kept, const struct fact_candidate *room)
{
	struct type_fact start = room->fact;

	if (!type_is_aggregate(kept->fact.type) || kept->fact.trust < TRUST_FIRM || kept->fit < FIT_SPAN ||
	    kept->is_wrapped || (!room->is_indexed && kept->fact.offset > start.offset))
		return false;
	start.offset -= room->is_indexed ? 0 : kept->fact.offset;
	return is_in_room(&room->fact) && is_in_room(&start) && !is_in_room(&kept->fact);
}

/* A struct that is known to be kept in such an array says more than the array does. Returns the new count. */
static unsigned drop_mere_room(struct fact_candidate *list, unsigned count)
{
	for (unsigned i = count; i-- && count > 1;) {
		bool is_room = false;

		for (unsigned j = 0; j < count && !is_room; j++)
			is_room = j != i && is_kept_in(&list[j], &list[i]);
		if (is_room)
			memmove(&list[i], &list[i + 1], (--count - i) * sizeof *list);
	}
	return count;
}

/* Structs that tie may all have the same one at that place, such as a header. */
static const struct fact_candidate *narrow_to_common_part(struct fact_candidate *list, unsigned count)
{
	struct fact_candidate *best = list;

	array_for_each (other, list, count)
		best = other->score > best->score ? other : best;
	struct fact_candidate part = *best;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && !part.is_indexed && !part.is_wrapped; depth++) {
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
			list[count].score =
				score_of(&list[count], typing_operand(typing, access)->flags & ACCESS_READ);
			count++;
		} else if (answer->reason == UNKNOWN_NO_TYPE) {
			answer->reason = reason;
			answer->fact = list[count].fact;
		}
	}
	count = drop_mere_room(list, count);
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

/* What the constant in an index such as `letter - 'a'` adds. It may lead far out of the array. */
static int64_t index_bias(const struct typing *typing, uint32_t access)
{
	const struct ssa_value *sum = &typing->values.list[typing->values.accesses[access].base];

	if (sum->kind != VALUE_SUM)
		return 0;
	struct linear base = form_of(typing, sum->a), index = form_of(typing, sum->b);

	if (index.root >= FIRST_OWN_VALUE && magnitude((int64_t)index.factor * sum->scale) > 1)
		return magnitude(index.offset) % magnitude(index.factor)
			       ? 0
			       : (int32_t)index.offset * (int64_t)sum->scale;
	return base.factor > 1 && base.offset % base.factor == 0 ? (int32_t)base.offset : 0;
}

const struct access_answer *resolve_access(struct typing *typing, uint32_t access)
{
	struct access_answer *answer = &typing->answers[access];
	struct linear address = values_address(&typing->values, access);
	bool is_settled = answer->class == CLASS_TYPED ? !answer->is_decided
						       : answer->reason == UNKNOWN_NO_TYPE ||
								 answer->reason == UNKNOWN_NO_VARIABLE;

	if (answer->found_at > typing->known[address.root].changed_at &&
	    (is_settled || answer->found_at > typing->arrayed_at))
		return answer;
	answer->found_at = ++typing->clock;
	answer->fact = (struct type_fact){ 0 };
	if (typing_operand(typing, access)->flags & ACCESS_STACK)
		answer->class = CLASS_STACK_OPERATION;
	else
		find_answer(typing, access, address, answer);
	bool is_astray = answer->reason == UNKNOWN_BAD_OFFSET || answer->reason == UNKNOWN_NO_VARIABLE;
	int64_t bias = answer->class == CLASS_UNKNOWN && is_astray ? index_bias(typing, access) : 0;

	if (bias) {
		struct access_answer second = *answer;

		address.offset = offset_sum(address.offset, -bias);
		find_answer(typing, access, address, &second);
		*answer = second.class == CLASS_TYPED && second.is_indexed ? second : *answer;
	}
	return answer;
}
