/*
 * Recognises a struct by how it is used. A cast in a macro, or container_of() in a kernel without DWARF,
 * leads from a known struct to one around it that no variable names. Every struct that holds the known one is
 * tried against the accesses through the pointer, and one is taken if it suits them clearly best.
 */
#include "code/types/typing.h"

enum { MOST_CLUES = 48, MOST_USES_SEEN = 256, MOST_TRIALS = 1 << 14, DEEPEST_HOLDER = 6, LARGEST_LINK = 32 };

/* What a struct earns for a member of the right width, for one of the right type, and for its name. */
enum { FOR_WIDTH = 1, FOR_TYPE = 3, FOR_NAME = 3 };

/* What the winner needs: more if all that is known is where one of its pointers leads. */
enum { LEAST_LEAD = 3, LEAST_POINTS = 3, LEAST_POINTS_UNHELD = 7 };

/* Something that lies at an offset from the root. */
struct shape_clue {
	int64_t offset;
	const struct type *held; /* a struct; or NULL, for an access */
	const struct type *target; /* the struct that the word which is moved points to; or NULL */
	uint16_t size;
	bool is_float;
};

struct placed_struct {
	const struct type *type;
	int64_t start; /* from the root */
	int points;
	unsigned misfits; /* accesses of another width than their member */
};

struct shape_search {
	struct typing *typing;
	struct shape_clue clues[MOST_CLUES]; /* the first is the access that is asked about */
	unsigned count;
	const struct shape_clue *anchor;
	struct placed_struct best;
	int second_points, most_points; /* the most is what a perfect match would have */
	int trials; /* that are left */
};

static bool is_struct_fact(const struct type_fact *fact)
{
	return fact->type && type_is_aggregate(fact->type) && fact->source != SOURCE_SHAPE;
}

const struct type *shapes_target_moved(struct typing *typing, const struct access_values *access)
{
	const struct type *found = NULL;
	struct facts facts;

	facts_gather(typing, form_of(typing, access->stored ? access->stored : access->loaded), access->insn,
		     &facts);
	array_for_each (fact, facts.list, facts.count) {
		if (!fact->type || fact->source == SOURCE_SHAPE || fact->offset ||
		    fact->trust == TRUST_GUESS ||
		    (fact->source == SOURCE_LOADED && fact->insn == access->insn))
			continue;
		if (!found || fact->type->size > found->size)
			found = fact->type;
	}
	return found;
}

static void add_clue(struct shape_search *search, struct shape_clue clue)
{
	array_for_each (old, search->clues, search->count) {
		if (old->offset == clue.offset && old->held == clue.held && old->size == clue.size) {
			old->target = old->target ? old->target : clue.target;
			return;
		}
	}
	if (search->count < MOST_CLUES)
		search->clues[search->count++] = clue;
}

static void add_access(struct shape_search *search, uint32_t access)
{
	struct typing *typing = search->typing;
	const struct memory_access *operand = typing_operand(typing, access);
	const struct type *target = operand->size == typing->subject.isa->pointer_size
					    ? shapes_target_moved(typing, &typing->values.accesses[access])
					    : NULL;

	add_clue(search, (struct shape_clue){ values_address(&typing->values, access).offset, NULL,
					      target && type_is_aggregate(target) ? target : NULL,
					      operand->size, operand->flags & ACCESS_FLOAT });
}

/* A guess counts if it is the only one, as where a union has just one pointer to a struct. */
static bool is_sure(const struct typing *typing, const struct type_fact *fact, const struct facts *facts)
{
	if (fact->trust != TRUST_GUESS)
		return fact->trust > TRUST_GUESS || typing->is_kernel;
	array_for_each (other, facts->list, facts->count)
		if (other != fact && other->trust == TRUST_GUESS && is_struct_fact(other))
			return false;
	return true;
}

/* A pointer to a header may lead to a different struct on each path. In a kernel that is rare. */
static void gather_clues(struct shape_search *search, uint32_t access, uint32_t root,
			 const struct facts *facts)
{
	struct typing *typing = search->typing;
	const uint32_t *block_of = typing->subject.graph->block_of;
	uint32_t insn = typing->values.accesses[access].insn, seen = 0;

	add_access(search, access);
	array_for_each (fact, facts->list, facts->count)
		if (is_struct_fact(fact) && !fact->stride && is_sure(typing, fact, facts))
			add_clue(search, (struct shape_clue){ -fact->offset,
							      .held = type_reader_definition(
								      typing->subject.reader, fact->type) });
	for (uint32_t use = typing->known[root].first_use; use && seen++ < MOST_USES_SEEN;
	     use = typing->answers[use - 1].next_use) {
		uint32_t here = block_of[insn], there = block_of[typing->values.accesses[use - 1].insn];

		if (!(typing_operand(typing, use - 1)->flags & ACCESS_PREFETCH) &&
		    (typing->is_kernel || block_dominates(&typing->subject.order, there, here)))
			add_access(search, use - 1);
	}
}

