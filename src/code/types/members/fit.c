#include "code/types/members/fit.h"

#include "base/text.h"
#include "code/types/members/walks.h"

static bool covers(const struct type *outer, const struct member *member, uint64_t offset)
{
	uint64_t size = member_size(member);

	return offset - member->offset <
	       (size || !is_flexible(outer, member) ? size : type_element(member->type)->size);
}

static enum member_fit scalar_fit(const struct type *type, struct probe probe)
{
	bool is_integer = type->kind == TYPE_INTEGER || type->kind == TYPE_ENUM;

	if (probe.offset)
		return probe.offset + probe.size <= type->size ? FIT_PART : FIT_NONE;
	if (probe.size > type->size)
		return FIT_SPAN;
	if (probe.size && probe.size < type->size && !(probe.is_float && type->kind == TYPE_FLOAT))
		return type->kind == TYPE_POINTER && probe.size > 1 && probe.size < 4 ? FIT_NONE : FIT_PART;
	if (probe.is_float && (is_integer || type->kind == TYPE_POINTER))
		return FIT_SPAN;
	return FIT_EXACT;
}

/* The probe as the member's innermost element sees it, with the member's own offset still in it. */
static struct probe within_element(const struct member *member, struct probe probe)
{
	uint64_t element = type_element(member->type)->size;

	if (member->type->bare->kind == TYPE_ARRAY && element)
		probe.offset = member->offset + (probe.offset - member->offset) % element;
	return probe;
}

/* A grade is a fit, with points for the struct and the value that the probe expects. */
enum { FOR_VALUE = 1, FOR_STRUCT = 2, FOR_FIT = 4 };

static bool holds_such_value(const struct type *type, const struct probe *probe)
{
	if (type->kind == TYPE_POINTER)
		return probe->target && type_same(type_target(type)->bare, probe->target);
	return probe->is_number && type->kind == TYPE_INTEGER;
}

static unsigned grade_of(const struct type *type, struct probe probe, unsigned *budget);

static unsigned member_grade(const struct member *member, struct probe probe, unsigned *budget)
{
	probe = within_element(member, probe);
	probe.offset -= member->offset;
	return member->bit_size ? FOR_FIT * FIT_EXACT : grade_of(member->type, probe, budget);
}

static unsigned grade_of(const struct type *type, struct probe probe, unsigned *budget)
{
	unsigned best = 0;

	type = type_element(type);
	if (!*budget || !type->size)
		return 0;
	--*budget;
	if (probe.offset >= type->size && !type_is_aggregate(type))
		probe.offset %= type->size;
	if (!type_is_aggregate(type))
		return FOR_FIT * scalar_fit(type, probe) + FOR_VALUE * holds_such_value(type, &probe);
	if (type->is_declaration) /* a member of which only the extent is known */
		return FOR_FIT * FIT_SPAN;
	for_each_member_from (member, type, probe.offset) {
		if (member->offset > probe.offset || !*budget)
			break;
		if (!covers(type, member, probe.offset))
			continue;
		unsigned grade = member_grade(member, probe, budget);
		best = MAX(best, grade);
	}
	bool is_expected = probe.inner && probe.offset == probe.inner_offset && type_same(type, probe.inner);
	return best >= FOR_FIT && is_expected ? best | FOR_STRUCT : best;
}

enum member_fit fit_of(const struct type *type, struct probe probe)
{
	unsigned budget = WALK_BUDGET;

	return grade_of(type, probe, &budget) / FOR_FIT;
}

enum { MAX_TIED = 16, MAX_LISTED = 4 };

struct best_members {
	const struct member *list[MAX_TIED];
	unsigned count;
};

/* The members of a type that the code leaves possible at some offset. */
struct possible_members {
	bool are_all;
	bool has_data; /* one of the variants has a field there */
	struct variant_set variants;
};

/* The code is asked only if a variant's field competes with something else there. */
static struct possible_members possible_members(const struct type *type, struct probe probe)
{
	struct possible_members possible = { .are_all = true };
	struct variant_set with_data = { 0 };
	unsigned rivals = 0;

	if (!probe.variants || !type_members(type) || !type->has_variants ||
	    type->member_count >= MOST_VARIANTS)
		return possible;
	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct member *member = &type->members[i];
		unsigned budget = WALK_BUDGET;

		if (!covers(type, member, probe.offset) ||
		    !member_grade(member, (struct probe){ .offset = probe.offset }, &budget))
			continue;
		rivals++;
		if (member->is_variant)
			variant_set_add(&with_data, i);
	}
	if (rivals < 2 || !probe.variants->find(probe.variants, type, probe.offset, &possible.variants))
		return possible;
	possible.are_all = false;
	for (size_t i = 0; i < ARRAY_SIZE(with_data.words); i++)
		possible.has_data |= (with_data.words[i] & possible.variants.words[i]) != 0;
	return possible;
}

