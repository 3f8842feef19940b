/* Keeps the facts about each value, and weighs them for one instruction. */
#include "code/types/typing.h"

/* A larger constant is no member's offset, but an address that an index is added to. */
enum { LARGEST_OFFSET = 1 << 20, MAX_SITES = 24 };

static bool same_claim(const struct type_fact *a, const struct type_fact *b)
{
	return a->space == b->space && a->offset == b->offset && a->stride == b->stride &&
	       (a->space != SPACE_TYPE || type_same(a->type, b->type));
}

void facts_add(struct facts *facts, const struct type_fact *fact)
{
	array_for_each (old, facts->list, facts->count) {
		if (!same_claim(old, fact))
			continue;
		const struct type *defined = old->type && old->type->is_declaration ? fact->type : old->type;
		bool is_single = old->is_single && fact->is_single;

		if (fact->trust > old->trust)
			*old = *fact;
		old->is_single = is_single;
		old->type = defined;
		return;
	}
	if (facts->count < MAX_FACTS)
		facts->list[facts->count++] = *fact;
}

static enum trust trust_elsewhere(const struct typing *typing, const struct fact_site *site, uint32_t insn)
{
	const uint32_t *block_of = typing->subject.graph->block_of;
	uint32_t here = block_of[insn], there = block_of[site->first];

	if (block_dominates(&typing->subject.order, there, here) ||
	    block_dominates(&typing->subject.order, block_of[site->last], here))
		return TRUST_FIRM;
	return block_dominates(&typing->subject.order, here, there) ? TRUST_LATER : TRUST_REMOTE;
}

static struct type_fact weigh(const struct typing *typing, const struct given_fact *given, uint32_t insn)
{
	struct type_fact fact = given->fact;
	const struct fact_site *best = NULL;
	enum trust most = fact.trust;

	/* The sites that cover the instruction beat all others, and take less time to find. */
	for (const struct fact_site *site = given->sites; site; site = site->next) {
		if (insn < site->first || insn > site->last)
			continue;
		enum trust trust = site->source == SOURCE_VARIABLE ? TRUST_HERE : TRUST_FIRM;

		if (trust > most ||
		    (trust == TRUST_HERE && site->depth > (best ? best->depth : fact.depth))) {
			best = site;
			most = trust;
		}
	}
	for (const struct fact_site *site = given->sites; site && most < TRUST_FIRM; site = site->next) {
		enum trust trust = trust_elsewhere(typing, site, insn);

		best = trust > most ? site : best;
		most = MAX(most, trust);
	}
	if (best) {
		fact.depth = most == TRUST_HERE ? best->depth : 0;
		fact.trust = most;
		fact.source = best->source;
		fact.name = best->name;
		fact.insn = best->first;
	}
	return fact;
}

static void gather_fixed(struct typing *typing, struct linear form, struct facts *facts)
{
	static const uint8_t spaces[FIRST_OWN_VALUE] = {
		[VALUE_ZERO] = SPACE_IMAGE,	 [VALUE_IMAGE] = SPACE_IMAGE,
		[VALUE_FRAME] = SPACE_FRAME,	 [VALUE_THREAD] = SPACE_THREAD_BLOCK,
		[VALUE_PER_CPU] = SPACE_PER_CPU,
	};
	struct type_fact fact = { .space = spaces[form.root], .offset = form.offset, .trust = TRUST_FIRM };

	if (form.root == VALUE_ZERO && !spaces_is_address(typing, form.offset))
		return;
	if (form.root == VALUE_THREAD && !spaces_thread_fact(typing, &fact))
		return;
	if (fact.space != SPACE_TYPE && form.factor == 1)
		facts_add(facts, &fact);
}

/* The facts about a value at an instruction, with the form's offset added in. */
void facts_gather(struct typing *typing, struct linear form, uint32_t insn, struct facts *facts)
{
	const struct root_facts *known = &typing->known[form.root];
	const struct ssa_value *root = &typing->values.list[form.root];

	facts->count = 0;
	if (form.root < FIRST_OWN_VALUE) {
		gather_fixed(typing, form, facts);
		return;
	}
	if (form.factor == 1) {
		for (unsigned i = 0; i < known->derived_count; i++)
			facts->list[facts->count++] = known->derived[i];
		for (const struct given_fact *given = known->given; given; given = given->next) {
			struct type_fact fact = weigh(typing, given, insn);

			if (fact.source != SOURCE_SHAPE || fact.trust > TRUST_REMOTE || typing->is_kernel)
				facts_add(facts, &fact);
		}
		for (unsigned i = 0; i < facts->count; i++)
			facts->list[i].offset = offset_sum(facts->list[i].offset, form.offset);
	}
	if ((facts->count && facts->list[0].space != SPACE_TYPE) || !spaces_is_address(typing, form.offset))
		return;
	/* The constant is the pointer, and the root an index. */
	uint64_t stride = magnitude(form.factor) * root->stride;
	facts->count = 0;
	facts_add(facts, &(struct type_fact){
				 .space = SPACE_IMAGE,
				 .offset = (int64_t)(form.offset + (uint64_t)root->remainder * form.factor),
				 .stride = as_stride(stride),
				 .trust = TRUST_FIRM });
}

