/*
 * The last resort for a pointer that a macro casts. Structs are tried against all the accesses through it,
 * and one is taken if it suits them clearly best. With DWARF they are those that start like a struct which
 * the pointer is known by, such as a handle. With BTF alone they are those that are named like the function.
 */
#include "code/types/typing.h"

enum { MOST_USES = 32, MOST_USES_SEEN = 128, MOST_HOLDERS = 4, MOST_TRIALS = 1 << 16 };

/* What a struct earns for a member that suits an access, and for what else is known of the pointer. */
enum { FOR_WIDTH = 1, FOR_POINTER = 1, FOR_SCALAR_TARGET = 1, FOR_STRUCT_TARGET = 3 };
enum { FOR_START = 3, FOR_POSSIBLE_START = 1, FOR_MENTION = 1, FOR_WORD = 3 };

/* What the winner needs. Of a kernel's structs only some are tried, and the right one may be missing. */
enum { LEAST_POINTS = 4, LEAST_LEAD = 2, LEAST_KERNEL_POINTS = 8, LEAST_KERNEL_LEAD = 4 };

struct pointer_use {
	int64_t offset;
	const struct type *target; /* of the word that is moved; may be NULL */
	uint16_t size;
	bool is_float;
	bool is_followed; /* the word that is loaded is used as an address */
	bool is_binding; /* it is surely to the same object as the access in question */
};

struct struct_guess {
	struct typing *typing;
	struct linear start; /* of the struct; not the root itself if it is kept in or after another */
	struct pointer_use uses[MOST_USES]; /* the first is the access in question */
	unsigned count;
	bool may_be_neighbour; /* the one access would suit the element after a known struct as well */
	struct facts facts; /* about the root; none if the struct does not start there */
};

static void add_use(struct struct_guess *guess, uint32_t access, bool is_binding)
{
	struct typing *typing = guess->typing;
	const struct access_values *values = &typing->values.accesses[access];
	const struct memory_access *operand = typing_operand(typing, access);
	int64_t offset = offset_sum(values_address(&typing->values, access).offset, -guess->start.offset);
	struct pointer_use *use = guess->uses;

	while (use < guess->uses + guess->count && (use->offset != offset || use->size != operand->size))
		use++;
	if (use == guess->uses + MOST_USES || operand->flags & ACCESS_PREFETCH)
		return;
	if (use == guess->uses + guess->count)
		guess->uses[guess->count++] =
			(struct pointer_use){ offset, .size = operand->size,
					      .is_float = operand->flags & ACCESS_FLOAT };
	if (use->is_binding && !is_binding)
		return;
	use->is_binding = is_binding;
	if (operand->size != typing->subject.isa->pointer_size)
		return;
	use->target = use->target ? use->target : shapes_target_moved(typing, values);
	use->is_followed |= typing->known[form_of(typing, values->loaded).root].first_use != 0;
}

static bool is_in_private_data(const struct struct_guess *guess, uint32_t access)
{
	const struct access_answer *answer = resolve_access(guess->typing, access);

	return values_address(&guess->typing->values, access).offset >= guess->start.offset &&
	       (answer->class != CLASS_TYPED || room_at(answer->fact.type, answer->fact.offset).array);
}

/* A `void *` may lead to a different struct on each path. In a kernel that is rare. */
static void gather_uses(struct struct_guess *guess, uint32_t access)
{
	struct typing *typing = guess->typing;
	const uint32_t *block_of = typing->subject.graph->block_of;
	uint32_t here = block_of[typing->values.accesses[access].insn], seen = 0;

	guess->count = 0;
	add_use(guess, access, true);
	for (uint32_t use = typing->known[guess->start.root].first_use; use && seen++ < MOST_USES_SEEN;
	     use = typing->answers[use - 1].next_use) {
		uint32_t there = block_of[typing->values.accesses[use - 1].insn];

		if (guess->start.offset && !is_in_private_data(guess, use - 1))
			continue;
		if (typing->is_kernel || block_dominates(&typing->subject.order, there, here))
			add_use(guess, use - 1, true);
		else if (block_dominates(&typing->subject.order, here, there))
			add_use(guess, use - 1, false);
	}
}

/* Negative if the struct cannot be used so. */
static int points_for_use(const struct type *type, const struct pointer_use *use)
{
	struct pointers_found found;

	if ((uint64_t)use->offset >= type->size)
		return -1;
	enum member_fit fit =
		fit_of(type, (struct probe){ use->offset, use->size, .is_float = use->is_float });

	if (fit != FIT_EXACT)
		return fit == FIT_NONE ? -1 : 0;
	if (!use->target && !use->is_followed)
		return FOR_WIDTH;
	found = (struct pointers_found){ 0 };
	fit_pointers(type, use->offset, NULL, &found);
	bool is_to_struct = use->target && type_is_aggregate(use->target);

	if (use->target && pointers_lead_to(&found, use->target))
		return FOR_WIDTH + FOR_POINTER + (is_to_struct ? FOR_STRUCT_TARGET : FOR_SCALAR_TARGET);
	if (!found.has_others && (is_to_struct || (use->is_followed && found.count == 1 &&
						   found.targets[0]->bare->kind == TYPE_FUNCTION)))
		return -1;
	return FOR_WIDTH + (found.count ? FOR_POINTER : 0);
}

