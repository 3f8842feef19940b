#include "view/layout/definition.h"

#include "code/flow/function.h"
#include "code/symbol_names.h"
#include "view/layout/comments.h"

enum { MOST_TOKENS = 1 << 18 };

/* Between the brace that closes a definition and its semicolon. */
enum { MOST_TRAILING_TOKENS = 256 };

struct named_member {
	uint64_t hash; /* of the name that the source knows it by, and of whether it is anonymous */
	uint32_t index;
};

struct definition_parser {
	struct type_definition *definition;
	const struct type *type;
	struct arena *arena;
	const char *end; /* of the file */
	const char *read; /* all before this belongs to some statement */
	const char *access;
	struct guard guards[DEEPEST_GUARD + 1];
	unsigned depth;
};

/* A statement ends at a semicolon, or with the body of a function. NULL if it does not end before `limit`. */
static const struct token *statement_end(const struct token *first, const struct token *limit)
{
	bool is_function = false, has_value = false;

	for (const struct token *token = first; token < limit && token->kind != TOKEN_DIRECTIVE;
	     token = token_after(token)) {
		if (token_is(token, ";"))
			return token;
		has_value = (has_value || token_is(token, "=")) && !(token_is(token, "(") && is_function);
		is_function |= token_is(token, "operator") || (!has_value && token_opens_parameters(token));
		if (token_is(token, "{") && is_function && !has_value &&
		    !token_is_among(token_after(token), "; , {"))
			return token_closing(token);
	}
	return NULL;
}

/* The name that a member is known by in the source: its own, or the first one inside it. */
static const char *source_name(const struct member *member)
{
	for (unsigned depth = 0; !member->name && depth < TYPE_MAX_DEPTH; depth++) {
		if (!type_is_aggregate(member->type->bare) || !member->type->bare->member_count)
			return NULL;
		member = member->type->bare->members;
	}
	return member->name;
}

static uint64_t name_hash(const char *name, size_t length, bool is_anonymous)
{
	return hash_mix(hash_bytes(name, length), is_anonymous);
}

static void list_members(struct definition_parser *parser)
{
	parser->definition->members = TABLE_OF(struct named_member, hash);
	for (uint32_t i = parser->type->member_count; i--;) {
		const struct member *member = &parser->type->members[i];
		const char *name = member_is_in_body(member) ? source_name(member) : NULL;
		uint64_t hash = name ? name_hash(name, strlen(name), !member->name) : 0;

		if (name)
			((struct named_member *)table_insert(&parser->definition->members, &hash, NULL))
				->index = i;
	}
}

static uint32_t member_called(const struct type_definition *definition, const struct token *token,
			      bool is_anonymous)
{
	uint64_t hash = name_hash(token->start, token->end - token->start, is_anonymous);
	const struct named_member *found =
		token->kind == TOKEN_WORD ? table_find(&definition->members, &hash) : NULL;

	return found ? found->index : NO_INDEX;
}

uint32_t definition_member_called(const struct type_definition *definition, const struct token *token)
{
	uint32_t member = member_called(definition, token, false);

	return member != NO_INDEX ? member : member_called(definition, token, true);
}

/* The token, if it may be the name in a declarator; the one in `(*name)`; or NULL. */
static const struct token *declared_name(const struct token *token)
{
	if (token_is(token, "(") && token_is_among(token + 1, "* &")) {
		while (token_is_among(token, "( * & const volatile"))
			token++;
		return token;
	}
	/* In `struct node *node` and `size size` the first word is the type's. */
	bool is_followed_well =
		token_is_among(token + 1, "; , [ : = {") ||
		(token[1].kind == TOKEN_WORD && !token_is_among(token + 2, "; , [ : = { *")) ||
		(token[1].kind == TOKEN_WORD && token[1].start[0] == '_');
	return is_followed_well && !token_is_among(token - 1, "struct union enum class ::") ? token : NULL;
}

static const struct token *declarator_start(const struct token *name)
{
	const struct token *start = name;

	for (name--; token_is_among(name, "* & const volatile restrict __restrict"); name--)
		start = name->kind == TOKEN_MARK ? name : start;
	return start;
}

static void add_declarator(struct definition_parser *parser, struct statement *statement,
			   struct declarator declarator)
{
	statement->kind = STATEMENT_MEMBERS;
	statement->declarators = statement->declarators ? statement->declarators : declarator.first;
	statement->declarator_count++;
	declarator.statement = parser->definition->statements.count;
	vec_push(&parser->definition->declarators, declarator);
}

