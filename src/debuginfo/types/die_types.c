#include "debuginfo/types/die_types.h"

#include "debuginfo/dwarf/operations.h"
#include "debuginfo/dwarf/templates.h"
#include "debuginfo/types/containers.h"
#include "debuginfo/types/descriptors.h"

enum { MAX_CHAIN = 64, MAX_DIMENSIONS = 16 };

struct converted_die {
	const void *die;
	const struct type *type;
};

typedef VEC(struct member) member_list;

enum type_language type_language_of(const struct dwarf_unit *unit)
{
	static const enum type_language languages[] = { [UNIT_C] = LANGUAGE_C,
							[UNIT_CXX] = LANGUAGE_CXX,
							[UNIT_RUST] = LANGUAGE_RUST,
							[UNIT_FORTRAN] = LANGUAGE_FORTRAN };

	return unit->family >= UNIT_C && unit->family <= UNIT_FORTRAN ? languages[unit->family]
								      : LANGUAGE_OTHER;
}

static const char *qualified_name(struct die_types *types, const struct die *die,
				  const struct attributes *attributes, const char *keyword)
{
	struct die declaration;
	const struct die *place = attribute_die(attributes, AT_ORIGIN, &declaration) ? &declaration : die;
	const char *name = place == die ? attribute_text(attributes, AT_NAME) : die_name(place);
	bool is_in_c = place->unit->family == UNIT_C;
	struct buffer text = { 0 };

	if (!name || (is_in_c && !*keyword))
		return name;
	buffer_text(&text, keyword);
	if (is_in_c) {
		buffer_text(&text, name);
	} else {
		template_add_scopes(&text, &types->scopes, place);
		template_add_name(&text, &types->scopes, place, name);
	}
	return buffer_move_to_arena(&text, types->arena);
}

static const struct type *convert(struct die_types *types, const struct die *die, unsigned depth);

static const struct type *convert_target(struct die_types *types, const struct attributes *attributes,
					 unsigned depth)
{
	struct die target;

	return attribute_die(attributes, AT_TYPE, &target) ? convert(types, &target, depth + 1) : &type_void;
}

/* 0 if a bound is only known at run time. */
static uint64_t count_of(const struct attributes *bounds, enum type_language language)
{
	enum { VARYING = INT32_MIN };
	uint64_t lower = attribute(bounds, AT_LOWER_BOUND) ? attribute_number(bounds, AT_LOWER_BOUND, VARYING)
							   : language == LANGUAGE_FORTRAN;
	uint64_t upper = attribute_number(bounds, AT_UPPER_BOUND, VARYING);

	return attribute_number(bounds, AT_COUNT,
				lower == (uint64_t)VARYING || upper == (uint64_t)VARYING ? 0
											 : upper - lower + 1);
}

/* One DIE with several dimensions becomes an array of arrays. Fortran's first is the innermost. */
static void fill_array(struct die_types *types, struct type *type, struct die die)
{
	uint64_t counts[MAX_DIMENSIONS] = { 0 };
	unsigned dimensions = 0;

	die_for_each_child (child, &die) {
		struct attributes bounds;

		if (die_tag(&child) != DW_TAG_subrange_type || dimensions == MAX_DIMENSIONS)
			continue;
		attributes_read(&bounds, &child);
		counts[dimensions++] = count_of(&bounds, type->language);
	}
	for (unsigned level = 0; level < dimensions; level++) {
		if (level) {
			struct type *row = arena_copy(types->arena, type, sizeof *type);

			type_finish(row);
			type->target = row;
		}
		type->count = counts[type->language == LANGUAGE_FORTRAN ? level : dimensions - 1 - level];
	}
}

/* A struct with no name of its own takes that of its typedef. */
static void fill_typedef(struct type *type)
{
	const struct type *bare = type->target->bare;

	if (type_is_aggregate(bare) && !bare->name) {
		*type = (struct type){ .kind = bare->kind,
				       .language = bare->language,
				       .name = type->name,
				       .size = bare->size,
				       .alignment = type->alignment,
				       .loader = bare->loader,
				       .origin = { bare->origin[0], bare->origin[1], bare->origin[2] } };
	}
}

