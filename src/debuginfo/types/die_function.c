#include "debuginfo/types/die_function.h"

#include "base/sort.h"
#include "base/vec.h"

enum { MAX_SCOPE_DEPTH = UINT8_MAX, MAX_PARAMETERS = 16 };

struct scope {
	Dwarf_Die *die;
	unsigned depth;
	const struct range *ranges; /* read on first use */
	uint32_t range_count;
};

struct walk {
	struct die_types *types;
	struct arena *arena;
	VEC(struct known_pointer) pointers;
	VEC(struct call_site) calls;
	bool has_variables;
};

/* One entry of a variable's location. */
struct location {
	Dwarf_Attribute *attribute;
	const struct type *type;
	struct known_pointer pointer; /* with the ranges and the name */
};

static const struct scope *scope_with_ranges(struct walk *walk, struct scope *scope)
{
	VEC(struct range) ranges = { 0 };
	Dwarf_Addr base, start, end;

	if (scope->ranges)
		return scope;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(scope->die, at, &base, &start, &end)) > 0;)
		vec_push(&ranges, (struct range){ start, end });
	scope->ranges = arena_copy(walk->arena, ranges.items, ranges.count * sizeof *ranges.items);
	scope->range_count = ranges.count;
	vec_deinit(&ranges);
	return scope;
}

static bool read_register(const Dwarf_Op *op, uint16_t *reg)
{
	*reg = op->atom == DW_OP_regx ? op->number : (Dwarf_Word)op->atom - DW_OP_reg0;
	return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

static bool read_base(Dwarf_Attribute *attribute, const Dwarf_Op *op, struct known_pointer *pointer)
{
	Dwarf_Attribute inner;
	Dwarf_Op *ops;
	size_t count;

	pointer->base = BASE_REGISTER;
	pointer->offset = (int64_t)(op->atom == DW_OP_bregx ? op->number2 : op->number);
	pointer->reg = op->atom == DW_OP_bregx ? op->number : (Dwarf_Word)op->atom - DW_OP_breg0;
	if (op->atom == DW_OP_bregx || (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31))
		return true;
	pointer->base = BASE_FRAME;
	if (op->atom == DW_OP_fbreg)
		return true;
	pointer->base = BASE_ENTRY_REGISTER;
	pointer->offset = 0;
	return (op->atom == DW_OP_entry_value || op->atom == DW_OP_GNU_entry_value) &&
	       dwarf_getlocation_attr(attribute, op, &inner) == 0 &&
	       dwarf_getlocation(&inner, &ops, &count) == 0 && count == 1 &&
	       read_register(ops, &pointer->reg);
}

/* Reads "plus or minus a constant" at `op`. Returns what follows, or `op` if it is something else. */
static const Dwarf_Op *read_addition(const Dwarf_Op *op, const Dwarf_Op *end, int64_t *sum)
{
	uint64_t constant = op->number;

	if (op->atom == DW_OP_plus_uconst) {
		*sum = (int64_t)(*sum + constant);
		return op + 1;
	}
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		constant = op->atom - DW_OP_lit0;
	else if (op->atom < DW_OP_const1u || op->atom > DW_OP_consts)
		return op;
	if (op + 1 == end || (op[1].atom != DW_OP_plus && op[1].atom != DW_OP_minus))
		return op;
	*sum = (int64_t)(op[1].atom == DW_OP_plus ? *sum + constant : *sum - constant);
	return op + 2;
}

/* False unless the expression has the form of a known pointer. */
static bool read_expression(Dwarf_Attribute *attribute, const Dwarf_Op *op, const Dwarf_Op *end,
			    struct known_pointer *pointer)
{
	if (op + 1 == end && read_register(op, &pointer->reg))
		return true;
	if (op == end || !read_base(attribute, op++, pointer))
		return false;
	pointer->is_home = end[-1].atom != DW_OP_stack_value;
	for (end -= !pointer->is_home; op < end;) {
		const Dwarf_Op *next =
			read_addition(op, end, pointer->is_loaded ? &pointer->addend : &pointer->offset);

		if (next == op && (op->atom != DW_OP_deref || pointer->is_loaded))
			return false;
		pointer->is_loaded |= next == op;
		op = next == op ? op + 1 : next;
	}
	/* The word at an address is a variable that lives there. */
	if (pointer->is_loaded && !pointer->is_home && !pointer->addend) {
		pointer->is_loaded = false;
		pointer->is_home = true;
	}
	return pointer->offset == (int32_t)pointer->offset && pointer->addend == (int32_t)pointer->addend;
}

static void add_piece(struct walk *walk, const struct location *location, const Dwarf_Op *op,
		      const Dwarf_Op *end, uint64_t offset, uint64_t size)
{
	struct known_pointer pointer = location->pointer;

	if (!read_expression(location->attribute, op, end, &pointer))
		return;
	if (pointer.is_home) {
		struct known_pointer home = pointer;

		home.target = location->type;
		home.piece_offset = offset;
		home.piece_size = size;
		vec_push(&walk->pointers, home);
		if (pointer.is_loaded || (!size && location->type->bare->kind != TYPE_POINTER))
			return;
		pointer.is_home = false;
		pointer.is_loaded = true;
	}
	const struct type *type = type_pointer_at(location->type, offset);
	if (type && type_target(type)->bare->kind != TYPE_VOID) {
		pointer.target = type->target;
		vec_push(&walk->pointers, pointer);
	}
}

static void add_location(struct walk *walk, const struct location *location, const Dwarf_Op *ops,
			 size_t count)
{
	const Dwarf_Op *first = ops;
	uint64_t offset = 0;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (op->atom == DW_OP_bit_piece)
			return;
		if (op->atom != DW_OP_piece)
			continue;
		add_piece(walk, location, first, op, offset, op->number);
		offset += op->number;
		first = op + 1;
	}
	if (first == ops)
		add_piece(walk, location, ops, ops + count, 0, 0);
}

