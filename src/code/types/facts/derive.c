/* Carries facts forwards from how values are made and back from how they are used, until none changes. */
#include "code/types/typing.h"

#include "base/text.h"

/* Each round follows chains of any length in both directions, so real code needs three or four. */
enum { MAX_ROUNDS = 10, MAX_RECOGNITIONS = 3, MAX_GUESSES = 24, MAX_USES_SEEN = 64 };

/* Adds the facts of one term of a sum, taking the other term as an index. */
static void add_indexed(struct typing *typing, const struct facts *pointer, struct linear index,
			struct facts *facts)
{
	const struct ssa_value *root = &typing->values.list[index.root];
	uint64_t stride = magnitude(index.factor) * root->stride;

	for (unsigned i = 0; i < pointer->count; i++) {
		struct type_fact fact = pointer->list[i];

		if (fact.is_single && stride && !type_is_aggregate(fact.type))
			continue;
		fact.offset = (int64_t)(fact.offset + (uint64_t)root->remainder * index.factor);
		fact.stride = common_divisor(fact.stride, as_stride(stride));
		fact.trust = MIN(fact.trust, TRUST_FIRM);
		fact.is_carried = true;
		facts_add(facts, &fact);
	}
}

static bool is_in(const struct facts *facts, enum fact_space space)
{
	return facts->count && facts->list[0].space == space;
}

static void derive_sum(struct typing *typing, const struct ssa_value *sum, struct facts *facts)
{
	struct linear terms[2];
	struct facts known[2];

	terms_of(typing, sum, terms);
	for (unsigned i = 0; i < 2; i++)
		facts_gather(typing, terms[i], sum->insn, &known[i]);
	/* The difference of two pointers is a number. */
	if (terms[1].factor == -1 && (typing->known[terms[1].root].derived_count ||
				      typing->known[terms[1].root].given || terms[1].root < FIRST_OWN_VALUE))
		return;
	for (unsigned i = 0; i < 2; i++) {
		/* A processor's or a thread's base moves a pointer to that one's copy of the same thing. */
		if ((is_in(&known[i], SPACE_PER_CPU) || terms[i].root == VALUE_THREAD) && known[!i].count) {
			add_indexed(typing, &known[!i], (struct linear){ VALUE_ZERO, 1, 0 }, facts);
			return;
		}
	}
	for (unsigned i = 0; i < 2; i++)
		if (!is_in(&known[i], SPACE_PER_CPU) || magnitude(terms[!i].factor) > 1)
			add_indexed(typing, &known[i], terms[!i], facts);
}

/* Low bits of a pointer are often flags. */
static void derive_masked(struct typing *typing, const struct ssa_value *value, struct facts *facts)
{
	struct linear form = form_of(typing, value->a);

	if (value->constant >= 0 || value->constant < -8 || form.offset || form.root < FIRST_OWN_VALUE)
		return;
	facts_gather(typing, form, value->insn, facts);
	for (unsigned i = 0; i < facts->count; i++)
		facts->list[i].trust = MIN(facts->list[i].trust, TRUST_GUESS);
}

static bool holds_per_cpu_base(const struct typing *typing, const struct type_fact *fact)
{
	const struct symbol *object =
		fact->space == SPACE_IMAGE ? binary_object_at(typing->subject.binary, fact->offset) : NULL;
	const char *name = object ? object->raw_name : fact->source == SOURCE_GLOBAL ? fact->name : NULL;

	return name && (text_equal(name, "__per_cpu_offset") || text_equal(name, "this_cpu_off"));
}

static void add_pointer_to(const struct type *target, struct type_fact like, struct facts *facts)
{
	like.type = type_element(target);
	facts_add(facts, &like);
}

/* A variable that lives in a void * member, or in a union, tells what the member holds just now. */
static void add_resident_variables(struct typing *typing, uint32_t access, struct type_fact like,
				   struct facts *facts)
{
	struct facts address;

	facts_gather(typing, values_address(&typing->values, access), typing->values.accesses[access].insn,
		     &address);
	array_for_each (fact, address.list, address.count) {
		like.trust = MIN(fact->trust, TRUST_FIRM);
		if (fact->type && fact->type->kind == TYPE_POINTER && !fact->offset &&
		    fact->trust == TRUST_HERE && type_target(fact->type)->bare->kind != TYPE_VOID)
			add_pointer_to(fact->type->target, like, facts);
	}
}

/* The struct that was used through the same word when it was last loaded, on every path to here; or NULL. */
static const struct type *arm_used_before(struct typing *typing, uint32_t access)
{
	const struct values *values = &typing->values;
	const uint32_t *block_of = typing->subject.graph->block_of;
	struct linear address = values_address(values, access);
	uint32_t insn = values->accesses[access].insn, seen = 0;
	const struct type *found = NULL;

	for (uint32_t use = typing->known[address.root].first_use; use && seen++ < MAX_USES_SEEN;
	     use = typing->answers[use - 1].next_use) {
		const struct access_values *other = &values->accesses[use - 1];
		uint32_t here = block_of[insn], there = block_of[other->insn];

		if (values_address(values, use - 1).offset != address.offset ||
		    (here == there ? other->insn >= insn
				   : !block_dominates(&typing->subject.order, there, here)))
			continue;
		if (!other->loaded)
			return NULL;
		uint32_t first_use = typing->known[form_of(typing, other->loaded).root].first_use;
		const struct access_answer *first = first_use ? resolve_access(typing, first_use - 1) : NULL;
		const struct type *own = first && first->class == CLASS_TYPED ? first->fact.type : NULL;

		if (own && found && !type_same(own, found))
			return NULL;
		found = own ? own : found;
	}
	return found;
}