/* Negative if no pointer there can lead to the target. */
static int points_for_target(const struct type *type, uint64_t offset, const struct type *target)
{
	struct pointers_found found = { 0 };

	fit_pointers(type, offset, NULL, &found);
	if (pointers_lead_to(&found, target))
		return FOR_TYPE;
	return found.has_others ? 0 : -1;
}

/* Credits a struct for a clue at an offset in it. False if the clue rules it out. */
static bool credit(struct placed_struct *shape, int64_t offset, const struct shape_clue *clue)
{
	if (clue->held) {
		shape->points += FOR_TYPE;
		return fit_holds(shape->type, offset, clue->held);
	}
	enum member_fit fit =
		fit_of(shape->type,
		       (struct probe){ .offset = offset, .size = clue->size, .is_float = clue->is_float });
	int points = clue->target ? points_for_target(shape->type, offset, clue->target) : 0;

	shape->points += points + FOR_WIDTH * (fit == FIT_EXACT);
	shape->misfits += fit != FIT_EXACT;
	return fit != FIT_NONE && points >= 0;
}

enum shape_verdict { SHAPE_WRONG, SHAPE_TOO_SMALL, SHAPE_FITS };

static enum shape_verdict judge(const struct shape_search *search, struct placed_struct *shape)
{
	enum shape_verdict verdict = SHAPE_FITS;

	array_for_each (clue, search->clues, search->count) {
		int64_t offset = offset_sum(clue->offset, -shape->start);

		if (clue == search->anchor && clue->held)
			continue;
		if (offset >= (int64_t)shape->type->size && !search->typing->is_kernel)
			fit_flexible_end(shape->type, &offset);
		if ((uint64_t)offset >= shape->type->size ||
		    (clue->held && clue->held->size > shape->type->size)) {
			verdict = SHAPE_TOO_SMALL;
			continue;
		}
		if (!credit(shape, offset, clue))
			return SHAPE_WRONG;
	}
	return verdict;
}

bool name_has_word(const char *name, const char *word, size_t length)
{
	for (const char *at = name; length && *at; at++)
		if ((at == name || at[-1] == '_') && strcspn(at, "_.") == length && !memcmp(at, word, length))
			return true;
	return false;
}

/* A kernel's names start with their subsystem, as do_tcp_setsockopt() and `struct tcp_sock` nearly do. */
static bool is_named_alike(const struct typing *typing, const struct type *type)
{
	const char *word = type->name ? type_name_without_keyword(type->name) : "";

	return name_has_word(typing->subject.function->parts[0].symbol->raw_name, word, strcspn(word, "_"));
}

static void rank(struct shape_search *search, struct placed_struct shape)
{
	if (search->best.type && shape.start == search->best.start &&
	    type_same(shape.type, search->best.type))
		return;
	if (search->typing->is_kernel && is_named_alike(search->typing, shape.type))
		shape.points += FOR_NAME;
	search->second_points = MAX(search->second_points, MIN(shape.points, search->best.points));
	if (shape.points > search->best.points)
		search->best = shape;
}

static bool is_hopeless(const struct shape_search *search)
{
	return search->most_points < LEAST_POINTS ||
	       (search->second_points >= 0 && search->most_points - search->second_points < LEAST_LEAD);
}

/* Tries the structs that hold, or point to, a `type` at `start`, and those around any that is too small. */
static void try_holders(struct shape_search *search, const struct type *type, int64_t start, bool by_pointer,
			unsigned depth)
{
	struct typed_function *subject = &search->typing->subject;
	type_holders holders = { 0 };

	type_reader_holders(subject->reader, &subject->debug, type, by_pointer, &holders);
	vec_for_each (holder, &holders) {
		struct placed_struct shape = { holder->type,
					       .start = offset_sum(start, -(int64_t)holder->offset) };

		if (search->trials-- < 0 || is_hopeless(search))
			break;
		enum shape_verdict verdict = judge(search, &shape);

		/* With no known part, it must fit closely from its start. */
		if (verdict == SHAPE_FITS && !search->anchor->held && (shape.start || shape.misfits > 1))
			continue;
		/* Outside a kernel, container_of() is used on small links. */
		if (!search->typing->is_kernel && shape.start != search->anchor->offset &&
		    search->anchor->held && search->anchor->held->size > LARGEST_LINK)
			continue;
		if (verdict == SHAPE_FITS && shape.type->kind == TYPE_STRUCT)
			rank(search, shape);
		else if (verdict == SHAPE_TOO_SMALL && depth < DEEPEST_HOLDER)
			try_holders(search, shape.type, shape.start, false, depth + 1);
	}
	vec_deinit(&holders);
}

