#include "view/layout/rewrite.h"

#include <inttypes.h>

#include "base/text.h"

struct definition_writer {
	struct buffer *out;
	const struct type_definition *definition;
	const struct shape *shape;
	const struct arrangement *arrangement;
	struct guard guard; /* what is open */
	const char *access;
	const char *indent;
	bool has_lines; /* the body is not all on one line */
};

void rewrite_alignment(struct buffer *out, const struct shape *shape, const struct piece *piece)
{
	if (piece->raised_alignment)
		buffer_printf(out, "%s(%u) ", shape->type->language == LANGUAGE_C ? "_Alignas" : "alignas",
			      piece->raised_alignment);
}

void rewrite_padding(struct buffer *out, const struct piece *pinned, uint64_t size)
{
	buffer_printf(out, "char padding_to_%" PRIu64 "[%" PRIu64 "];", pinned->offset, size);
}

static void add_between(struct buffer *out, const char *start, const char *end)
{
	buffer_add(out, start, end > start ? end - start : 0);
}

static void set_guard(struct definition_writer *writer, struct guard guard)
{
	if (text_equal(writer->guard.directives, guard.directives))
		return;
	for (; writer->guard.depth; writer->guard.depth--)
		buffer_text(writer->out, "\n#endif");
	buffer_text(writer->out, guard.directives);
	writer->guard = guard;
}

static void begin_line(struct definition_writer *writer)
{
	buffer_text(writer->out, writer->has_lines ? "\n" : " ");
	buffer_text(writer->out, writer->indent);
}

static void begin_statement(struct definition_writer *writer, const struct statement *statement,
			    bool with_lead)
{
	if (statement->access != writer->access && statement->first->kind != TOKEN_DIRECTIVE) {
		set_guard(writer, (struct guard){ "", 0 });
		buffer_printf(writer->out, "%s%s:", writer->has_lines ? "\n" : " ", statement->access);
		writer->access = statement->access;
	}
	set_guard(writer, statement->guard);
	if (with_lead && strchr("\r\n", statement->lead[0]) && statement->lead[0])
		buffer_text(writer->out, statement->lead);
	else
		begin_line(writer);
}

/* The keyword before the tag of the type that a statement defines; NULL if there is no tag. */
static const struct token *defining_keyword(const struct statement *statement)
{
	const struct token *keyword = statement->open ? statement->open - 2 : NULL;

	return keyword && keyword >= statement->first && token_is_among(keyword, "struct union enum class")
		       ? keyword
		       : NULL;
}

/* A type that one member's statement defines and another uses must be defined before both. */
static bool is_hoisted(const struct type_definition *definition, const struct statement *statement)
{
	const struct token *keyword =
		statement->kind == STATEMENT_MEMBERS ? defining_keyword(statement) : NULL;

	if (!keyword)
		return false;
	size_t length = keyword[1].end - keyword[1].start;
	for (const struct token *token = statement->last; token <= vec_last(&definition->statements)->last;
	     token++)
		if ((size_t)(token->end - token->start) == length &&
		    memcmp(token->start, keyword[1].start, length) == 0)
			return true;
	return statement->declarator_count > 1;
}

static void write_hoisted(struct definition_writer *writer, const struct statement *statement)
{
	add_between(writer->out, defining_keyword(statement)->start, statement->close->end);
	buffer_char(writer->out, ';');
}

static void write_declarator(struct definition_writer *writer, const struct declarator *declarator,
			     const struct piece *piece)
{
	const struct statement *statement = &writer->definition->statements.items[declarator->statement];
	const char *from = statement->first->start;

	begin_statement(writer, statement, declarator->first == statement->declarators);
	rewrite_alignment(writer->out, writer->shape, piece);
	if (is_hoisted(writer->definition, statement)) {
		add_between(writer->out, from, statement->open[-1].end);
		from = statement->close->end;
	}
	if (statement->declarator_count > 1) {
		add_between(writer->out, from, statement->declarators[-1].end);
		buffer_char(writer->out, ' ');
		add_between(writer->out, declarator->first->start, declarator->last->end);
		from = statement->last->start;
	}
	add_between(writer->out, from, statement->trail_end);
}

