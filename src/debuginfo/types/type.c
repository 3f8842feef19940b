#include "debuginfo/types/type.h"

#include "base/sort.h"
#include "base/table.h"
#include "base/text.h"

/* So many are searched as quickly one by one. */
enum { FEW_MEMBERS = 16 };

const struct type type_void = {
	.name = "void", .bare = &type_void, .alignment = 1, .is_loaded = true, .is_complete = true
};

/* Types are constant to their users; filling in their lazy half changes nothing that they could have seen. */
static struct type *writable(const struct type *type)
{
	return (struct type *)type;
}

/* NonNull, Cell, MaybeUninit, AtomicU32 and the like have just one member that takes room. */
static void mark_wrapped_member(const struct type *type)
{
	static const char *const libraries[] = { "core::", "alloc::", "std::" };
	struct member *only = NULL;

	if (!type_is_aggregate(type) || !type->name || type->has_variants || type->is_variant ||
	    !text_any(text_starts_with, type_name_without_keyword(type->name), libraries))
		return;
	for (uint32_t i = 0; i < type->member_count; i++) {
		if (type->members[i].type->size && only)
			return;
		only = type->members[i].type->size ? (struct member *)&type->members[i] : only;
	}
	if (only)
		only->is_wrapped = true;
}

void type_load(const struct type *type)
{
	writable(type)->is_loaded = true;
	type->loader->load(type->loader, writable(type));

	uint64_t reach = 0;
	for (uint32_t i = 0; i < type->member_count; i++) {
		struct member *member = (struct member *)&type->members[i];
		uint64_t size = member_size(member);

		member->reach = reach =
			MAX(reach, member->offset + (size ? size : type_element(member->type)->size));
		if (member->is_variant && type_is_aggregate(member->type))
			writable(member->type)->is_variant = true;
	}
	if (type->language == LANGUAGE_RUST)
		mark_wrapped_member(type);
}

const struct member *type_members_from(const struct type *type, uint64_t offset)
{
	const struct member *members = type_members(type);

	if (!members || type->member_count <= FEW_MEMBERS)
		return members;
	return members + count_up_to(&members->reach, type->member_count, sizeof *members, offset);
}

const struct member *type_member_at(const struct type *type, uint64_t offset)
{
	const struct member *member = type_members_from(type, offset), *found = NULL;

	if (!member || !type->member_count)
		return NULL;
	const struct member *last = &type->members[type->member_count - 1];
	for (; member <= last && member->offset <= offset && !(found && type->kind == TYPE_UNION); member++)
		if (offset - member->offset < member_size(member))
			found = member;
	return last->offset <= offset && last->type->bare->kind == TYPE_ARRAY ? last : found;
}

const struct type *type_element(const struct type *type)
{
	for (type = type->bare; type->kind == TYPE_ARRAY;)
		type = type->target->bare;
	return type;
}

static const struct type *pointer_at(const struct type *type, uint64_t offset, unsigned *budget)
{
	type = type_element(type);
	if (!*budget || !type->size)
		return NULL;
	--*budget;
	offset %= type->size;
	if (!type_is_aggregate(type))
		return type->kind == TYPE_POINTER && !offset ? type : NULL;

	const struct type *found = NULL;
	for (const struct member *member = type_members_from(type, offset);
	     member && member < type->members + type->member_count && member->offset <= offset; member++) {
		const struct type *other = offset - member->offset < member->type->size
						   ? pointer_at(member->type, offset - member->offset, budget)
						   : NULL;

		if (other && found) /* arms of a union */
			return NULL;
		found = other ? other : found;
	}
	return found;
}

const struct type *type_pointer_at(const struct type *type, uint64_t offset)
{
	unsigned budget = 4 * TYPE_MAX_DEPTH;

	return pointer_at(type, offset, &budget);
}

static uint64_t hash_name(uint64_t hash, const char *name)
{
	return hash_mix(hash, text_hash(name));
}