static void derive_loaded(struct typing *typing, const struct ssa_value *load, struct facts *facts)
{
	const struct access_answer *answer = resolve_access(typing, load->a);
	struct type_fact fact = { .trust = MIN(answer->fact.trust, TRUST_FIRM),
				  .source = SOURCE_LOADED,
				  .insn = load->insn };
	struct pointers_found found = { 0 };

	if (answer->class == CLASS_GOT || answer->class == CLASS_LITERAL) {
		if (!answer->fact.stride &&
		    spaces_read_pointer(typing, answer->fact.offset + load->constant, &fact))
			facts_add(facts, &fact);
		return;
	}
	if (typing->is_kernel && holds_per_cpu_base(typing, &answer->fact))
		facts_add(facts, &(struct type_fact){ .space = SPACE_PER_CPU, .trust = TRUST_FIRM });
	if (answer->class != CLASS_TYPED)
		return;
	uint64_t offset = answer->fact.offset + load->constant;
	struct variant_search variants = variant_search_at(typing, load->a, load->constant);
	fit_pointers(answer->fact.type, load->constant ? offset % answer->fact.type->size : offset,
		     &variants.finder, &found);
	if (found.is_vtable) {
		fact.space = SPACE_VTABLE;
		facts_add(facts, &fact);
		return;
	}
	if (found.count > 1 || found.has_others)
		fact.trust = MIN(fact.trust, TRUST_GUESS);
	const struct type *arm = found.count > 1 && !load->constant ? arm_used_before(typing, load->a) : NULL;

	for (unsigned i = 0; arm && i < found.count; i++) {
		if (type_same(found.targets[i]->bare, arm)) {
			found.targets[0] = found.targets[i];
			found.count = 1;
		}
	}
	for (unsigned i = 0; i < found.count && !found.is_made_for_casts; i++)
		add_pointer_to(found.targets[i], fact, facts);
	if (answer->is_decided && !load->constant)
		add_resident_variables(typing, load->a, fact, facts);
}

/* The argument of __tls_get_addr() is a pair of GOT words, the second of which is the variable's offset. */
static void derive_thread_address(struct typing *typing, const struct call_values *call, struct facts *facts)
{
	struct linear pair =
		form_of(typing, typing->values.passed[call->first_passed + call->passed_count - 1].value);
	struct type_fact fact = { .space = SPACE_THREAD_BLOCK, .trust = TRUST_FIRM };

	if (pair.root != VALUE_IMAGE)
		return;
	const struct isa *isa = typing->subject.isa;
	uint64_t word = pair.offset + (uint64_t)isa->pointer_size;
	struct binary_slot slot;

	if (!binary_slot_at(typing->subject.binary, word, &slot))
		fact.offset = offset_sum((int64_t)pointer_in_binary(&typing->subject, word),
					 isa->thread_offset_bias);
	else if (spaces_read_pointer(typing, word, &fact) && !fact.type)
		fact.space = SPACE_THREAD_BLOCK;
	facts_add(facts, &fact);
}

static void derive_result(struct typing *typing, const struct ssa_value *result, struct facts *facts)
{
	const struct call_values *call = &typing->values.calls[result->a];
	const struct prototype *prototype = typing->callees[result->a];
	const struct type *target =
		prototype ? result_target(typing->subject.isa, prototype, result->b) : NULL;

	if (target)
		add_pointer_to(target,
			       (struct type_fact){ .trust = TRUST_FIRM,
						   .source = SOURCE_RESULT,
						   .insn = call->insn,
						   .name = prototype->name },
			       facts);
	else if (!result->b && call->passed_count && call->callee.name &&
		 strstr(call->callee.name, "__tls_get_addr"))
		derive_thread_address(typing, call, facts);
}

static uint32_t changed_at(const struct typing *typing, uint32_t value)
{
	return typing->known[form_of(typing, value).root].changed_at;
}

/* When what a root is made from last changed. */
static uint32_t inputs_changed_at(struct typing *typing, const struct ssa_value *value)
{
	uint32_t latest = 0;

	switch (value->kind) {
	case VALUE_JOIN:
		for (uint32_t i = 0; i < value->b; i++)
			latest = MAX(latest, changed_at(typing, typing->values.inputs[value->a + i].value));
		return latest;
	case VALUE_SUM:
	case VALUE_AND:
		return MAX(changed_at(typing, value->a), changed_at(typing, value->b));
	case VALUE_LOAD:
		return resolve_access(typing, value->a)->found_at;
	case VALUE_RESULT:
		return typing->values.calls[value->a].target ? typing->clock + 1 : 0;
	default:
		return 0;
	}
}

