#include "view/layout/definition.h"

#include "base/table.h"
#include "code/flow/function.h"
#include "code/symbol_names.h"

enum { MOST_TOKENS = 1 << 18, DEEPEST_GUARD = 16 };

/* Between the brace that closes a definition and its semicolon. */
enum { MOST_TRAILING_TOKENS = 256 };

#define ATTRIBUTE_WORDS \
	"__attribute__ __attribute alignas _Alignas __declspec decltype typeof __typeof__ _Atomic"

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
	const char *lead; /* comments that wait for the next statement */
	const char *access;
	struct guard guards[DEEPEST_GUARD + 1];
	unsigned depth;
	struct table members;
};

static int nesting(const struct token *token)
{
	return token_is_among(token, "{ ( [") - token_is_among(token, "} ) ]");
}

/* The bracket that closes the one at `open`, or the end of the tokens. Any other token is its own. */
static const struct token *closing(const struct token *open)
{
	for (int depth = 0; open->kind != TOKEN_END; open++)
		if ((depth += nesting(open)) <= 0)
			break;
	return open;
}

static const struct token *after(const struct token *token)
{
	token = closing(token);
	return token + (token->kind != TOKEN_END);
}

static bool opens_parameters(const struct token *token)
{
	return token_is(token, "(") && !token_is_among(token - 1, ATTRIBUTE_WORDS);
}