const char *type_name_without_keyword(const char *name)
{
	static const char *const keywords[] = { "struct ", "class ", "union ", "enum " };

	for (size_t i = 0; name && i < ARRAY_SIZE(keywords); i++)
		if (text_starts_with(name, keywords[i]))
			return name + strlen(keywords[i]);
	return name;
}

void type_finish(struct type *type)
{
	bool is_alias = type->kind == TYPE_TYPEDEF || type->kind == TYPE_QUALIFIED;

	type->bare = is_alias ? type->target->bare : type;
	type->is_loaded =
		!type_is_aggregate(type) && type->kind != TYPE_POINTER && type->kind != TYPE_FUNCTION;
	if (is_alias)
		type->size = type->target->size;
	if (type->kind == TYPE_ARRAY && __builtin_mul_overflow(type->count, type->target->size, &type->size))
		type->size = 0;
	if (type->size > INT64_MAX / 16) /* so that sums of offsets cannot overflow */
		type->size = 0;
	/* C++ lets a declaration say "class" where the definition says "struct". */
	if (type_is_aggregate(type))
		type->key = hash_name(type->kind, type_name_without_keyword(type->name));
	else if (type->kind == TYPE_ARRAY)
		type->key = hash_mix(type->target->bare->key, type->count);
	else
		type->key = type->kind == TYPE_ENUM ? TYPE_INTEGER : type->kind;
}

uint64_t type_identity(const struct type *type)
{
	if (type->identity || type == &type_void)
		return type->identity;
	uint64_t hash = hash_mix(type->key, type->size);

	if (type_is_aggregate(type)) {
		const struct member *members = type_members(type);

		array_for_each (member, members, type->member_count) {
			hash = hash_mix(hash_name(hash, member->name),
					8 * member->offset + member->bit_offset);
			hash = hash_mix(hash, member_size(member));
		}
	} else {
		struct buffer spelling = { 0 };

		type_declare(&spelling, type, NULL);
		hash = hash_name(hash, buffer_string(&spelling));
		buffer_deinit(&spelling);
	}
	return writable(type)->identity = hash | 1;
}

/* Loads what a declarator passes through. `budget` bounds the work where damaged types form a cycle. */
static void load_spelling(const struct type *type, unsigned *budget)
{
	for (; type && *budget && !type_is_aggregate(type); type = type_target(type)) {
		--*budget;
		for (uint32_t i = 0; type_members(type) && i < type->member_count; i++)
			load_spelling(type->members[i].type, budget);
	}
}

enum { SPELLING_BUDGET = 256 };

static uint32_t scalar_alignment(const struct type *type)
{
	uint64_t largest = type->loader->pointer_size == 4 && !type->is_vector ? 4 : 16;

	return type->size ? MIN(type->size & -type->size, largest) : 1;
}

static void complete(const struct type *constant, unsigned depth);

static uint32_t complete_members(struct type *type, unsigned depth)
{
	uint32_t alignment = 1;

	for (uint32_t i = 0; type_members(type) && i < type->member_count; i++) {
		struct member *member = (struct member *)&type->members[i];

		complete(member->type, depth + 1);
		/* Only damaged data nests a type in itself. Cutting it here keeps every later walk finite. */
		if (!member->type->alignment || !type_element(member->type)->alignment)
			member->type = &type_void;
		type->is_packed |= !member->bit_size && member->offset % member->type->alignment;
		alignment = MAX(alignment, MAX(member->alignment, member->type->alignment));
	}
	type->is_packed |= type->size % alignment != 0;
	return type->is_packed ? 1 : alignment;
}

/* A type's alignment is 0 while it is being completed. */
static void complete(const struct type *constant, unsigned depth)
{
	struct type *type = writable(constant);
	unsigned budget = SPELLING_BUDGET;

	if (type->is_complete || depth > 4 * TYPE_MAX_DEPTH)
		return;
	uint32_t asked = type->alignment, natural;
	type->is_complete = true;
	type->alignment = 0;
	load_spelling(type, &budget);
	if (type_is_aggregate(type)) {
		natural = complete_members(type, depth);
	} else if (type != type->bare || (type->kind == TYPE_ARRAY && !type->is_vector)) {
		complete(type->target, depth + 1);
		natural = type->target->alignment;
	} else {
		natural = scalar_alignment(type);
	}
	type->alignment = asked ? asked : natural;
}