static void add_variable(struct walk *walk, Dwarf_Die *die, struct scope *scope)
{
	struct attributes attributes;
	Dwarf_Addr base, start, end;
	Dwarf_Block block;
	Dwarf_Op *ops;
	size_t count;

	walk->has_variables = true;
	if (!dwarf_hasattr(die, DW_AT_location))
		return;
	attributes_read_inherited(&attributes, die);
	struct location location = { attribute(&attributes, AT_LOCATION),
				     die_types_of(walk->types, &attributes),
				     { .name = attribute_text(&attributes, AT_NAME),
				       .depth = scope->depth } };
	enum type_kind kind = location.type->bare->kind;

	if (location.attribute && dwarf_formblock(location.attribute, &block) == 0) {
		location.pointer.ranges = scope_with_ranges(walk, scope)->ranges;
		location.pointer.range_count = scope->range_count;
		if (dwarf_getlocation(location.attribute, &ops, &count) == 0)
			add_location(walk, &location, ops, count);
		return;
	}
	/* A number that moves about is in memory only as a spill, and such lists are half of all. */
	if (kind == TYPE_INTEGER || kind == TYPE_FLOAT || kind == TYPE_ENUM)
		return;
	location.pointer.range_count = 1;
	for (ptrdiff_t at = 0;
	     (at = dwarf_getlocations(location.attribute, at, &base, &start, &end, &ops, &count)) > 0;) {
		location.pointer.ranges =
			arena_copy(walk->arena, &(struct range){ start, end }, sizeof(struct range));
		add_location(walk, &location, ops, count);
	}
}

static void add_call(struct walk *walk, Dwarf_Die *die)
{
	struct attributes attributes;
	struct call_site call;

	attributes_read(&attributes, die);
	Dwarf_Attribute *address =
		attribute(&attributes, attribute(&attributes, AT_RETURN_PC) ? AT_RETURN_PC : AT_LOW_PC);
	if (address && dwarf_formaddr(address, &call.return_address) == 0 &&
	    (attribute_die(&attributes, AT_CALL_ORIGIN, &call.callee) ||
	     attribute_die(&attributes, AT_ORIGIN, &call.callee)))
		vec_push(&walk->calls, call);
}