/* Whether a struct starts with members like those of `part`, whatever their names. One is no sign. */
static bool starts_like(const struct type *type, const struct type *part)
{
	if (!type_members(part) || !type_members(type) || part->member_count < 2 ||
	    part->member_count > type->member_count)
		return false;
	for (uint32_t i = 0; i < part->member_count; i++) {
		const struct member *own = &type->members[i], *other = &part->members[i];

		if (own->offset != other->offset || member_size(own) != member_size(other) ||
		    own->type->bare->kind != other->type->bare->kind)
			return false;
	}
	return true;
}

static bool tells_of_start(const struct type_fact *fact)
{
	return fact->type && type_is_aggregate(fact->type) && fact->type->size &&
	       !fact->type->is_declaration && fact->source != SOURCE_SHAPE;
}

/* Negative if the pointer is known to lead to something that the struct does not have there. */
static int points_for_start(const struct struct_guess *guess, const struct type *type)
{
	int points = 0;

	array_for_each (fact, guess->facts.list, guess->facts.count) {
		if (!tells_of_start(fact))
			continue;
		if (fact->stride && fact->trust >= TRUST_FIRM)
			return -1;
		if (fit_holds(type, -fact->offset, fact->type) ||
		    (!fact->offset && starts_like(type, fact->type)))
			points = MAX(points, fact->trust > TRUST_GUESS && !guess->may_be_neighbour
						     ? FOR_START
						     : FOR_POSSIBLE_START);
		else if (fact->trust >= TRUST_FIRM && (fact->offset <= 0 || guess->typing->is_kernel))
			return -1;
	}
	return points;
}

/* A kernel's function is named after what it works on. All that are tried have their first word from it. */
static int points_for_name(const struct typing *typing, const struct type *type)
{
	const char *function = typing->subject.function->parts[0].symbol->raw_name;
	int points = -FOR_WORD;

	for (const char *word = type_name_without_keyword(type->name); *word; word += strspn(word, "_")) {
		size_t length = strcspn(word, "_");

		points += name_has_word(function, word, length) ? FOR_WORD : -1;
		word += length;
	}
	return points;
}

/* 0 or less if it cannot be the struct. */
static int points_of(const struct struct_guess *guess, const struct type *type)
{
	bool is_kernel = guess->typing->is_kernel;
	int points = type->size > (uint64_t)guess->uses->offset ? points_for_start(guess, type) : -1;

	/* Only a kernel's names are evidence enough for a pointer of which nothing is known. */
	if (points < 0 || (!points && !is_kernel))
		return 0;
	array_for_each (use, guess->uses, guess->count) {
		int own = points_for_use(type, use);

		if (own < 0 && use->is_binding)
			return 0;
		/* A vector may well span several members. */
		points += own > 0 ? own : -(use->is_binding && use->size <= sizeof(uint64_t)) - is_kernel;
	}
	return points + FOR_MENTION * facts_know_type(guess->typing, guess->start.root, type) +
	       (is_kernel ? points_for_name(guess->typing, type) : 0);
}

/* NULL unless one leads clearly. Of two that tie, one inside the other, the inner is right in any case. */
static const struct type *choose_struct(const struct struct_guess *guess, const type_holders *structs)
{
	bool is_kernel = guess->typing->is_kernel;
	const struct type *best = NULL;
	int most = 0, second = 0;

	vec_for_each (each, structs) {
		const struct type *type = each->type;
		int points = points_of(guess, type);

		if (points <= 0 || (best && type_same(best, type)))
			continue;
		if (points == most && (fit_holds(best, 0, type) || fit_holds(type, 0, best))) {
			best = type->size < best->size ? type : best;
			continue;
		}
		second = MAX(second, MIN(points, most));
		best = points > most ? type : best;
		most = MAX(most, points);
	}
	return most >= (is_kernel ? LEAST_KERNEL_POINTS : LEAST_POINTS) &&
			       most - second >= (is_kernel ? LEAST_KERNEL_LEAD : LEAST_LEAD)
		       ? best
		       : NULL;
}

static bool suits_next_element(const struct type_fact *fact, struct pointer_use use)
{
	use.offset = offset_sum(offset_sum(use.offset, fact->offset), -(int64_t)fact->type->size);
	return points_for_use(fact->type, &use) > 0;
}