static void find_anonymous(struct definition_parser *parser, struct statement *statement)
{
	for (const struct token *token = statement->open + 1; token < statement->close; token++) {
		uint32_t member = member_called(parser->definition, token, true);

		if (member != NO_INDEX) {
			add_declarator(
				parser, statement,
				(struct declarator){ member, 0, statement->last, statement->last - 1 });
			return;
		}
	}
}

static void find_declarators(struct definition_parser *parser, struct statement *statement)
{
	bool has_parameters = false;

	if (token_is_among(statement->first,
			   "static typedef using friend template static_assert _Static_assert"))
		return;
	for (const struct token *token = statement->first + 1; token < statement->last;
	     token = token_after(token)) {
		const struct token *name = declared_name(token), *first = declarator_start(token);
		uint32_t member = name ? member_called(parser->definition, name, false) : NO_INDEX;

		if (member != NO_INDEX) {
			while (token < statement->last && !token_is(token, ","))
				token = token_after(token);
			add_declarator(parser, statement, (struct declarator){ member, 0, first, token - 1 });
		} else if (token_is(token, ":") && token[1].kind == TOKEN_LITERAL &&
			   !statement->declarator_count &&
			   token_is_among(token - 1, "int unsigned char short long bool _Bool")) {
			statement->kind = STATEMENT_FILLER;
		} else if (has_parameters && token_is_among(token, ": { =")) {
			return;
		} else if (token_is(token, "{") && !statement->open) {
			statement->open = token;
			statement->close = token_closing(token);
		}
		has_parameters |= token_opens_parameters(token);
	}
	if (statement->open && !statement->declarator_count &&
	    token_is_among(statement->open - 1, "struct union"))
		find_anonymous(parser, statement);
}

static void add_statement(struct definition_parser *parser, enum statement_kind kind,
			  const struct token *first, const struct token *last)
{
	struct statement statement = { kind,
				       first,
				       last,
				       .lead = parser->read,
				       .comment = comment_above(parser->read, first->start),
				       .trail_end = comment_beside(parser->definition->start, last->end,
								   parser->end),
				       .guard = parser->guards[parser->depth],
				       .access = parser->access };

	if (token_is(last, ";"))
		find_declarators(parser, &statement);
	parser->read = statement.trail_end;
	vec_push(&parser->definition->statements, statement);
}

static bool read_directive(struct definition_parser *parser, const struct token *token)
{
	struct token word = token_next(token->start + 1, token->end);
	bool opens = token_is_among(&word, "if ifdef ifndef"), closes = token_is(&word, "endif");

	if (!opens && !closes && !token_is_among(&word, "else elif elifdef elifndef")) {
		add_statement(parser, STATEMENT_OTHER, token, token);
		return !token_is_among(&word, "pragma include");
	}
	if (opens ? parser->depth == DEEPEST_GUARD : !parser->depth)
		return false;
	const char *before = parser->guards[parser->depth].directives;
	parser->depth += opens - closes;
	if (!closes)
		parser->guards[parser->depth] =
			(struct guard){ arena_printf(parser->arena, "%s\n%.*s", before,
						     (int)(token->end - token->start), token->start),
					parser->depth };
	add_statement(parser, opens ? STATEMENT_IF : closes ? STATEMENT_ENDIF : STATEMENT_ELSE, token, token);
	return true;
}