static void walk_scope(struct walk *walk, Dwarf_Die *die, unsigned depth)
{
	struct scope scope = { .die = die, .depth = depth };

	die_for_each_child(child, die)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter)
			add_variable(walk, &child, &scope);
		else if (tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site)
			add_call(walk, &child);
		else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
			  tag == DW_TAG_GNU_formal_parameter_pack) &&
			 depth < MAX_SCOPE_DEPTH)
			walk_scope(walk, &child, depth + 1);
	}
}

/* False if the frame base is a register, which `*reg` then gets. */
static bool frame_base_is_cfa(Dwarf_Die *die, uint16_t *reg)
{
	Dwarf_Attribute base;
	Dwarf_Op *ops;
	size_t count;

	*reg = UINT16_MAX;
	if (!dwarf_attr(die, DW_AT_frame_base, &base))
		return false;
	if (dwarf_getlocation(&base, &ops, &count) != 0)
		return true; /* a list, which is how gcc spells the CFA in DWARF 2 */
	if (count != 1)
		return false;
	if (!read_register(ops, reg))
		*reg = UINT16_MAX;
	return ops->atom == DW_OP_call_frame_cfa;
}

void die_read_function(struct die_types *types, Dwarf_Die *die, struct arena *arena,
		       struct function_debug *function)
{
	struct walk walk = { .types = types, .arena = arena };

	walk_scope(&walk, die, 0);
	sort_by_key(walk.calls.items, walk.calls.count, sizeof *walk.calls.items);
	function->pointers =
		arena_copy(arena, walk.pointers.items, walk.pointers.count * sizeof *walk.pointers.items);
	function->pointer_count = walk.pointers.count;
	function->calls = arena_copy(arena, walk.calls.items, walk.calls.count * sizeof *walk.calls.items);
	function->has_variables = walk.has_variables;
	function->call_count = walk.calls.count;
	function->frame_base_is_cfa = frame_base_is_cfa(die, &function->frame_base_register);
	vec_deinit(&walk.pointers);
	vec_deinit(&walk.calls);
}

/* A list's first entry is the one for the function's entry, if any is. */
static void read_passing(Dwarf_Attribute *location, uint64_t entry, bool base_is_cfa,
			 struct parameter *parameter)
{
	Dwarf_Addr base, start, end;
	Dwarf_Op *ops;
	size_t count;
	uint16_t reg;

	if (!entry || !location || dwarf_getlocations(location, 0, &base, &start, &end, &ops, &count) <= 0 ||
	    count != 1 || start > entry || end < entry)
		return;
	if (read_register(ops, &reg)) {
		parameter->passed = PASSED_IN_REGISTER;
		parameter->where = reg;
	} else if (ops->atom == DW_OP_fbreg && base_is_cfa && ops->number < INT16_MAX) {
		parameter->passed = PASSED_ON_STACK;
		parameter->where = (int32_t)ops->number;
	}
}

struct prototype *die_read_prototype(struct die_types *types, Dwarf_Die *die, uint64_t entry)
{
	struct prototype *prototype = arena_new(types->arena, struct prototype);
	struct parameter parameters[MAX_PARAMETERS] = { 0 };
	struct attributes attributes;
	Dwarf_Die origin;
	uint16_t reg;
	bool base_is_cfa = entry && frame_base_is_cfa(die, &reg);

	attributes_read_inherited(&attributes, die);
	prototype->name = attribute_text(&attributes, AT_NAME);
	prototype->result = die_types_of(types, &attributes);
	prototype->language = die_language(attribute_die(&attributes, AT_ORIGIN, &origin) ? &origin : die);
	prototype->follows_abi = attribute_number(&attributes, AT_CONVENTION, DW_CC_normal) == DW_CC_normal &&
				 prototype->language != LANGUAGE_RUST;
	die_for_each_child(child, die)
	{
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter)
			continue;
		if (tag != DW_TAG_formal_parameter || prototype->parameter_count == MAX_PARAMETERS)
			break;
		struct parameter *parameter = &parameters[prototype->parameter_count++];
		attributes_read_inherited(&attributes, &child);
		parameter->type = die_types_of(types, &attributes);
		read_passing(attribute(&attributes, AT_LOCATION), entry, base_is_cfa, parameter);
	}
	prototype->parameters =
		arena_copy(types->arena, parameters, prototype->parameter_count * sizeof *parameters);
	return prototype;
}
