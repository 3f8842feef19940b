#include "debuginfo/types/die_function.h"

#include "base/sort.h"
#include "base/text.h"
#include "debuginfo/dwarf/lists.h"
#include "debuginfo/dwarf/operations.h"

enum { MAX_SCOPE_DEPTH = UINT8_MAX, MAX_PARAMETERS = 16 };

struct scope {
	const struct die *die, *function;
	unsigned depth;
	const struct range *ranges; /* read on first use */
	uint32_t range_count;
};

struct scope_walk {
	struct die_types *types;
	struct arena *arena;
	VEC(struct known_pointer) pointers;
	VEC(struct call_site) calls;
	bool has_variables;
};

/* One entry of a variable's location. */
struct location {
	const struct dwarf_unit *unit;
	const struct type *type;
	struct known_pointer pointer; /* with the ranges and the name */
};

static const struct scope *scope_with_ranges(struct scope_walk *walk, struct scope *scope)
{
	VEC(struct range) ranges = { 0 };
	struct attributes attributes;

	if (scope->ranges)
		return scope;
	attributes_read(&attributes, scope->die);
	for (struct list_walk list = list_of_ranges(&attributes); list_next(&list);)
		vec_push(&ranges, list.range);
	scope->ranges = vec_move_to_arena(&ranges, walk->arena);
	scope->range_count = ranges.count;
	return scope;
}

static bool read_register(const struct operation *op, uint16_t *reg)
{
	*reg = op->code == DW_OP_regx ? op->number : (uint64_t)op->code - DW_OP_reg0;
	return op->code == DW_OP_regx || (op->code >= DW_OP_reg0 && op->code <= DW_OP_reg31);
}

static bool read_base(const struct dwarf_unit *unit, const struct operation *op,
		      struct known_pointer *pointer)
{
	struct operations inner;

	pointer->base = BASE_REGISTER;
	pointer->offset = (int64_t)(op->code == DW_OP_bregx ? op->second : op->number);
	pointer->reg = op->code == DW_OP_bregx ? op->number : (uint64_t)op->code - DW_OP_breg0;
	if (op->code == DW_OP_bregx || (op->code >= DW_OP_breg0 && op->code <= DW_OP_breg31))
		return true;
	pointer->base = BASE_FRAME;
	if (op->code == DW_OP_fbreg)
		return true;
	pointer->base = BASE_ENTRY_REGISTER;
	pointer->offset = 0;
	return (op->code == DW_OP_entry_value || op->code == DW_OP_GNU_entry_value) &&
	       operations_read(&inner, unit, (struct span){ op->block, op->number }) && inner.count == 1 &&
	       read_register(inner.list, &pointer->reg);
}

/* Reads "plus or minus a constant" at `op`. Returns what follows, or `op` if it is something else. */
static const struct operation *read_addition(const struct operation *op, const struct operation *end,
					     int64_t *sum)
{
	uint64_t constant = op->number;

	if (op->code == DW_OP_plus_uconst) {
		*sum = (int64_t)(*sum + constant);
		return op + 1;
	}
	if (op->code >= DW_OP_lit0 && op->code <= DW_OP_lit31)
		constant = op->code - DW_OP_lit0;
	else if (op->code < DW_OP_const1u || op->code > DW_OP_consts)
		return op;
	if (op + 1 == end || (op[1].code != DW_OP_plus && op[1].code != DW_OP_minus))
		return op;
	*sum = (int64_t)(op[1].code == DW_OP_plus ? *sum + constant : *sum - constant);
	return op + 2;
}

/* False unless the expression has the form of a known pointer. */
static bool read_expression(const struct dwarf_unit *unit, const struct operation *op,
			    const struct operation *end, struct known_pointer *pointer)
{
	if (op + 1 == end && read_register(op, &pointer->reg))
		return true;
	if (op == end || !read_base(unit, op++, pointer))
		return false;
	pointer->is_address = end[-1].code != DW_OP_stack_value;
	for (end -= !pointer->is_address; op < end;) {
		const struct operation *next =
			read_addition(op, end, pointer->is_loaded ? &pointer->addend : &pointer->offset);

		if (next == op && (op->code != DW_OP_deref || pointer->is_loaded))
			return false;
		pointer->is_loaded |= next == op;
		op = next == op ? op + 1 : next;
	}
	/* The word at an address is a variable that lives there. */
	if (pointer->is_loaded && !pointer->is_address && !pointer->addend) {
		pointer->is_loaded = false;
		pointer->is_address = true;
	}
	return pointer->offset == (int32_t)pointer->offset && pointer->addend == (int32_t)pointer->addend;
}