/* A statement ends at a semicolon, or with the body of a function. NULL if it does not end before `limit`. */
static const struct token *statement_end(const struct token *first, const struct token *limit)
{
	bool is_function = false, has_value = false;

	for (const struct token *token = first; token < limit && token->kind != TOKEN_DIRECTIVE;
	     token = after(token)) {
		if (token_is(token, ";"))
			return token;
		has_value = (has_value || token_is(token, "=")) && !(token_is(token, "(") && is_function);
		is_function |= token_is(token, "operator") || (!has_value && opens_parameters(token));
		if (token_is(token, "{") && is_function && !has_value &&
		    !token_is_among(after(token), "; , {"))
			return closing(token);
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

static bool is_in_body(const struct member *member)
{
	return !member->is_base && !member->is_artificial;
}

static uint64_t name_hash(const char *name, size_t length, bool is_anonymous)
{
	return hash_mix(hash_bytes(name, length), is_anonymous);
}

static void list_members(struct definition_parser *parser)
{
	parser->members = TABLE_OF(struct named_member, hash);
	for (uint32_t i = parser->type->member_count; i--;) {
		const struct member *member = &parser->type->members[i];
		const char *name = is_in_body(member) ? source_name(member) : NULL;
		uint64_t hash = name ? name_hash(name, strlen(name), !member->name) : 0;

		if (name)
			((struct named_member *)table_insert(&parser->members, &hash, NULL))->index = i;
	}
}

static uint32_t member_called(const struct definition_parser *parser, const struct token *token,
			      bool is_anonymous)
{
	uint64_t hash = name_hash(token->start, token->end - token->start, is_anonymous);
	const struct named_member *found =
		token->kind == TOKEN_WORD ? table_find(&parser->members, &hash) : NULL;

	return found ? found->index : NO_INDEX;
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
		uint32_t member = member_called(parser, token, true);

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
	     token = after(token)) {
		const struct token *name = declared_name(token), *first = declarator_start(token);
		uint32_t member = name ? member_called(parser, name, false) : NO_INDEX;

		if (member != NO_INDEX) {
			while (token < statement->last && !token_is(token, ","))
				token = after(token);
			add_declarator(parser, statement, (struct declarator){ member, 0, first, token - 1 });
		} else if (token_is(token, ":") && token[1].kind == TOKEN_LITERAL &&
			   !statement->declarator_count &&
			   token_is_among(token - 1, "int unsigned char short long bool _Bool")) {
			statement->kind = STATEMENT_FILLER;
		} else if (has_parameters && token_is_among(token, ": { =")) {
			return;
		} else if (token_is(token, "{") && !statement->open) {
			statement->open = token;
			statement->close = closing(token);
		}
		has_parameters |= opens_parameters(token);
	}
	if (statement->open && !statement->declarator_count &&
	    token_is_among(statement->open - 1, "struct union"))
		find_anonymous(parser, statement);
}

/* Everything up to the token, with what waits. */
static const char *take_lead(struct definition_parser *parser, const struct token *token)
{
	const char *lead = arena_printf(parser->arena, "%s%.*s", parser->lead,
					(int)(token->start - parser->read), parser->read);

	parser->lead = "";
	return lead;
}

static void add_statement(struct definition_parser *parser, const struct token *first,
			  const struct token *last)
{
	struct statement statement = { .first = first,
				       .last = last,
				       .lead = take_lead(parser, first),
				       .trail_end = token_trail(last->end, parser->end),
				       .guard = parser->guards[parser->depth],
				       .access = parser->access };

	if (token_is(last, ";"))
		find_declarators(parser, &statement);
	parser->read = statement.trail_end;
	vec_push(&parser->definition->statements, statement);
}

/* Drops the tokens, which are written anew where they are needed, and keeps the comments before them. */
static void pass_over(struct definition_parser *parser, const struct token *first, const struct token *last)
{
	const char *lead = take_lead(parser, first);
	size_t length = strlen(lead);

	while (length && strchr(" \t\r\n", lead[length - 1]))
		length--;
	parser->lead = arena_strndup(parser->arena, lead, length);
	parser->read = last->end;
}

static bool read_directive(struct definition_parser *parser, const struct token *token)
{
	struct token word = token_next(token->start + 1, token->end);
	bool opens = token_is_among(&word, "if ifdef ifndef"), closes = token_is(&word, "endif");

	if (!opens && !closes && !token_is_among(&word, "else elif elifdef elifndef")) {
		add_statement(parser, token, token);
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
	pass_over(parser, token, token);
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
			pass_over(parser, token, ++last);
		} else if ((last = statement_end(token, close)) && last < close) {
			add_statement(parser, token, last);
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

	while (next < type->member_count && !is_in_body(&type->members[next]))
		next++;
	vec_for_each (declarator, &definition->declarators) {
		if (declarator->member == next)
			next++;
		else if (!definition->statements.items[declarator->statement].guard.depth)
			return false;
	}
	return next == type->member_count;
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
		open = after(open);
	for (last = open; last->kind != TOKEN_END && !token_is(last, ";");)
		last = after(last);
	if (!token_is(open, "{") || !token_is(last, ";") ||
	    !(mentions_name(keyword, open, parser->type, parser->arena) ||
	      mentions_name(closing(open), last, parser->type, parser->arena)))
		return false;
	definition->start = first->start;
	definition->end = last->end;
	definition->body = parser->read = token_trail(open->end, parser->end);
	definition->access = parser->access = token_is(keyword, "class") ? "private" : "public";
	definition->statements.count = definition->declarators.count = parser->depth = 0;
	parser->lead = "";
	return read_body(parser, open, closing(open)) && has_all_members(definition, parser->type);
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
		depth += nesting(&token);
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

	*definition = (struct type_definition){ 0 };
	line_end = line_end ? line_end : end;
	read_tokens(definition, start, line_end, end);
	list_members(&parser);
	for (const struct token *first = definition->tokens.items + 1, *token = first;
	     !is_read && token->kind != TOKEN_END && token->start < line_end; token++) {
		is_read = token_is_among(token, "struct class") && read_from_keyword(&parser, first, token);
		first = token_is_among(token, "; { }") ? token + 1 : first;
	}
	table_deinit(&parser.members);
	return is_read;
}

void definition_deinit(struct type_definition *definition)
{
	vec_deinit(&definition->tokens);
	vec_deinit(&definition->statements);
	vec_deinit(&definition->declarators);
}