/* Once the variant is known, what lies in the place of the tag is its field. */
static bool is_possible(const struct possible_members *possible, const struct type *type,
			const struct member *member)
{
	if (possible->are_all)
		return true;
	if (member->is_variant)
		return variant_set_has(&possible->variants, member - type->members);
	return !possible->has_data || variant_set_count(&possible->variants) > 1;
}

static struct best_members best_members(const struct type *type, struct probe probe, int bit)
{
	struct best_members best = { 0 };
	struct possible_members possible = possible_members(type, probe);
	unsigned best_grade = FOR_FIT, budget = WALK_BUDGET + 4 * MOST_VARIANTS * type->has_variants;
	uint64_t wanted = 8 * probe.offset + bit;

	for_each_member_from (member, type, probe.offset) {
		if (member->offset > probe.offset + sizeof(uint64_t))
			break;
		if (bit >= 0 && member->bit_size &&
		    wanted - (8 * member->offset + member->bit_offset) < member->bit_size)
			return (struct best_members){ { member }, 1 };
		if (!covers(type, member, probe.offset) || !is_possible(&possible, type, member))
			continue;
		if (!budget) /* an arm that was not looked at may fit as well */
			return (struct best_members){ .count = 0 };
		unsigned grade = member_grade(member, probe, &budget);
		if (grade > best_grade)
			best.count = 0;
		if (grade >= best_grade && best.count < MAX_TIED)
			best.list[best.count++] = member;
		best_grade = MAX(best_grade, grade);
	}
	return best;
}

static void add_step(struct buffer *out, size_t start, const struct member *member)
{
	const struct type *type = member->type->bare;
	const char *name = member->name;

	/* Nothing inside such a base can be named. */
	if (member->is_base && type->is_declaration && type->name)
		name = type_name_without_keyword(type->name);
	if (!name || member->is_wrapped)
		return;
	if (out->size > start)
		buffer_char(out, '.');
	buffer_text(out, name);
}

/* Adds a member's name and goes on into it. Returns its innermost element. */
static const struct type *enter_member(struct buffer *out, size_t start, const struct member *member,
				       struct probe *probe)
{
	const struct type *element = type_element(member->type);

	add_step(out, start, member);
	uint64_t offset = probe->offset - member->offset;
	for (const struct type *array = member->type->bare; array->kind == TYPE_ARRAY && array->target->size;
	     array = array->target->bare) {
		if (probe->is_indexed)
			buffer_text(out, "[]");
		else
			buffer_printf(out, "[%ju]", (uintmax_t)(offset / array->target->size));
		offset %= array->target->size;
	}
	*probe = within_element(member, *probe);
	probe->offset -= member->offset;
	return element;
}

struct path_walk {
	struct buffer *out;
	int bit;
	unsigned budget;
	unsigned others; /* arms that are listed after the first */
	struct path_end end;
};

static void add_path(struct path_walk *walk, size_t start, const struct type *type, struct probe probe,
		     unsigned depth, bool is_named);

static void add_through(struct path_walk *walk, size_t start, const struct member *member, struct probe probe,
			unsigned depth)
{
	const struct type *element = enter_member(walk->out, start, member, &probe);

	add_path(walk, start, element, probe, depth + 1,
		 member->is_wrapped ? walk->out->size > start : member->name != NULL);
	/* A wrapper with nothing around it has no other name for what it holds. */
	if (!depth && member->is_wrapped && member->name && walk->out->size == start)
		buffer_text(walk->out, member->name);
}

static void add_other_arm(struct path_walk *walk, const struct member *member, struct probe probe,
			  unsigned depth)
{
	buffer_char(walk->out, '|');
	if (++walk->others < MAX_LISTED) {
		add_through(walk, walk->out->size, member, probe, depth);
		return;
	}
	buffer_text(walk->out, "...");
	walk->budget = 0;
}

/* `start` is where the path, or the present one of its alternatives, begins in the text. */
static void add_path(struct path_walk *walk, size_t start, const struct type *type, struct probe probe,
		     unsigned depth, bool is_named)
{
	if (!type_is_aggregate(type))
		return;
	if (depth == TYPE_MAX_DEPTH) {
		walk->end.is_too_deep = true;
		return;
	}
	struct best_members best = best_members(type, probe, walk->bit);
	const struct member *first = best.list[0];

	if (!best.count ||
	    (best.count > 1 && is_named && !first->bit_size &&
	     (type->kind == TYPE_UNION || best.list[best.count - 1]->is_variant || first->is_variant)))
		return;
	/* Whatever else may lie in the place of an enum's tag, the tag surely does. */
	for (unsigned i = 0; type->has_variants && i < best.count; i++)
		if (!best.list[i]->is_variant)
			best = (struct best_members){ { first = best.list[i] }, 1 };
	if (first->bit_size) {
		walk->end.offset += first->offset - probe.offset;
		walk->end.bit_field = first;
	}
	add_through(walk, start, first, probe, depth);
	for (unsigned i = 1; i < best.count && walk->budget; i++) {
		walk->budget--;
		add_other_arm(walk, best.list[i], probe, depth);
	}
}

