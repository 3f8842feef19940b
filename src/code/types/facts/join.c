/* What is known of a value where paths meet: the outermost type that every path agrees on. */
#include "code/types/typing.h"

/* An interpreter's loop has hundreds of paths, which bring only a few different things. */
enum { MAX_INPUTS = 8 };

struct join_facts {
	struct facts typed[MAX_INPUTS];
	uint32_t insn;
	unsigned count;
	uint64_t step; /* by which the value moves round a loop */
	bool has_untyped;
};

static bool same_facts(const struct facts *a, const struct facts *b)
{
	for (unsigned i = 0; i < a->count && a->count == b->count; i++)
		if (a->list[i].type != b->list[i].type || a->list[i].space != b->list[i].space ||
		    a->list[i].offset != b->list[i].offset || a->list[i].stride != b->list[i].stride)
			return false;
	return a->count == b->count;
}

/* A loop brings a value that is yet to be looked at; an unset variable brings what the caller left behind. */
static bool says_nothing(const struct typing *typing, struct linear form)
{
	const struct ssa_value *root = &typing->values.list[form.root];

	if (form.root < FIRST_OWN_VALUE)
		return form.root == VALUE_ZERO || form.root == VALUE_IMAGE;
	return !typing->known[form.root].derived_at ||
	       (root->kind == VALUE_ENTRY && root->a >= typing->values.register_count &&
		typing->values.slots[root->a - typing->values.register_count] < SLOT_BIAS);
}

static void gather_inputs(struct typing *typing, uint32_t root, struct join_facts *inputs)
{
	const struct ssa_value *join = &typing->values.list[root];
	struct facts facts;

	array_for_each (input, typing->values.inputs + join->a, join->b) {
		struct linear form = typing->values.list[input->value].form;
		bool is_new = true;

		if (input->is_null)
			continue;
		if (form.root == root && form.factor == 1) {
			inputs->step = common_divisor(inputs->step, magnitude(form.offset));
			continue;
		}
		facts_gather(typing, form, input->insn, &facts);
		for (unsigned i = 0; i < inputs->count && is_new; i++)
			is_new = !same_facts(&inputs->typed[i], &facts);
		if (!facts.count)
			inputs->has_untyped |= !says_nothing(typing, form);
		else if (is_new && inputs->count == MAX_INPUTS)
			inputs->has_untyped = true;
		else if (is_new)
			inputs->typed[inputs->count++] = facts;
	}
}

static uint32_t stride_between(const struct type_fact *a, const struct type_fact *b)
{
	return as_stride(common_divisor(common_divisor(a->stride, b->stride),
					magnitude((int64_t)((uint64_t)a->offset - b->offset))));
}

/* Widens `fact` to cover another path's too, if that points into the same type. */
static bool widen(struct typing *typing, struct type_fact *fact, struct type_fact other)
{
	bool is_wrapped;

	if (fact->space != SPACE_TYPE || other.space != SPACE_TYPE) {
		uint32_t stride = stride_between(fact, &other);

		/* Two fixed places are two variables, unless one of them is stepping already. */
		if (fact->space != other.space ||
		    (stride && !fact->stride && !other.stride && fact->space != SPACE_VTABLE))
			return false;
		fact->stride = stride;
	} else if (type_same(fact->type, other.type)) {
		/* Two list heads of one struct are no array. */
		if (typing->is_kernel && fact->offset != other.offset && !fact->stride && !other.stride &&
		    type_is_aggregate(fact->type))
			return false;
		fact->stride = stride_between(fact, &other);
		fact->type = fact->type->is_declaration ? other.type : fact->type;
	} else {
		bool steps = other.stride;

		if (!type_is_aggregate(other.type) ||
		    (steps && !resolve_offset(typing, &other, &is_wrapped)) ||
		    !fit_holds(other.type, (int64_t)((uint64_t)other.offset - fact->offset), fact->type))
			return false;
	}
	fact->trust = MIN(fact->trust, other.trust);
	return true;
}

static bool widen_by_any(struct typing *typing, struct type_fact *fact, const struct facts *others)
{
	struct type_fact best = { 0 };

	for (unsigned i = 0; i < others->count; i++) {
		struct type_fact tried = *fact;

		if (widen(typing, &tried, others->list[i]) &&
		    (!best.trust || (best.stride && (!tried.stride || tried.stride > best.stride))))
			best = tried;
	}
	if (best.trust)
		*fact = best;
	return best.trust;
}

/* Tries the fact's type, then those inside it. */
static void add_common(struct typing *typing, const struct join_facts *inputs, struct type_fact fact,
		       struct facts *facts)
{
	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++) {
		struct type_fact common = fact;
		/* Of a pointer into a struct and an unknown one, only the member's type is likely. */
		bool agrees =
			!inputs->has_untyped || (fact.type && (!fact.offset || fact.stride || inputs->step));
		bool is_wrapped;

		for (unsigned i = 1; i < inputs->count && agrees; i++)
			agrees = widen_by_any(typing, &common, &inputs->typed[i]);
		common.stride = as_stride(common_divisor(common.stride, inputs->step));
		common.trust = MIN(common.trust, inputs->has_untyped ? TRUST_GUESS : TRUST_FIRM);
		common.is_carried = true;
		common.is_single &= !common.stride;
		if (agrees)
			facts_add(facts, &common);
		if (!fact.type ||
		    (agrees && (!common.stride || !fact.type->size || common.stride % fact.type->size == 0)))
			return;
		bool steps = fact.stride;
		if (!resolve_offset(typing, &fact, &is_wrapped) ||
		    (is_wrapped && !facts_is_arrayed(typing, fact.type)) ||
		    !(fact.type = fit_step_in(fact.type, &fact.offset)))
			return;
		fact.stride = steps ? as_stride(fact.type->size) : 0;
	}
}

/* Replaces places by their variables. Returns whether there were any. */
static bool name_places(struct typing *typing, struct join_facts *inputs)
{
	bool has_places = false;
	unsigned kept = 0;

	for (unsigned i = 0; i < inputs->count; i++) {
		struct type_fact *first = inputs->typed[i].list;

		has_places |= first->space != SPACE_TYPE;
		if (first->space == SPACE_TYPE || spaces_find_variable(typing, first, inputs->insn) ||
		    inputs->typed[i].count > 1)
			inputs->typed[kept++] = inputs->typed[i];
		else
			inputs->has_untyped = true;
	}
	inputs->count = kept;
	return has_places;
}

void join_derive(struct typing *typing, uint32_t root, struct facts *facts)
{
	struct join_facts inputs;

	inputs.insn = typing->values.list[root].insn;
	inputs.count = inputs.step = inputs.has_untyped = 0;
	gather_inputs(typing, root, &inputs);
	for (unsigned attempt = 0; attempt < 2 && !facts->count && (!attempt || name_places(typing, &inputs));
	     attempt++)
		for (unsigned i = 0; inputs.count && i < inputs.typed[0].count; i++)
			add_common(typing, &inputs, inputs.typed[0].list[i], facts);
}