/* The structs that tied for the access: the targets of a union's pointers, or those of other paths. */
static void try_rivals(struct shape_search *search, const struct facts *facts)
{
	array_for_each (fact, facts->list, facts->count) {
		struct placed_struct shape = { fact->type, .start = -fact->offset };

		if (is_struct_fact(fact) && !fact->stride && judge(search, &shape) == SHAPE_FITS)
			rank(search, shape);
	}
}

/* The largest struct is likely to have the fewest holders. */
static const struct shape_clue *choose_anchor(const struct shape_search *search)
{
	const struct shape_clue *best = NULL;

	array_for_each (clue, search->clues, search->count)
		if (clue->held && (!best || clue->held->size > best->held->size))
			best = clue;
	if (best)
		return best;
	array_for_each (clue, search->clues, search->count)
		if (clue->target && (!best || clue->target->size > best->target->size))
			best = clue;
	return best;
}

static bool recognise(struct typing *typing, uint32_t access, uint32_t root)
{
	struct shape_search search = { typing, .best.points = -1, .second_points = -1,
				       .trials = MOST_TRIALS };
	uint32_t insn = typing->values.accesses[access].insn;
	struct facts facts;

	facts_gather(typing, (struct linear){ root, 1, 0 }, insn, &facts);
	gather_clues(&search, access, root, &facts);
	const struct shape_clue *anchor = search.anchor = choose_anchor(&search);

	search.most_points = typing->is_kernel ? FOR_NAME : 0;
	array_for_each (clue, search.clues, search.count)
		search.most_points += clue->held ? FOR_TYPE * (clue != anchor)
						 : FOR_WIDTH + FOR_TYPE * (clue->target != NULL);
	if (anchor && !is_hopeless(&search))
		try_holders(&search, anchor->held ? anchor->held : anchor->target, anchor->offset,
			    !anchor->held, 0);
	int least = anchor && search.best.type && !anchor->held ? LEAST_POINTS_UNHELD : LEAST_POINTS;

	if (typing->answers[access].reason == UNKNOWN_AMBIGUOUS)
		try_rivals(&search, &facts);
	if (!search.best.type || search.trials < 0 || search.best.points < least ||
	    (search.second_points >= 0 && search.best.points - search.second_points < LEAST_LEAD) ||
	    !search.best.type->name)
		return false;
	facts_give(typing, (struct linear){ root, 1, search.best.start }, search.best.type,
		   (struct fact_site){ insn, insn, NULL, SOURCE_SHAPE, .is_single = true });
	return true;
}

bool shapes_leave_no_choice(const struct root_facts *known, int64_t offset)
{
	const struct type_fact *only = known->given ? &known->given->fact : known->derived;

	if (!known->given && !known->derived_count)
		return true;
	if (known->given_count > 1 || known->derived_count > 1 || !only->type)
		return !only->type;
	if (known->derived_count &&
	    (known->derived->type != only->type || known->derived->offset != only->offset))
		return false;
	return !type_is_aggregate(only->type) ||
	       (uint64_t)offset_sum(only->offset, offset) < only->type->size;
}

bool shapes_recognise(struct typing *typing, uint32_t since)
{
	bool has_found = false;

	/* A kernel's DWARF leaves little unknown, and its units know thousands of structs. */
	if (typing->is_kernel && typing->subject.debug.unit)
		return false;
	for (uint32_t i = 0; i < typing->values.access_count; i++) {
		struct linear address = values_address(&typing->values, i);
		struct root_facts *known = &typing->known[address.root];

		if (address.root < FIRST_OWN_VALUE || address.factor != 1 || known->changed_at < since ||
		    (typing->is_kernel ? known->recognised_at > known->changed_at
				       : shapes_leave_no_choice(known, address.offset)) ||
		    resolve_access(typing, i)->class != CLASS_UNKNOWN)
			continue;
		has_found |= recognise(typing, i, address.root);
		known->recognised_at = ++typing->clock;
	}
	return has_found;
}
