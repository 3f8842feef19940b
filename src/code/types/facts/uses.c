/* The facts that flow backwards, from how a value is used to where it came from. */
#include "code/types/typing.h"

static bool can_be_typed(const struct typing *typing, struct linear form)
{
	bool is_fixed = form.root == VALUE_ZERO || form.root == VALUE_IMAGE;

	return form.root >= FIRST_OWN_VALUE || (typing->is_kernel && !typing->subject.debug.unit &&
						is_fixed && spaces_is_address(typing, form.offset));
}

static void give_stored(struct typing *typing, const struct access_answer *answer, uint64_t offset,
			uint32_t value, uint32_t insn)
{
	struct pointers_found found = { 0 };

	if (!can_be_typed(typing, form_of(typing, value)) ||
	    offset >= answer->fact.type->size + typing->subject.isa->pointer_size)
		return;
	fit_pointers(answer->fact.type, offset, NULL, &found);
	if (found.count == 1 && !found.has_others)
		facts_give(typing, form_of(typing, value), found.targets[0],
			   (struct fact_site){ insn, insn, NULL, SOURCE_STORED, .next = NULL });
}

/* Types what is stored by the accesses whose answers were found at `since` or later. */
void uses_type_stored(struct typing *typing, uint32_t since)
{
	for (uint32_t i = typing->values.access_count; i--;) {
		const struct access_values *access = &typing->values.accesses[i];
		const struct ssa_value *stored = &typing->values.list[access->stored];

		if (!can_be_typed(typing, stored->form) && stored->kind != VALUE_PAIR)
			continue;
		const struct access_answer *answer = resolve_access(typing, i);
		if (answer->class != CLASS_TYPED || answer->found_at < since ||
		    answer->fact.trust < TRUST_LATER)
			continue;
		give_stored(typing, answer, answer->fact.offset, access->stored, access->insn);
		if (stored->kind == VALUE_PAIR &&
		    typing_operand(typing, i)->size > typing->subject.isa->pointer_size)
			give_stored(typing, answer, answer->fact.offset + typing->subject.isa->pointer_size,
				    stored->b, access->insn);
	}
}

static bool give_compared(struct typing *typing, struct linear form, struct linear other, uint32_t insn)
{
	const struct root_facts *known = &typing->known[form.root];
	uint8_t kind = typing->values.list[form.root].kind;
	struct facts facts;

	if (!known->first_use || known->derived_count ||
	    (known->given && type_is_aggregate(known->given->fact.type)))
		return false;
	facts_gather(typing, other, insn, &facts);
	struct type_fact *fact = facts.list;

	if (facts.count != 1 || fact->trust < TRUST_FIRM)
		return false;
	/* A loop may stop at the end of one variable, which is the start of another. */
	if (!fact->type &&
	    (kind == VALUE_JOIN || kind == VALUE_SUM || !spaces_find_variable(typing, fact, insn)))
		return false;
	if (fact->offset || !type_is_aggregate(fact->type))
		return false;
	facts_give(typing, form, fact->type,
		   (struct fact_site){ insn, insn, NULL, SOURCE_COMPARED, .next = NULL });
	return true;
}

/* Gives an untyped pointer the struct of one that it is compared with. False if there is none such. */
bool uses_type_compared(struct typing *typing)
{
	bool has_given = false;

	array_for_each (pair, typing->values.comparisons, typing->values.comparison_count)
		for (unsigned i = 0; i < 2; i++)
			has_given |= give_compared(typing, form_of(typing, pair->values[i]),
						   form_of(typing, pair->values[!i]), pair->insn);
	return has_given;
}

/* Gives `form`, from which a value was made at `insn`, the type that the value was given. */
static void give_back(struct typing *typing, const struct given_fact *given, struct linear form,
		      uint32_t insn, bool is_single)
{
	if (form.root < FIRST_OWN_VALUE || facts_know_type(typing, form.root, given->fact.type))
		return;
	form.offset = offset_sum(form.offset, -given->fact.offset);
	facts_give(typing, form, given->fact.type,
		   (struct fact_site){ insn, insn, given->sites->name,
				       given->sites->source == SOURCE_VARIABLE ? SOURCE_NAMED_LATER
									       : given->sites->source,
				       0, is_single, .next = NULL });
}

static void pass_back_through_sum(struct typing *typing, const struct ssa_value *sum,
				  const struct given_fact *given)
{
	struct linear terms[2];

	terms_of(typing, sum, terms);
	for (unsigned i = 0; i < 2; i++) {
		const struct ssa_value *index = &typing->values.list[terms[!i].root];
		uint64_t stride = magnitude(terms[!i].factor) * index->stride, size = given->fact.type->size;

		if (stride <= 1 || !size || stride % size || (typing->is_kernel && stride != size))
			continue;
		terms[i].offset = (int64_t)((uint64_t)index->remainder * terms[!i].factor);
		facts_note_arrayed(typing, given->fact.type);
		give_back(typing, given, terms[i], sum->insn, false);
	}
}

/* Passes what a root was given on to the values that it is made from. */
void uses_pass_back(struct typing *typing, uint32_t root)
{
	const struct ssa_value *value = &typing->values.list[root];
	struct root_facts *known = &typing->known[root];

	if (known->passed_back_at >= known->changed_at)
		return;
	known->passed_back_at = known->changed_at;
	for (const struct given_fact *given = known->given; given; given = given->next) {
		for (uint32_t i = 0; value->kind == VALUE_JOIN && i < value->b; i++) {
			const struct join_input *input = &typing->values.inputs[value->a + i];

			if (!input->is_null)
				give_back(typing, given, form_of(typing, input->value), input->insn,
					  given->fact.is_single);
		}
		if (value->kind == VALUE_SUM)
			pass_back_through_sum(typing, value, given);
	}
}