static const struct tag_meaning {
	uint16_t tag;
	uint8_t kind;
	const char *word; /* the keyword before a name, or all of the name */
} tag_meanings[] = {
	{ DW_TAG_pointer_type, TYPE_POINTER, "*" },
	{ DW_TAG_typedef, TYPE_TYPEDEF, "" },
	{ DW_TAG_structure_type, TYPE_STRUCT, "struct " },
	{ DW_TAG_const_type, TYPE_QUALIFIED, "const" },
	{ DW_TAG_base_type, TYPE_INTEGER, "" },
	{ DW_TAG_array_type, TYPE_ARRAY, NULL },
	{ DW_TAG_union_type, TYPE_UNION, "union " },
	{ DW_TAG_class_type, TYPE_STRUCT, "class " },
	{ DW_TAG_enumeration_type, TYPE_ENUM, "enum " },
	{ DW_TAG_subroutine_type, TYPE_FUNCTION, NULL },
	{ DW_TAG_reference_type, TYPE_POINTER, "&" },
	{ DW_TAG_rvalue_reference_type, TYPE_POINTER, "&&" },
	{ DW_TAG_volatile_type, TYPE_QUALIFIED, "volatile" },
	{ DW_TAG_restrict_type, TYPE_QUALIFIED, "__restrict" },
	{ DW_TAG_atomic_type, TYPE_QUALIFIED, "_Atomic" },
	{ DW_TAG_ptr_to_member_type, TYPE_INTEGER, "" },
	{ DW_TAG_unspecified_type, TYPE_INTEGER, "" },
	{ DW_TAG_string_type, TYPE_INTEGER, "character" },
};

static void fill_scalar(struct die_types *types, struct type *type, const struct attributes *attributes,
			unsigned depth)
{
	uint64_t encoding = attribute_number(attributes, AT_ENCODING, 0);

	if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float || encoding == DW_ATE_decimal_float)
		type->kind = TYPE_FLOAT;
	type->name = attribute_text(attributes, AT_NAME);
	if (type->name)
		return;
	/* A pointer to a member; one to a method is two words. */
	type->name = "(pointer to member)";
	type->size = types->loader.pointer_size
		     << (convert_target(types, attributes, depth)->kind == TYPE_FUNCTION);
}

static void fill(struct die_types *types, struct type *type, const struct die *die,
		 const struct attributes *attributes, const char *word, unsigned depth)
{
	switch (type->kind) {
	case TYPE_POINTER:
		type->size = types->loader.pointer_size;
		type->name = type->language == LANGUAGE_RUST ? attribute_text(attributes, AT_NAME) : NULL;
		type->name = type->name ? type->name : word;
		break;
	case TYPE_INTEGER:
		if (*word)
			type->name = word;
		else
			fill_scalar(types, type, attributes, depth);
		break;
	case TYPE_QUALIFIED:
		type->name = word;
		type->target = convert_target(types, attributes, depth);
		break;
	case TYPE_ARRAY:
		type->is_vector = attribute(attributes, AT_VECTOR);
		type->target = convert_target(types, attributes, depth);
		fill_array(types, type, *die);
		break;
	case TYPE_TYPEDEF:
		type->name = qualified_name(types, die, attributes, word);
		type->target = convert_target(types, attributes, depth);
		fill_typedef(type);
		break;
	case TYPE_FUNCTION:
		break;
	default:
		type->name = qualified_name(types, die, attributes, word);
		type->is_declaration = attribute(attributes, AT_DECLARATION);
	}
}

static const struct type *make_type(struct die_types *types, const struct die *die, unsigned depth)
{
	const struct tag_meaning *meaning = tag_meanings;
	struct attributes attributes;
	struct die definition;
	unsigned tag = die_tag(die);

	while (meaning->tag != tag)
		if (++meaning == tag_meanings + ARRAY_SIZE(tag_meanings))
			return &type_void;
	attributes_read(&attributes, die);
	if (attribute_die(&attributes, AT_SIGNATURE, &definition))
		return convert(types, &definition, depth + 1);

	struct type *type = arena_new(types->arena, struct type);
	type->kind = meaning->kind;
	type->language = type_language_of(die->unit);
	type->size = attribute_number(&attributes, AT_BYTE_SIZE, 0);
	type->alignment = attribute_number(&attributes, AT_ALIGNMENT, 0);
	type->loader = &types->loader;
	type->origin[0] = die->at;
	type->origin[1] = die->unit;
	type->origin[2] = die->abbreviation;
	if (type->kind == TYPE_ARRAY && attribute(&attributes, AT_DATA_LOCATION)) {
		type->target = convert_target(types, &attributes, depth);
		return descriptor_of(type, *die, types->arena);
	}
	fill(types, type, die, &attributes, meaning->word, depth);
	type_finish(type);
	if (type_is_aggregate(type) && !type->name)
		type->key = hash_mix(type->key, attribute_number(&attributes, AT_DECL_LINE, 0));
	return type;
}