void type_complete(const struct type *type)
{
	complete(type, 0);
}

/* A declarator grows outwards from the name, so it is printed in two halves. */
struct declaration_text {
	struct buffer *out;
	unsigned budget;
};

static bool is_plain_pointer(const struct type *type)
{
	return type->kind == TYPE_POINTER && type->language != LANGUAGE_RUST;
}

static bool needs_brackets(const struct type *pointer)
{
	const struct type *target = type_target(pointer);

	while (target->kind == TYPE_QUALIFIED)
		target = target->target;
	return target->kind == TYPE_ARRAY || target->kind == TYPE_FUNCTION;
}

static void declare(struct declaration_text *declarator, const struct type *type, const char *name);

static const char *own_name(const struct type *type)
{
	if (type->name)
		return type->name;
	return type->kind == TYPE_UNION	 ? "(anonymous union)"
	       : type->kind == TYPE_ENUM ? "(anonymous enum)"
					 : "(anonymous struct)";
}

static void add_left(struct declaration_text *declarator, const struct type *type)
{
	struct buffer *out = declarator->out;

	if (!declarator->budget)
		return;
	declarator->budget--;
	if (is_plain_pointer(type)) {
		add_left(declarator, type_target(type));
		buffer_text(out, needs_brackets(type) ? " (" : "");
		buffer_text(out, type->name);
	} else if (type->kind == TYPE_QUALIFIED && is_plain_pointer(type->bare) &&
		   type->target->kind != TYPE_TYPEDEF) {
		add_left(declarator, type->target);
		buffer_printf(out, " %s", type->name);
	} else if (type->kind == TYPE_QUALIFIED) {
		/* gcc qualifies both an array and its elements. */
		if (type->target->kind != TYPE_ARRAY || type->target->target->name != type->name)
			buffer_printf(out, "%s ", type->name);
		add_left(declarator, type->target);
	} else if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION) {
		add_left(declarator, type_target(type));
	} else {
		buffer_text(out, own_name(type));
	}
}

static void add_parameters(struct declaration_text *declarator, const struct type *function)
{
	buffer_char(declarator->out, '(');
	for (uint32_t i = 0; type_members(function) && i < function->member_count && declarator->budget;
	     i++) {
		buffer_text(declarator->out, i ? ", " : "");
		declare(declarator, function->members[i].type, NULL);
	}
	if (function->member_count)
		buffer_text(declarator->out, function->is_variadic ? ", ...)" : ")");
	else
		buffer_text(declarator->out, function->is_variadic ? ")" : "void)");
}

static void add_right(struct declaration_text *declarator, const struct type *type)
{
	for (; declarator->budget; type = type_target(type)) {
		declarator->budget--;
		if (is_plain_pointer(type))
			buffer_text(declarator->out, needs_brackets(type) ? ")" : "");
		else if (type->kind == TYPE_ARRAY && type->count)
			buffer_printf(declarator->out, "[%ju]", (uintmax_t)type->count);
		else if (type->kind == TYPE_ARRAY)
			buffer_text(declarator->out, "[]");
		else if (type->kind == TYPE_FUNCTION)
			add_parameters(declarator, type);
		else if (type->kind != TYPE_QUALIFIED)
			break;
	}
}

static void declare(struct declaration_text *declarator, const struct type *type, const char *name)
{
	struct buffer *out = declarator->out;

	add_left(declarator, type);
	if (name) {
		bool is_in_brackets = out->size >= 2 && memcmp(out->data + out->size - 2, "(*", 2) == 0;

		buffer_text(out, is_in_brackets ? "" : " ");
		buffer_text(out, name);
	}
	add_right(declarator, type);
}

void type_declare(struct buffer *out, const struct type *type, const char *name)
{
	declare(&(struct declaration_text){ out, SPELLING_BUDGET }, type, name);
}