static void add_piece(struct scope_walk *walk, const struct location *location, const struct operation *op,
		      const struct operation *end, uint64_t offset, uint64_t size)
{
	struct known_pointer pointer = location->pointer;

	if (!read_expression(location->unit, op, end, &pointer))
		return;
	if (pointer.is_address) {
		struct known_pointer address = pointer;

		address.target = location->type;
		address.is_single = location->type->bare->kind != TYPE_ARRAY;
		address.piece_offset = offset;
		address.piece_size = size;
		vec_push(&walk->pointers, address);
		if (pointer.is_loaded || (!size && location->type->bare->kind != TYPE_POINTER))
			return;
		pointer.is_address = false;
		pointer.is_loaded = true;
	}
	const struct type *type = type_pointer_at(location->type, offset);
	if (type && type_target(type)->bare->kind != TYPE_VOID) {
		pointer.target = type->target;
		pointer.is_single = type->target->bare->kind != TYPE_ARRAY &&
				    (*type->name == '&' || (type->language == LANGUAGE_CXX && pointer.name &&
							    text_equal(pointer.name, "this")));
		vec_push(&walk->pointers, pointer);
	}
}

static void add_location(struct scope_walk *walk, const struct location *location, struct span expression)
{
	struct operations operations;

	if (!operations_read(&operations, location->unit, expression))
		return;
	const struct operation *ops = operations.list, *first = ops;
	size_t count = operations.count;
	uint64_t offset = 0;

	array_for_each (op, ops, count) {
		if (op->code == DW_OP_bit_piece)
			return;
		if (op->code != DW_OP_piece)
			continue;
		add_piece(walk, location, first, op, offset, op->number);
		offset += op->number;
		first = op + 1;
	}
	if (first == ops)
		add_piece(walk, location, ops, ops + count, 0, 0);
}

static void add_variable(struct scope_walk *walk, const struct die *die, struct scope *scope)
{
	struct attributes attributes;

	walk->has_variables = true;
	if (!die_has(die, AT_LOCATION))
		return;
	attributes_read_inherited(&attributes, die);
	struct location location = { die->unit,
				     die_types_of(walk->types, &attributes),
				     { .name = attribute_text(&attributes, AT_NAME),
				       .function = scope->function,
				       .depth = scope->depth } };
	enum type_kind kind = location.type->bare->kind;
	struct list_walk list = list_of_locations(attribute(&attributes, AT_LOCATION));

	if (die->abbreviation->has_one_location) {
		location.pointer.ranges = scope_with_ranges(walk, scope)->ranges;
		location.pointer.range_count = scope->range_count;
		add_location(walk, &location, list.expression);
		return;
	}
	/* A number that moves about is in memory only as a spill, and such lists are half of all. */
	if (kind == TYPE_INTEGER || kind == TYPE_FLOAT || kind == TYPE_ENUM)
		return;
	location.pointer.range_count = 1;
	while (list_next(&list)) {
		location.pointer.ranges = arena_copy(walk->arena, &list.range, sizeof list.range);
		add_location(walk, &location, list.expression);
	}
}

static void add_call(struct scope_walk *walk, const struct die *die)
{
	struct attributes attributes;
	struct call_site call;

	attributes_read(&attributes, die);
	if (attribute_address(&attributes, die_has(die, AT_RETURN_PC) ? AT_RETURN_PC : AT_LOW_PC,
			      &call.return_address) &&
	    (attribute_die(&attributes, AT_CALL_ORIGIN, &call.callee) ||
	     attribute_die(&attributes, AT_ORIGIN, &call.callee)))
		vec_push(&walk->calls, call);
}