static const struct type *convert(struct die_types *types, const struct die *die, unsigned depth)
{
	const void *key = die->at;
	bool is_new;

	if (depth > MAX_CHAIN)
		return &type_void;
	struct converted_die *entry = table_insert(&types->by_die, &key, &is_new);
	if (!is_new)
		return entry->type;
	size_t index = table_index(&types->by_die, entry);
	entry->type = &type_void; /* what a typedef of itself will find */
	const struct type *type = make_type(types, die, depth);
	((struct converted_die *)table_at(&types->by_die, index))->type = type;
	return type;
}

const struct type *die_types_get(struct die_types *types, const struct die *die)
{
	return convert(types, die, 0);
}

const struct type *die_types_of(struct die_types *types, const struct attributes *attributes)
{
	return convert_target(types, attributes, 0);
}

/* `type` with another at its core, under the same typedefs, qualifiers and array bounds. */
static const struct type *with_element(const struct type *type, const struct type *element,
				       struct arena *arena)
{
	if (type_element(type) == type)
		return element;
	struct type *copy = arena_copy(arena, type, sizeof *type);

	copy->target = with_element(type->target, element, arena);
	copy->is_complete = false;
	copy->alignment = 0;
	type_finish(copy);
	return copy;
}

/*
 * C++ compilers describe a class only in the unit that has its vtable, its constructor or its template's
 * instance. Elsewhere even a member or a base of that class is just declared.
 */
static const struct type *defined_type_of(struct die_types *types, const struct attributes *attributes)
{
	const struct type *type = die_types_of(types, attributes), *element = type_element(type);
	const struct type *definition =
		element->is_declaration ? types->define(types->definer, element) : element;

	return definition == element ? type : with_element(type, definition, types->arena);
}

/* A member whose class no unit describes, as std::string often is not, reaches up to the next one. */
static void size_undescribed(struct die_types *types, struct type *type, member_list *members)
{
	for (size_t i = 0; i < members->count; i++) {
		struct member *member = &members->items[i];
		uint64_t end = i + 1 < members->count	? member[1].offset
			       : type->has_virtual_base ? 0
							: type->size;

		if (!type_element(member->type)->is_declaration)
			continue;
		type->has_undescribed_member = true;
		if (!member->type->bare->is_declaration || end <= member->offset ||
		    (i && member[-1].offset + member_size(&member[-1]) > member->offset))
			continue;
		struct type *sized = arena_copy(types->arena, member->type->bare, sizeof *sized);
		sized->size = end - member->offset;
		uint64_t multiples = member->offset | sized->size | types->loader.pointer_size;
		sized->alignment = multiples & -multiples;
		type_finish(sized);
		member->type = with_element(member->type, sized, types->arena);
	}
}

/* False for a virtual base, whose place is computed at run time. */
static bool read_member_offset(const struct attributes *attributes, uint64_t *offset)
{
	const struct attribute_value *location = attribute(attributes, AT_MEMBER_LOCATION);
	struct operations operations;

	*offset = attribute_number(attributes, AT_MEMBER_LOCATION, location ? UINT64_MAX : 0);
	if (operations_of(&operations, location) && operations.count == 1 &&
	    operations.list->code == DW_OP_plus_uconst)
		*offset = operations.list->number;
	return *offset <= INT64_MAX / 16;
}

static void place_bit_field(const struct die_types *types, struct member *member,
			    const struct attributes *attributes)
{
	uint64_t bit = attribute_number(attributes, AT_DATA_BIT_OFFSET, 8 * member->offset);

	/* Before DWARF 4 the place is counted from the most significant bit of a storage unit. */
	if (attribute(attributes, AT_BIT_OFFSET)) {
		uint64_t unit = 8 * attribute_number(attributes, AT_BYTE_SIZE, member->type->size);
		uint64_t from_top = attribute_number(attributes, AT_BIT_OFFSET, 0);

		bit += types->big_endian ? from_top : unit - from_top - member->bit_size;
	}
	member->offset = bit / 8 % (INT64_MAX / 16);
	member->bit_offset = bit % 8;
}