struct path_end fit_path(struct buffer *out, const struct type *type, struct probe probe, int bit)
{
	struct path_walk walk = { out, bit, .budget = 4 * MAX_TIED, .end.offset = probe.offset };

	add_path(&walk, out->size, type, probe, 0, false);
	return walk.others ? (struct path_end){ NULL, probe.offset, walk.end.is_too_deep } : walk.end;
}

const struct member *fit_enter(const struct type *type, struct probe *probe, int bit)
{
	struct best_members best = best_members(type, *probe, bit);

	if (best.count != 1)
		return NULL;
	*probe = within_element(best.list[0], *probe);
	probe->offset -= best.list[0]->offset;
	return best.list[0];
}

static void add_pointer(struct pointers_found *found, const struct type *type)
{
	const struct type *target = type->kind == TYPE_POINTER ? type_target(type) : &type_void;

	if (target->bare->kind == TYPE_VOID || found->count == MAX_POINTERS) {
		found->has_others = true;
		return;
	}
	for (unsigned i = 0; i < found->count; i++)
		if (type_same(found->targets[i]->bare, target->bare))
			return;
	found->targets[found->count++] = target;
}

static void find_pointers(const struct type *type, uint64_t offset, const struct variant_finder *variants,
			  struct pointers_found *found, unsigned *budget)
{
	if (!*budget)
		return;
	--*budget;
	if (!type_is_aggregate(type)) {
		if (!offset)
			add_pointer(found, type);
		return;
	}
	struct possible_members possible =
		possible_members(type, (struct probe){ .offset = offset, .variants = variants });

	for_each_member_from (member, type, offset) {
		const struct type *element = type_element(member->type);

		if (member->offset > offset || !*budget)
			break;
		if (!covers(type, member, offset) || member->bit_size || !element->size ||
		    !is_possible(&possible, type, member))
			continue;
		if (element->kind == TYPE_POINTER && type_target(element)->bare->kind == TYPE_VOID) {
			found->is_made_for_casts |= found->void_arm && found->void_arm != member;
			found->void_arm = member;
		}
		if (member->is_artificial && text_starts_with(member->name, "_vptr"))
			found->is_vtable = true;
		else
			find_pointers(element, (offset - member->offset) % element->size, variants, found,
				      budget);
	}
}

void fit_pointers(const struct type *type, uint64_t offset, const struct variant_finder *variants,
		  struct pointers_found *found)
{
	unsigned budget = WALK_BUDGET;

	find_pointers(type, offset, variants, found, &budget);
}

bool pointers_lead_to(const struct pointers_found *found, const struct type *target)
{
	for (unsigned i = 0; i < found->count; i++)
		if (fit_holds(target, 0, found->targets[i]->bare) ||
		    fit_holds(found->targets[i]->bare, 0, target))
			return true;
	return false;
}

const struct type *fit_step_in(const struct type *type, int64_t *offset)
{
	if (type->kind != TYPE_STRUCT)
		return NULL;
	for_each_member_from (member, type, *offset) {
		const struct type *element = type_element(member->type);

		if (member->offset > (uint64_t)*offset)
			break;
		if (covers(type, member, *offset) && element->size && !member->bit_size &&
		    !member->is_variant) {
			*offset = offset_in_element(*offset - (int64_t)member->offset, element->size);
			return element;
		}
	}
	return NULL;
}

static bool holds(const struct type *outer, uint64_t offset, const struct type *inner, unsigned *budget)
{
	if (!offset && type_same(outer, inner))
		return true;
	if (!type_is_aggregate(outer) || !*budget)
		return false;
	--*budget;
	for_each_member_from (member, outer, offset) {
		const struct type *element = type_element(member->type);

		if (member->offset > offset || !*budget)
			break;
		if (covers(outer, member, offset) && element->size &&
		    holds(element, (offset - member->offset) % element->size, inner, budget))
			return true;
	}
	return false;
}

bool fit_holds(const struct type *outer, int64_t offset, const struct type *inner)
{
	unsigned budget = WALK_BUDGET;

	if (offset >= (int64_t)outer->size)
		fit_flexible_end(outer, &offset);
	return offset >= 0 && holds(outer, offset, inner, &budget);
}

bool fit_holds_in_elements(const struct type *outer, int64_t offset, const struct type *inner)
{
	const struct type *element = type_element(outer);

	if (element != outer->bare && element->size && offset >= 0)
		offset = offset_in_element(offset, element->size);
	return fit_holds(element, offset, inner);
}