/* The structs that hold such a one have been tried by their shapes, and too many of them are alike. */
static bool is_common_header(struct typing *typing, struct guessing *guessing, const struct type *type)
{
	type_holders holders = { 0 };

	if (guessing->common_header == type)
		return true;
	type_reader_holders(typing->subject.reader, &typing->subject.debug, type, false, &holders);
	if (holders.count > MOST_HOLDERS)
		guessing->common_header = type;
	vec_deinit(&holders);
	return guessing->common_header == type;
}

static bool try_start(struct struct_guess *guess, struct guessing *guessing, uint32_t access)
{
	struct typed_function *subject = &guess->typing->subject;
	uint32_t insn = guess->typing->values.accesses[access].insn;

	bool has_start = false;

	array_for_each (fact, guess->facts.list, guess->facts.count)
		has_start = has_start || (tells_of_start(fact) && fact->trust >= TRUST_FIRM &&
					  !fact->stride && !guess->typing->is_kernel &&
					  !is_common_header(guess->typing, guessing, fact->type));
	if (!has_start && !guess->typing->is_kernel)
		return false;
	gather_uses(guess, access);
	if (!guess->count || guess->uses->offset < 0 || guess->count + guess->facts.count < 2)
		return false;
	guess->may_be_neighbour = false;
	array_for_each (fact, guess->facts.list, guess->facts.count)
		guess->may_be_neighbour |=
			guess->count == 1 && tells_of_start(fact) && suits_next_element(fact, *guess->uses);
	if (!guessing->trials)
		type_reader_structs(subject->reader, &subject->debug,
				    subject->function->parts[0].symbol->raw_name, &guessing->structs);
	guessing->trials += guessing->structs.count + 1;
	const struct type *found = choose_struct(guess, &guessing->structs);

	if (!found)
		return false;
	facts_give(guess->typing, guess->start, found,
		   (struct fact_site){ insn, insn, NULL, SOURCE_SHAPE, .is_single = true });
	return true;
}

/* A kernel keeps a driver's data in the spare room of a common struct, or right after it. Else this is 0. */
static int64_t start_of_private_data(const struct facts *facts, int64_t offset, unsigned size)
{
	const struct type_fact *outer = NULL;

	array_for_each (fact, facts->list, facts->count)
		if (fact->type && type_is_aggregate(fact->type) && !fact->stride &&
		    (!outer || fact->type->size > outer->type->size))
			outer = fact;
	if (!outer || (offset = offset_sum(offset, outer->offset)) < 0)
		return 0;
	fit_flexible_end(outer->type, &offset);
	if (room_hides_struct(outer->type, offset, size))
		return offset_sum((int64_t)room_at(outer->type, offset).start, -outer->offset);
	return (uint64_t)offset < outer->type->size ? 0
						    : offset_sum((int64_t)outer->type->size, -outer->offset);
}

static bool guess_struct(struct typing *typing, struct guessing *guessing, uint32_t access,
			 struct linear address)
{
	struct struct_guess guess;

	guess.typing = typing;
	guess.start = (struct linear){ address.root, 1, 0 };
	facts_gather(typing, guess.start, typing->values.accesses[access].insn, &guess.facts);
	if (try_start(&guess, guessing, access))
		return true;
	if (!typing->is_kernel)
		return false;
	guess.start.offset =
		start_of_private_data(&guess.facts, address.offset, typing_operand(typing, access)->size);
	guess.facts.count = 0;
	return guess.start.offset && try_start(&guess, guessing, access);
}

/* That a member's address is used as a pointer to a number says nothing of what lies beside it. */
static bool is_open(const struct access_answer *answer)
{
	const struct type_fact *fact = &answer->fact;

	if (answer->class != CLASS_TYPED)
		return answer->class == CLASS_UNKNOWN;
	return answer->is_wrapped && !type_is_aggregate(fact->type) && fact->source != SOURCE_LOADED &&
	       fact->source != SOURCE_PARAMETER &&
	       (fact->source != SOURCE_VARIABLE || fact->trust < TRUST_FIRM);
}

bool guesses_next(struct typing *typing, struct guessing *guessing)
{
	const struct function_debug *debug = &typing->subject.debug;

	/* Other languages name their casts, and a kernel's DWARF leaves little unknown. */
	if (typing->is_kernel ? debug->unit != NULL
			      : !debug->prototype || debug->prototype->language != LANGUAGE_C)
		return false;
	while (guessing->next_access < typing->values.access_count && guessing->trials < MOST_TRIALS) {
		uint32_t access = guessing->next_access++;
		struct linear address = values_address(&typing->values, access);

		if (address.root >= FIRST_OWN_VALUE && address.factor == 1 &&
		    (typing->is_kernel ||
		     !shapes_leave_no_choice(&typing->known[address.root], address.offset)) &&
		    is_open(resolve_access(typing, access)) &&
		    guess_struct(typing, guessing, access, address))
			return true;
	}
	return false;
}