static const char *access_of(const struct token *token)
{
	static const char *const words[] = { "public", "protected", "private" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (token_is(token, words[i]) && token_is(token + 1, ":"))
			return words[i];
	return NULL;
}

static bool read_body(struct definition_parser *parser, const struct token *open, const struct token *close)
{
	for (const struct token *token = open + 1, *last; token < close; token = last + 1) {
		last = token;
		if (token->kind == TOKEN_DIRECTIVE) {
			if (!read_directive(parser, token))
				return false;
		} else if (parser->type->language == LANGUAGE_CXX && access_of(token)) {
			parser->access = access_of(token);
			add_statement(parser, STATEMENT_LABEL, token, ++last);
		} else if ((last = statement_end(token, close)) && last < close) {
			add_statement(parser, STATEMENT_OTHER, token, last);
		} else {
			return false;
		}
	}
	parser->definition->tail = parser->read;
	return !parser->depth;
}

/* Each member is declared, and in its order; only conditionals can declare one twice. */
static bool has_all_members(const struct type_definition *definition, const struct type *type)
{
	uint32_t next = 0;

	while (next < type->member_count && !member_is_in_body(&type->members[next]))
		next++;
	vec_for_each (declarator, &definition->declarators) {
		if (declarator->member == next)
			next++;
		else if (!definition->statements.items[declarator->statement].guard.depth)
			return false;
	}
	return next == type->member_count;
}

const struct token *statement_defining_keyword(const struct statement *statement)
{
	const struct token *keyword = statement->open ? statement->open - 2 : NULL;

	return keyword && keyword >= statement->first && token_is_among(keyword, "struct union enum class")
		       ? keyword
		       : NULL;
}

static void mark_shared_types(struct type_definition *definition)
{
	struct table later_words = TABLE_OF_KEYS(uint64_t);

	for (size_t i = definition->statements.count; i--;) {
		struct statement *statement = &definition->statements.items[i];
		const struct token *keyword =
			statement->kind == STATEMENT_MEMBERS ? statement_defining_keyword(statement) : NULL;

		statement->is_type_shared =
			keyword && (statement->declarator_count > 1 ||
				    table_find(&later_words, &(uint64_t){ token_hash(keyword + 1) }));
		for (const struct token *token = statement->first; token < statement->last; token++)
			table_add(&later_words, &(uint64_t){ token_hash(token) });
	}
	table_deinit(&later_words);
}

/* Takes from members the comments that head a section. */
static void leave_headings(struct type_definition *definition)
{
	vec_for_each (statement, &definition->statements) {
		const struct statement *next =
			statement < vec_last(&definition->statements) ? statement + 1 : NULL;
		bool starts_group = next && next->kind == STATEMENT_MEMBERS &&
				    !text_has_blank_line(next->lead, next->comment);

		statement->comment =
			comment_after_heading(statement->comment, statement->first->start, starts_group);
	}
}

static bool mentions_name(const struct token *first, const struct token *end, const struct type *type,
			  struct arena *arena)
{
	for (; first < end; first++)
		if (first->kind == TOKEN_WORD &&
		    type_name_answers_to(type->name,
					 arena_strndup(arena, first->start, first->end - first->start)))
			return true;
	return false;
}

static bool read_from_keyword(struct definition_parser *parser, const struct token *first,
			      const struct token *keyword)
{
	struct type_definition *definition = parser->definition;
	const struct token *open = keyword, *last;

	while (open->kind != TOKEN_END && !token_is_among(open, "{ ; = }"))
		open = token_after(open);
	for (last = open; last->kind != TOKEN_END && !token_is(last, ";");)
		last = token_after(last);
	if (!token_is(open, "{") || !token_is(last, ";") ||
	    !(mentions_name(keyword, open, parser->type, parser->arena) ||
	      mentions_name(token_closing(open), last, parser->type, parser->arena)))
		return false;
	definition->start = first->start;
	definition->end = last->end;
	definition->body = parser->read = token_trail(open->end, parser->end);
	definition->access = parser->access = token_is(keyword, "class") ? "private" : "public";
	definition->statements.count = definition->declarators.count = parser->depth = 0;
	return read_body(parser, open, token_closing(open)) && has_all_members(definition, parser->type);
}

/* Up to the first semicolon outside braces that lies past the first line, between tokens that end walks. */
static void read_tokens(struct type_definition *definition, const char *start, const char *line_end,
			const char *end)
{
	struct token token = { TOKEN_END, start, start };
	int depth = 0, trailing = 0;

	for (bool is_done = false;
	     !is_done && definition->tokens.count < MOST_TOKENS && trailing < MOST_TRAILING_TOKENS;) {
		trailing += trailing || (depth <= 0 && token_is(&token, "}") && token.start > line_end);
		vec_push(&definition->tokens, token);
		is_done = depth <= 0 && token_is(&token, ";");
		token = token_next(token.end, end);
		is_done = token.kind == TOKEN_END || (is_done && token.start > line_end);
		depth += token_nesting(&token);
	}
	for (int i = 0; i < 3; i++)
		vec_push(&definition->tokens, (struct token){ TOKEN_END, token.start, token.start });
}

bool definition_read(struct type_definition *definition, const struct type *type, const char *start,
		     const char *end, struct arena *arena)
{
	struct definition_parser parser = { definition, type, arena, end, .guards = { { "", 0 } } };
	const char *line_end = memchr(start, '\n', end - start);
	bool is_read = false;

	*definition = (struct type_definition){ .type = type };
	line_end = line_end ? line_end : end;
	read_tokens(definition, start, line_end, end);
	list_members(&parser);
	for (const struct token *first = definition->tokens.items + 1, *token = first;
	     !is_read && token->kind != TOKEN_END && token->start < line_end; token++) {
		is_read = token_is_among(token, "struct class") && read_from_keyword(&parser, first, token);
		first = token_is_among(token, "; { }") ? token + 1 : first;
	}
	if (is_read) {
		mark_shared_types(definition);
		leave_headings(definition);
	}
	return is_read;
}

void definition_deinit(struct type_definition *definition)
{
	table_deinit(&definition->members);
	vec_deinit(&definition->tokens);
	vec_deinit(&definition->statements);
	vec_deinit(&definition->declarators);
}