static void walk_scope(struct scope_walk *walk, struct die *die, const struct die *function, unsigned depth)
{
	if (!function || die_tag(die) == DW_TAG_inlined_subroutine)
		function = arena_copy(walk->arena, die, sizeof *die);
	struct scope scope = { .die = die, .function = function, .depth = depth };

	die_for_each_child (child, die) {
		unsigned tag = die_tag(&child);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_variable(walk, &child, &scope);
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_call(walk, &child);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
			  tag == DW_TAG_GNU_formal_parameter_pack) &&
			 depth < MAX_SCOPE_DEPTH)
			walk_scope(walk, &child, function, depth + 1);
	}
}

/* False if the frame base is a register, which `*reg` then gets. */
static bool frame_base_is_cfa(const struct die *die, uint16_t *reg)
{
	struct attributes attributes;
	struct operations base;

	*reg = UINT16_MAX;
	attributes_read(&attributes, die);
	if (!operations_of(&base, attribute(&attributes, AT_FRAME_BASE)))
		return die_has(die, AT_FRAME_BASE); /* a list, which is how gcc spells the CFA in DWARF 2 */
	if (base.count != 1)
		return false;
	if (!read_register(base.list, reg))
		*reg = UINT16_MAX;
	return base.list->code == DW_OP_call_frame_cfa;
}

void die_read_function(struct die_types *types, struct die *die, struct arena *arena,
		       struct function_debug *function)
{
	struct scope_walk walk = { .types = types, .arena = arena };

	walk_scope(&walk, die, NULL, 0);
	vec_sort_by_key(&walk.calls);
	function->pointers = vec_move_to_arena(&walk.pointers, arena);
	function->pointer_count = walk.pointers.count;
	function->calls = vec_move_to_arena(&walk.calls, arena);
	function->has_variables = walk.has_variables;
	function->call_count = walk.calls.count;
	function->frame_base_is_cfa = frame_base_is_cfa(die, &function->frame_base_register);
}

/* A list's first entry is the one for the function's entry, if any is. */
static void read_passing(const struct attribute_value *location, uint64_t entry, bool base_is_cfa,
			 struct parameter *parameter)
{
	struct list_walk list = list_of_locations(entry ? location : NULL);
	struct operations operations;
	const struct operation *ops = operations.list;
	uint16_t reg;

	if (!list_next(&list) || list.range.start > entry || list.range.end < entry ||
	    !operations_read(&operations, location->unit, list.expression) || operations.count != 1)
		return;
	if (read_register(ops, &reg)) {
		parameter->passed = PASSED_IN_REGISTER;
		parameter->where = reg;
	} else if (ops->code == DW_OP_fbreg && base_is_cfa && ops->number < INT16_MAX) {
		parameter->passed = PASSED_ON_STACK;
		parameter->where = (int32_t)ops->number;
	}
}

struct prototype *die_read_prototype(struct die_types *types, struct die *die, uint64_t entry)
{
	struct prototype *prototype = arena_new(types->arena, struct prototype);
	struct parameter parameters[MAX_PARAMETERS] = { 0 };
	struct attributes attributes;
	struct die origin;
	uint16_t reg;
	bool base_is_cfa = entry && frame_base_is_cfa(die, &reg);

	attributes_read_inherited(&attributes, die);
	prototype->name = attribute_text(&attributes, AT_NAME);
	prototype->result = die_types_of(types, &attributes);
	prototype->language =
		type_language_of(attribute_die(&attributes, AT_ORIGIN, &origin) ? origin.unit : die->unit);
	prototype->follows_abi = attribute_number(&attributes, AT_CONVENTION, DW_CC_normal) == DW_CC_normal &&
				 prototype->language != LANGUAGE_RUST &&
				 prototype->language != LANGUAGE_FORTRAN;
	die_for_each_child (child, die) {
		unsigned tag = die_tag(&child);

		if (tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter)
			continue;
		if (tag != DW_TAG_formal_parameter || prototype->parameter_count == MAX_PARAMETERS)
			break;
		struct parameter *parameter = &parameters[prototype->parameter_count++];
		attributes_read_inherited(&attributes, &child);
		parameter->type = die_types_of(types, &attributes);
		parameter->is_this = prototype->parameter_count == 1 && attribute(&attributes, AT_ARTIFICIAL);
		read_passing(attribute(&attributes, AT_LOCATION), entry, base_is_cfa, parameter);
	}
	prototype->parameters =
		arena_copy(types->arena, parameters, prototype->parameter_count * sizeof *parameters);
	return prototype;
}