static void write_piece(struct definition_writer *writer, uint32_t index)
{
	const struct piece *piece = &writer->shape->pieces[index];
	uint32_t first = piece->members - writer->shape->type->members;

	if (writer->arrangement->padding[index]) {
		set_guard(writer, (struct guard){ "", 0 });
		begin_line(writer);
		rewrite_padding(writer->out, piece, writer->arrangement->padding[index]);
	}
	vec_for_each (declarator, &writer->definition->declarators)
		if (declarator->member - first < piece->count)
			write_declarator(writer, declarator, piece);
}

/* All but the members, of the statements from `first` up to `end`. */
static void write_others(struct definition_writer *writer, size_t first, size_t end,
			 bool (*is_wanted)(const struct statement *))
{
	for (size_t i = first; i < end; i++) {
		const struct statement *statement = &writer->definition->statements.items[i];

		if (statement->kind == STATEMENT_OTHER && (!is_wanted || is_wanted(statement))) {
			begin_statement(writer, statement, true);
			add_between(writer->out, statement->first->start, statement->trail_end);
		} else if (writer->shape->type->language != LANGUAGE_C &&
			   is_hoisted(writer->definition, statement)) {
			begin_statement(writer, statement, false);
			write_hoisted(writer, statement);
		}
	}
}

static bool is_directive(const struct statement *statement)
{
	return statement->first->kind == TOKEN_DIRECTIVE;
}

static bool is_declaration(const struct statement *statement)
{
	return !is_directive(statement);
}

/* What else a C struct declares is the members of other builds, which go with the cold ones. */
static void write_body(struct definition_writer *writer)
{
	const struct shape *shape = writer->shape;
	size_t count = writer->definition->statements.count,
	       last = vec_last(&writer->definition->declarators)->statement;
	bool is_c = shape->type->language == LANGUAGE_C,
	     has_tail = shape->pieces[shape->count - 1].pin == PIN_LAST;

	write_others(writer, 0, last + 1, is_c ? is_directive : NULL);
	for (uint32_t i = shape->inherited; i < shape->count - has_tail; i++)
		write_piece(writer, writer->arrangement->order[i]);
	if (is_c)
		write_others(writer, 0, last, is_declaration);
	if (has_tail)
		write_piece(writer, shape->count - 1);
	write_others(writer, last + 1, count, NULL);
	set_guard(writer, (struct guard){ "", 0 });
}

bool definition_rewrite(struct buffer *out, const struct type_definition *definition,
			const struct shape *shape, const struct arrangement *arrangement)
{
	struct definition_writer writer = {
		out,	   definition,
		shape,	   arrangement,
		{ "", 0 }, definition->access,
		"",	   memchr(definition->start, '\n', definition->end - definition->start)
	};

	if (!definition->declarators.count)
		return false;
	vec_for_each (statement, &definition->statements) {
		if (statement->declarator_count > 1 && statement->open && !defining_keyword(statement))
			return false;
		if (!*writer.indent && statement->kind == STATEMENT_MEMBERS && strchr(statement->lead, '\n'))
			writer.indent = strrchr(statement->lead, '\n') + 1;
	}
	writer.indent = writer.indent[strspn(writer.indent, " \t")] ? "\t" : writer.indent;
	/* In C such a type belongs to the file, not to the struct. */
	vec_for_each (statement, &definition->statements) {
		if (shape->type->language == LANGUAGE_C && is_hoisted(definition, statement)) {
			write_hoisted(&writer, statement);
			buffer_char(out, '\n');
		}
	}
	add_between(out, definition->start, definition->body);
	write_body(&writer);
	if (writer.has_lines && !strchr("\r\n", *definition->tail))
		buffer_char(out, '\n');
	add_between(out, definition->tail, definition->end);
	return true;
}