static void derive(struct typing *typing, uint32_t root)
{
	const struct ssa_value *value = &typing->values.list[root];
	struct root_facts *known = &typing->known[root];
	struct facts facts;

	if (known->derived_at && known->derived_at >= inputs_changed_at(typing, value))
		return;
	facts.count = 0;
	if (value->kind == VALUE_JOIN)
		join_derive(typing, root, &facts);
	else if (value->kind == VALUE_SUM)
		derive_sum(typing, value, &facts);
	else if (value->kind == VALUE_AND)
		derive_masked(typing, value, &facts);
	else if (value->kind == VALUE_LOAD)
		derive_loaded(typing, value, &facts);
	else if (value->kind == VALUE_RESULT)
		derive_result(typing, value, &facts);
	facts_set_derived(typing, root, &facts);
	known->derived_at = typing->clock;
}

/* The target is loaded from a vtable, whose address is loaded from an object. */
static const struct prototype *virtual_callee(struct typing *typing, struct linear target)
{
	const struct ssa_value *method = &typing->values.list[target.root];

	if (method->kind != VALUE_LOAD)
		return NULL;
	struct linear slot = values_address(&typing->values, method->a);
	const struct ssa_value *table = &typing->values.list[slot.root];
	const struct access_answer *object =
		table->kind == VALUE_LOAD ? resolve_access(typing, table->a) : NULL;

	if (!object || object->class != CLASS_TYPED ||
	    resolve_access(typing, method->a)->class != CLASS_VTABLE)
		return NULL;
	return type_reader_virtual(typing->subject.reader, object->fact.type, object->fact.offset,
				   slot.offset / typing->subject.isa->pointer_size);
}

static const struct prototype *indirect_callee(struct typing *typing, const struct call_values *call)
{
	struct facts facts;

	facts_gather(typing, form_of(typing, call->target), call->insn, &facts);
	if (facts.count == 1 && facts.list[0].type && facts.list[0].type->kind == TYPE_FUNCTION)
		return prototype_of_type(facts.list[0].type, NULL, typing->subject.arena);
	return virtual_callee(typing, form_of(typing, call->target));
}

static void type_indirect_calls(struct typing *typing)
{
	for (uint32_t i = 0; i < typing->values.call_count; i++) {
		const struct call_values *call = &typing->values.calls[i];

		if (typing->callees[i] || call->target < FIRST_OWN_VALUE)
			continue;
		typing->callees[i] = indirect_callee(typing, call);
		if (!typing->callees[i])
			continue;
		evidence_from_call(typing, call, typing->callees[i]);
		typing->clock++;
	}
	occupants_sort(typing);
}

static void link_uses(struct typing *typing)
{
	for (uint32_t i = typing->values.access_count; i--;) {
		uint32_t root = form_of(typing, typing->values.accesses[i].base).root;

		if (root < FIRST_OWN_VALUE)
			continue;
		typing->answers[i].next_use = typing->known[root].first_use;
		typing->known[root].first_use = i + 1;
	}
}

static void settle(struct typing *typing, const uint32_t *roots, uint32_t count)
{
	for (uint32_t round = 0, before = 0; round < MAX_ROUNDS && before != typing->clock; round++) {
		before = typing->clock;
		for (uint32_t i = 0; i < count; i++)
			derive(typing, roots[i]);
		type_indirect_calls(typing);
		uses_type_stored(typing, before);
		for (uint32_t i = count; i--;)
			uses_pass_back(typing, roots[i]);
	}
}

void derive_all(struct typing *typing)
{
	const struct values *values = &typing->values;
	uint32_t *roots = arena_array(typing->subject.arena, uint32_t, values->order_count), count = 0;

	for (uint32_t i = 0; i < values->order_count; i++)
		if (form_of(typing, values->order[i]).root == values->order[i])
			roots[count++] = values->order[i];
	link_uses(typing);
	evidence_from_variables(typing);
	for (uint32_t i = 0; i < values->call_count; i++) {
		const struct call_values *call = &values->calls[i];

		typing->callees[i] =
			call->callee.is_return ? typing->subject.debug.prototype : call->callee.prototype;
		if (typing->callees[i])
			evidence_from_call(typing, call, typing->callees[i]);
	}
	occupants_sort(typing);
	settle(typing, roots, count);
	/* Weaker evidence is only for what is still unknown. */
	if (uses_type_compared(typing))
		settle(typing, roots, count);
	for (uint32_t i = 0, since = 0; i < MAX_RECOGNITIONS && shapes_recognise(typing, since); i++) {
		since = typing->clock;
		settle(typing, roots, count);
	}
	if (nodes_recognise(typing))
		settle(typing, roots, count);
	/* One at a time, since each may type the pointers that are loaded through it. */
	struct guessing guessing = { 0 };

	for (uint32_t i = 0; i < MAX_GUESSES && guesses_next(typing, &guessing); i++)
		settle(typing, roots, count);
	vec_deinit(&guessing.structs);
}