/* `variant` is the DIE around a member that is one; else NULL. */
static void add_member(struct die_types *types, struct type *type, const struct die *die,
		       const struct die *variant, member_list *members)
{
	struct attributes attributes;
	struct member member = { .is_base = die_tag(die) == DW_TAG_inheritance, .is_variant = variant };

	if (variant) {
		attributes_read(&attributes, variant);
		member.has_tag_value = attribute(&attributes, AT_TAG_VALUE);
		member.tag_value = attribute_number(&attributes, AT_TAG_VALUE, 0);
		type->has_variants = true;
	}
	attributes_read(&attributes, die);
	if (attribute(&attributes, AT_DECLARATION)) /* a static member */
		return;
	if (!read_member_offset(&attributes, &member.offset)) {
		type->has_virtual_base = true;
		return;
	}
	member.name = attribute_text(&attributes, AT_NAME);
	member.type = type_is_aggregate(type) ? defined_type_of(types, &attributes)
					      : die_types_of(types, &attributes);
	member.alignment = attribute_number(&attributes, AT_ALIGNMENT, 0);
	member.is_artificial = attribute(&attributes, AT_ARTIFICIAL);
	member.bit_size = attribute_number(&attributes, AT_BIT_SIZE, 0);
	if (member.bit_size)
		place_bit_field(types, &member, &attributes);
	if (member.is_artificial && !member.name)
		member.name = "(tag)";

	/* Nearly always in order already; Rust lists members as the source does. */
	size_t at = members->count;
	vec_reserve(members, at + 1);
	for (members->count++;
	     at && members->items[at - 1].offset > member.offset && members->count - at < 4096; at--)
		members->items[at] = members->items[at - 1];
	members->items[at] = member;
}

static void add_members(struct die_types *types, struct type *type, struct die *die, unsigned depth,
			member_list *members)
{
	die_for_each_child (child, die) {
		unsigned tag = die_tag(&child);

		if (tag == DW_TAG_member || tag == DW_TAG_inheritance || tag == DW_TAG_formal_parameter)
			add_member(types, type, &child, depth == 2 ? die : NULL, members);
		else if (tag == (depth ? DW_TAG_variant : DW_TAG_variant_part) && depth < 2)
			add_members(types, type, &child, depth + 1, members);
		else if (tag == DW_TAG_unspecified_parameters)
			type->is_variadic = true;
	}
}

static void show_elements(struct die_types *types, struct type *type, struct die die)
{
	struct attributes attributes;

	die_for_each_child (child, &die) {
		if (die_tag(&child) != DW_TAG_template_type_parameter)
			continue;
		attributes_read(&attributes, &child);
		container_show_elements(type, defined_type_of(types, &attributes), types->arena);
		return;
	}
}

static void load(struct type_loader *loader, struct type *type)
{
	struct die_types *types = (struct die_types *)loader;
	struct die die = die_of_type(type);
	member_list members = { 0 };

	if (!type_is_aggregate(type)) {
		struct attributes attributes;

		attributes_read(&attributes, &die);
		type->target = die_types_of(types, &attributes);
	}
	if (type->kind == TYPE_POINTER)
		return;
	add_members(types, type, &die, 0, &members);
	if (type_is_aggregate(type))
		size_undescribed(types, type, &members);
	type->members = vec_move_to_arena(&members, types->arena);
	type->member_count = members.count;
	if (container_hides_elements(type))
		show_elements(types, type, die_of_type(type));
}

void die_types_init(struct die_types *types, struct binary_format format, type_definer *define, void *definer,
		    struct arena *arena)
{
	*types = (struct die_types){
		.loader = { load, format.is_64_bit ? 8 : 4 },
		.define = define,
		.definer = definer,
		.arena = arena,
		.big_endian = format.big_endian,
		.by_die = TABLE_OF(struct converted_die, die),
		.definitions = TABLE_OF(struct defined_type, key),
	};
}

void die_types_deinit(struct die_types *types)
{
	scope_finder_deinit(&types->scopes);
	table_deinit(&types->by_die);
	table_deinit(&types->definitions);
}
