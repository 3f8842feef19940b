#include "view/layout/rewrite.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/layout/placement.h"

/* A conditional that is being copied. */
struct open_conditional {
	size_t start; /* in the output */
	bool has_content;
};

struct definition_writer {
	struct buffer *out;
	const struct type_definition *definition;
	const struct shape *shape;
	const struct arrangement *arrangement;
	const uint32_t *order, *places; /* of the members in the body */
	uint32_t count, written;
	struct guard guard; /* what was opened for members that have moved */
	const char *access;
	const char *indent, *label_indent;
	bool has_lines; /* the body is not all on one line */
	bool needs_newline; /* a directive or a comment takes the rest of the line */
	const char *gap,
		*gap_end; /* the blanks before the place that is being filled, until they are written */
	struct open_conditional conditionals[DEEPEST_GUARD + 1];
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

/* Where the blanks before `end` begin. */
static const char *before_blanks(const char *start, const char *end)
{
	while (end > start && strchr(" \t\r\n", end[-1]))
		end--;
	return end;
}

/* Where the line break before `end` begins, if only blanks follow it; else the blanks. */
static const char *before_line(const char *start, const char *end)
{
	while (end > start && strchr(" \t", end[-1]))
		end--;
	end -= end > start && end[-1] == '\n';
	return end - (end > start && end[-1] == '\r');
}

static void add_newline(struct definition_writer *writer)
{
	buffer_char(writer->out, '\n');
	writer->needs_newline = false;
}

static void copy_text(struct definition_writer *writer, const char *start, const char *end)
{
	if (start >= end)
		return;
	if (writer->needs_newline && !strchr("\r\n", *start))
		add_newline(writer);
	writer->needs_newline = false;
	add_between(writer->out, start, end);
}

static void begin_line(struct definition_writer *writer, const char *indent)
{
	if (writer->has_lines || writer->needs_newline)
		add_newline(writer);
	buffer_text(writer->out, writer->has_lines ? indent : " ");
}

/* The first thing in a place gets the blanks that stood there. */
static void begin_in_place(struct definition_writer *writer)
{
	if (writer->gap < writer->gap_end)
		copy_text(writer, writer->gap, writer->gap_end);
	else
		begin_line(writer, writer->indent);
	writer->gap = writer->gap_end;
}

static void set_guard(struct definition_writer *writer, struct guard guard)
{
	size_t shared = strlen(writer->guard.directives);

	if (text_equal(writer->guard.directives, guard.directives))
		return;
	/* A later branch of the same conditional, or one inside it, goes on from there. */
	if (!text_starts_with(guard.directives, writer->guard.directives) || guard.directives[shared] != '\n')
		for (shared = 0; writer->guard.depth; writer->guard.depth--)
			buffer_text(writer->out, "\n#endif");
	buffer_text(writer->out, guard.directives + shared);
	writer->guard = guard;
	writer->needs_newline = true;
}

static void close_guard(struct definition_writer *writer)
{
	set_guard(writer, (struct guard){ "", 0 });
}

static void set_access(struct definition_writer *writer, const char *access)
{
	if (access == writer->access)
		return;
	close_guard(writer);
	begin_line(writer, writer->label_indent);
	buffer_printf(writer->out, "%s:", access);
	writer->access = access;
}

static void write_shared_type(struct buffer *out, const struct statement *statement)
{
	add_between(out, statement_defining_keyword(statement)->start, statement->close->end);
	buffer_char(out, ';');
}

static uint64_t padding_before(const struct definition_writer *writer, uint32_t member)
{
	const struct piece *piece = shape_piece_of(writer->shape, member);

	return piece->members == &writer->shape->type->members[member]
		       ? writer->arrangement->padding[piece - writer->shape->pieces]
		       : 0;
}

/* Whether the members of `int a, b;` are the next to be written, as they stand. */
static bool stays_whole(const struct definition_writer *writer, const struct declarator *declarator)
{
	const struct statement *statement = &writer->definition->statements.items[declarator->statement];

	if (declarator->first != statement->declarators || statement->guard.depth ||
	    statement->declarator_count > writer->count - writer->written)
		return false;
	for (uint32_t i = 0, at = writer->written; i < statement->declarator_count; i++, at++)
		if (writer->order[at] != declarator[i].member ||
		    writer->places[at] != writer->places[writer->written] ||
		    shape_piece_of(writer->shape, writer->order[at])->raised_alignment ||
		    (i && padding_before(writer, writer->order[at])))
			return false;
	return true;
}

static void write_declarator(struct definition_writer *writer, const struct declarator *declarator,
			     bool is_whole, bool is_under_own_guard)
{
	const struct statement *statement = &writer->definition->statements.items[declarator->statement];
	const char *from = statement->first->start;

	set_access(writer, statement->access);
	if (!is_under_own_guard)
		set_guard(writer, statement->guard);
	begin_in_place(writer);
	if (declarator->first == statement->declarators && !statement->is_type_shared)
		add_between(writer->out, statement->comment, from);
	rewrite_alignment(writer->out, writer->shape, shape_piece_of(writer->shape, declarator->member));
	if (statement->is_type_shared) {
		add_between(writer->out, from, statement->open[-1].end);
		from = statement->close->end;
	}
	if (statement->declarator_count > 1 && !is_whole) {
		add_between(writer->out, from, statement->declarators[-1].end);
		buffer_char(writer->out, ' ');
		add_between(writer->out, declarator->first->start, declarator->last->end);
		from = statement->last->start;
	}
	add_between(writer->out, from, statement->trail_end);
	writer->needs_newline =
		memmem(statement->last->end, statement->trail_end - statement->last->end, "//", 2);
}

/* Writes the next member, and those that stay in one statement with it. */
static void write_member(struct definition_writer *writer, const struct statement *place)
{
	uint32_t member = writer->order[writer->written], count = 1;

	if (padding_before(writer, member)) {
		close_guard(writer);
		begin_in_place(writer);
		rewrite_padding(writer->out, shape_piece_of(writer->shape, member),
				padding_before(writer, member));
	}
	vec_for_each (declarator, &writer->definition->declarators) {
		if (declarator->member != member)
			continue;
		if (stays_whole(writer, declarator))
			count = writer->definition->statements.items[declarator->statement].declarator_count;
		write_declarator(writer, declarator, count > 1, place->guard.depth);
	}
	writer->written += count;
}

static void copy_statement(struct definition_writer *writer, const struct statement *statement)
{
	close_guard(writer);
	if (statement->kind != STATEMENT_LABEL)
		set_access(writer, statement->access);
	struct open_conditional *conditional = &writer->conditionals[statement->guard.depth];

	writer->access = statement->access;
	if (statement->kind == STATEMENT_IF) {
		const char *line = before_line(statement->lead, statement->first->start);

		copy_text(writer, statement->lead, line);
		*conditional = (struct open_conditional){ writer->out->size, false };
		copy_text(writer, line, statement->trail_end);
	} else {
		copy_text(writer, statement->lead, statement->trail_end);
	}
	writer->needs_newline =
		statement->first->kind == TOKEN_DIRECTIVE ||
		memmem(statement->last->end, statement->trail_end - statement->last->end, "//", 2);

	bool has_comment = before_blanks(statement->lead, statement->first->start) > statement->lead;
	if (statement->kind == STATEMENT_ENDIF && !conditional[1].has_content && !has_comment)
		writer->out->size = conditional[1].start; /* all its members have moved out */
	else if (statement->kind == STATEMENT_IF)
		conditional[-1].has_content |= has_comment;
	else
		conditional->has_content |= statement->kind != STATEMENT_ELSE || has_comment;
}

/* Copies the blank lines and section comments before a member, and a type that it defines for others. */
static void open_place(struct definition_writer *writer, const struct statement *statement)
{
	const char *line = before_line(statement->lead, statement->comment);
	bool has_comment = before_blanks(statement->lead, line) > statement->lead;

	if (line > statement->lead)
		close_guard(writer);
	copy_text(writer, statement->lead, line);
	writer->needs_newline |= has_comment && *line != ' ';
	writer->conditionals[statement->guard.depth].has_content |= has_comment;
	writer->gap = line;
	writer->gap_end = statement->comment;
	if (!statement->is_type_shared || writer->shape->type->language == LANGUAGE_C)
		return;
	close_guard(writer);
	set_access(writer, statement->access);
	begin_in_place(writer);
	add_between(writer->out, statement->comment, statement->first->start);
	write_shared_type(writer->out, statement);
	writer->conditionals[statement->guard.depth].has_content = true;
}

static void write_body(struct definition_writer *writer)
{
	const struct type_definition *definition = writer->definition;

	for (uint32_t i = 0; i < definition->statements.count; i++) {
		const struct statement *statement = &definition->statements.items[i];

		writer->gap = writer->gap_end;
		if (statement->kind == STATEMENT_MEMBERS || statement->kind == STATEMENT_FILLER)
			open_place(writer, statement);
		else
			copy_statement(writer, statement);
		while (writer->written < writer->count && writer->places[writer->written] == i) {
			write_member(writer, statement);
			writer->conditionals[statement->guard.depth].has_content = true;
		}
	}
	close_guard(writer);
}

/* The blanks that its line starts with; NULL if something else stands before it. */
static const char *indent_of(const struct statement *statement, struct arena *arena)
{
	const char *start = statement->first->start;

	while (start > statement->lead && strchr(" \t", start[-1]))
		start--;
	return start > statement->lead && start[-1] == '\n'
		       ? arena_strndup(arena, start, statement->first->start - start)
		       : NULL;
}

static void find_indents(struct definition_writer *writer, struct arena *arena)
{
	vec_for_each (statement, &writer->definition->statements) {
		if (!writer->indent && statement->kind == STATEMENT_MEMBERS)
			writer->indent = indent_of(statement, arena);
		if (!writer->label_indent && statement->kind == STATEMENT_LABEL)
			writer->label_indent = indent_of(statement, arena);
	}
	writer->indent = writer->indent ? writer->indent : "\t";
	writer->label_indent = writer->label_indent ? writer->label_indent : "";
}

static void list_members(struct definition_writer *writer, struct arena *arena)
{
	const struct shape *shape = writer->shape;
	uint32_t *order = arena_array(arena, uint32_t, shape->type->member_count);

	for (uint32_t i = shape->inherited; i < shape->count; i++) {
		const struct piece *piece = &shape->pieces[writer->arrangement->order[i]];

		array_for_each (member, piece->members, piece->count)
			order[writer->count++] = member - shape->type->members;
	}
	writer->order = order;
}

bool definition_rewrite(struct buffer *out, const struct type_definition *definition,
			const struct shape *shape, const struct arrangement *arrangement, struct arena *arena)
{
	struct definition_writer writer = { out,
					    definition,
					    shape,
					    arrangement,
					    .guard = { "", 0 },
					    .access = definition->access,
					    .has_lines = memchr(definition->start, '\n',
								definition->end - definition->start) };

	vec_for_each (statement, &definition->statements)
		if (statement->declarator_count > 1 && statement->open && !statement->is_type_shared)
			return false;
	list_members(&writer, arena);
	if (!writer.count || !(writer.places = placement_find(definition, writer.order, writer.count, arena)))
		return false;
	find_indents(&writer, arena);
	/* In C such a type belongs to the file, not to the struct. */
	vec_for_each (statement, &definition->statements) {
		if (shape->type->language == LANGUAGE_C && statement->is_type_shared) {
			add_between(out, statement->comment, statement->first->start);
			write_shared_type(out, statement);
			add_newline(&writer);
		}
	}
	add_between(out, definition->start, definition->body);
	write_body(&writer);
	copy_text(&writer, definition->tail, definition->end);
	return true;
}