void facts_note_arrayed(struct typing *typing, const struct type *type)
{
	/* A kernel has arrays of list heads, but an offset outside one is nearly always in its container. */
	if (typing->is_kernel || !type_is_aggregate(type) || typing->arrayed_count == MAX_ARRAYED ||
	    facts_is_arrayed(typing, type) || is_small_header(typing, type))
		return;
	typing->arrayed[typing->arrayed_count++] = type->key;
	typing->arrayed_at = ++typing->clock;
}

bool facts_is_arrayed(const struct typing *typing, const struct type *type)
{
	for (unsigned i = 0; i < typing->arrayed_count; i++)
		if (typing->arrayed[i] == type->key)
			return true;
	return false;
}

/* Two pointers of one type that lie whole objects apart. */
static void note_neighbours(struct typing *typing, const struct type_fact *a, const struct type_fact *b)
{
	if (a->type && b->type && a->offset != b->offset && a->type->size && type_same(a->type, b->type) &&
	    magnitude(offset_sum(a->offset, -b->offset)) % a->type->size == 0)
		facts_note_arrayed(typing, a->type);
}

static void add_site(struct typing *typing, struct given_fact *given, struct fact_site site)
{
	struct fact_site *newest = given->sites;

	for (struct fact_site *old = newest; old && site.source != SOURCE_VARIABLE; old = old->next)
		if (old->first == site.first)
			return;
	if (newest && newest->name == site.name && newest->source == site.source &&
	    newest->last + 1 == site.first) {
		newest->last = site.last;
	} else if (given->site_count++ < MAX_SITES) {
		site.next = newest;
		given->sites = arena_copy(typing->subject.arena, &site, sizeof site);
	} else if (given->fact.trust < TRUST_FIRM) {
		/* With so much evidence it is the value's own type. */
		given->fact = weigh(typing, given, site.first);
		given->fact.trust = TRUST_FIRM;
	}
}

/* Records that the value points to the start of a `target`. */
void facts_give(struct typing *typing, struct linear form, const struct type *target, struct fact_site site)
{
	struct root_facts *known = &typing->known[form.root];
	struct given_fact **link = &known->given;

	if (form.root == VALUE_FRAME && form.factor == 1)
		occupants_note(typing, form.offset, target, site);
	if (typing->is_kernel && (form.root == VALUE_ZERO || form.root == VALUE_IMAGE) && form.factor == 1)
		spaces_note_global(typing, form.offset, target->bare);
	if (form.root < FIRST_OWN_VALUE || form.factor != 1 || magnitude(form.offset) > LARGEST_OFFSET)
		return;
	struct type_fact fact = { .type = type_element(target),
				  .offset = -form.offset,
				  .is_single = site.is_single };
	for (; *link && !same_claim(&(*link)->fact, &fact); link = &(*link)->next)
		note_neighbours(typing, &(*link)->fact, &fact);
	if (fact.type->kind == TYPE_VOID || (!*link && known->given_count == MAX_FACTS))
		return;
	if (!*link) {
		for (unsigned i = 0; i < known->derived_count; i++)
			note_neighbours(typing, &known->derived[i], &fact);
		*link = arena_copy(typing->subject.arena, &(struct given_fact){ .fact = fact },
				   sizeof **link);
		known->given_count++;
	} else if ((*link)->fact.type->is_declaration) {
		(*link)->fact.type = fact.type;
	}
	(*link)->fact.is_single &= site.is_single;
	uint32_t sites = (*link)->site_count;
	add_site(typing, *link, site);
	if ((*link)->site_count != sites && sites <= MAX_SITES)
		known->changed_at = ++typing->clock;
}

void facts_set_derived(struct typing *typing, uint32_t root, const struct facts *facts)
{
	struct root_facts *known = &typing->known[root];
	bool is_same = known->derived_count == facts->count;

	for (unsigned i = 0; is_same && i < facts->count; i++)
		is_same = same_claim(&known->derived[i], &facts->list[i]) &&
			  known->derived[i].trust == facts->list[i].trust;
	if (is_same)
		return;
	if (facts->count > known->derived_room) {
		known->derived = arena_array(typing->subject.arena, struct type_fact, facts->count);
		known->derived_room = facts->count;
	}
	for (unsigned i = 0; i < facts->count; i++) {
		const struct type_fact *fact = &facts->list[i];

		known->derived[i] = *fact;
		if (fact->trust >= TRUST_FIRM && fact_steps_by_objects(fact))
			facts_note_arrayed(typing, fact->type);
		for (const struct given_fact *given = known->given; given; given = given->next)
			note_neighbours(typing, &given->fact, fact);
	}
	known->derived_count = facts->count;
	known->changed_at = ++typing->clock;
}

bool facts_know_type(const struct typing *typing, uint32_t root, const struct type *type)
{
	const struct root_facts *known = &typing->known[root];

	for (unsigned i = 0; i < known->derived_count; i++)
		if (known->derived[i].type && known->derived[i].trust >= TRUST_FIRM &&
		    type_same(known->derived[i].type, type))
			return true;
	for (const struct given_fact *given = known->given; given; given = given->next)
		if (type_same(given->fact.type, type))
			return true;
	return false;
}
