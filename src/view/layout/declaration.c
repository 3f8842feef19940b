#include "view/layout/declaration.h"

#include "base/text.h"
#include "view/layout/rewrite.h"

/* Debug data gives the line of the name or of the brace, and the keyword may stand a little before. */
enum { LINES_BEFORE = 2 };

/* Damaged types can nest nameless ones exponentially. */
enum { LONGEST_DECLARATION = 1 << 22 };

struct whole_source source_text_whole(const struct source_text *source)
{
	/* Lines that a recording holds are no whole file. */
	if (!source || !source->file || !source_text_line_count(source))
		return (struct whole_source){ 0 };
	struct span last = source_text_line(source, source_text_line_count(source));

	return (struct whole_source){ (const char *)source_text_line(source, 1).data,
				      (const char *)last.data + last.size };
}

bool declaration_find(struct type_definition *definition, const struct type *type, uint32_t line_number,
		      const struct source_text *source, struct arena *arena)
{
	if (type->language != LANGUAGE_C && type->language != LANGUAGE_CXX)
		return false;
	const char *end = source_text_whole(source).end;

	for (uint32_t back = 0; end && back <= LINES_BEFORE && back < line_number; back++) {
		struct span line = source_text_line(source, line_number - back);

		if (!line.size)
			continue;
		if (definition_read(definition, type, (const char *)line.data, end, arena))
			return true;
		definition_deinit(definition);
	}
	return false;
}

static void write_member(struct buffer *out, const struct member *member, unsigned depth);

static void write_nameless(struct buffer *out, const struct type *type, unsigned depth)
{
	static const char *const integers[] = { "unsigned char", "unsigned short", "unsigned int",
						"unsigned long long" };

	if (type->kind == TYPE_ENUM) {
		buffer_text(out, integers[__builtin_ctzll(type->size | 8)]);
		return;
	}
	type_complete(type);
	buffer_text(out, type->kind == TYPE_UNION ? "union {\n" : "struct {\n");
	for (uint32_t i = 0;
	     i < type->member_count && depth < TYPE_MAX_DEPTH && out->size < LONGEST_DECLARATION; i++) {
		buffer_repeat(out, '\t', depth + 1);
		write_member(out, &type->members[i], depth + 1);
	}
	buffer_repeat(out, '\t', depth);
	buffer_text(out, type->is_packed ? "} __attribute__((packed))" : "}");
}

/* The struct, union or enum without a name that a declaration starts with, or NULL. */
static const struct type *nameless_in(const struct type *type)
{
	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++, type = type_target(type))
		if (type->kind != TYPE_ARRAY && type->kind != TYPE_POINTER && type->kind != TYPE_QUALIFIED)
			return !type->name && (type_is_aggregate(type) || type->kind == TYPE_ENUM) ? type
												   : NULL;
	return NULL;
}

static void write_member(struct buffer *out, const struct member *member, unsigned depth)
{
	const struct type *nameless = nameless_in(member->type);
	struct buffer spelling = { 0 };

	type_declare(&spelling, member->type, member->name);
	const char *text = buffer_string(&spelling), *gap = nameless ? strstr(text, "(anonymous ") : NULL;
	if (gap) {
		buffer_add(out, text, gap - text);
		write_nameless(out, nameless, depth);
		text = strchr(gap, ')') + 1;
	}
	buffer_text(out, text);
	if (member->bit_size)
		buffer_printf(out, " : %u", member->bit_size);
	if (member->alignment > member->type->alignment)
		buffer_printf(out, " __attribute__((aligned(%u)))", member->alignment);
	buffer_text(out, ";\n");
	buffer_deinit(&spelling);
}

/* Without its keyword, its namespaces and its template arguments. */
static void write_own_name(struct buffer *out, const char *name)
{
	size_t start = out->size;
	unsigned depth = 0;

	for (name = type_name_without_keyword(name); *name; name++) {
		depth += *name == '<';
		if (!depth && *name == ':')
			out->size = start;
		else if (!depth)
			buffer_char(out, *name);
		depth -= depth && *name == '>';
	}
}

static void write_head(struct buffer *out, const struct shape *shape, bool has_tag)
{
	bool is_class = text_starts_with(shape->type->name, "class "), has_base = false, is_virtual = false;

	buffer_text(out, !has_tag ? "typedef struct" : is_class ? "class " : "struct ");
	if (has_tag)
		write_own_name(out, shape->type->name);
	for (uint32_t i = 0; i < shape->inherited; i++) {
		const struct member *member = shape->pieces[i].members;

		is_virtual |= !member->is_base;
		if (member->is_base && member->type->name)
			buffer_printf(out, "%s public %s", has_base ? "," : " :",
				      type_name_without_keyword(member->type->name));
		has_base |= member->is_base;
	}
	buffer_text(out, is_class ? " {\npublic:\n" : " {\n");
	if (!is_virtual)
		return;
	buffer_text(out, "\tvirtual ~");
	write_own_name(out, shape->type->name);
	buffer_text(out, "() {}\n");
}

static void write_from_debug_data(struct buffer *out, const struct advice *advice)
{
	const struct shape *shape = &advice->shape;
	bool has_tag = type_name_without_keyword(shape->type->name) != shape->type->name;
	uint32_t alignment = 1;

	write_head(out, shape, has_tag);
	for (uint32_t i = 0; i < shape->count; i++) {
		const struct piece *piece = &shape->pieces[advice->after.order[i]];

		alignment = MAX(alignment, piece->alignment);
		if (advice->after.padding[advice->after.order[i]]) {
			buffer_char(out, '\t');
			rewrite_padding(out, piece, advice->after.padding[advice->after.order[i]]);
			buffer_char(out, '\n');
		}
		for (uint32_t j = 0; i >= shape->inherited && j < piece->count; j++) {
			buffer_char(out, '\t');
			rewrite_alignment(out, shape, piece);
			write_member(out, &piece->members[j], 1);
		}
	}
	buffer_text(out, shape->type->is_packed ? "} __attribute__((packed))" : "}");
	if (shape->type->alignment > alignment)
		buffer_printf(out, " __attribute__((aligned(%u)))", shape->type->alignment);
	if (!has_tag) {
		buffer_char(out, ' ');
		write_own_name(out, shape->type->name);
	}
	buffer_char(out, ';');
}

struct layout_declaration declaration_of(const struct advice *advice, struct source_location place,
					 const struct type_definition *definition, struct arena *arena)
{
	struct layout_declaration declaration = { .place = place };
	enum type_language language = advice->shape.type->language;
	struct buffer text = { 0 };

	if (language != LANGUAGE_C && language != LANGUAGE_CXX)
		return declaration;
	if (definition && !verdict_changes_layout(advice->verdict))
		buffer_add(&text, definition->start, definition->end - definition->start);
	else if (definition)
		definition_rewrite(&text, definition, &advice->shape, &advice->after, arena);
	if (definition && text.size)
		declaration.original =
			arena_strndup(arena, definition->start, definition->end - definition->start);
	else
		write_from_debug_data(&text, advice);
	declaration.text = buffer_move_to_arena(&text, arena);
	return declaration;
}
