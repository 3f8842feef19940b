#include "view/layout/dependencies.h"

#include <ctype.h>

#include "code/flow/function.h"

enum { MOST_FILE_TOKENS = 1 << 20, MOST_ORDERS = 1 << 16 };

/* A method's name, or an enumerator that a member's statement declares. */
struct class_word {
	uint64_t hash;
	uint32_t member; /* NO_INDEX for a method */
};

/* A constructor's parameters hide members. They stand between these two. */
struct parameter_list {
	const struct token *open, *close;
};

static void add_name(struct member_dependencies *dependencies, const struct token *token, uint32_t member)
{
	uint64_t hash = token_hash(token);

	((struct class_word *)table_insert(&dependencies->names, &hash, NULL))->member = member;
}

static void add_order(struct member_dependencies *dependencies, uint32_t earlier, uint32_t later)
{
	struct member_order order = { earlier, later };

	if (earlier < later && member_is_in_body(&dependencies->definition->type->members[earlier]) &&
	    dependencies->orders.count < MOST_ORDERS && table_add(&dependencies->seen_orders, &order))
		vec_push(&dependencies->orders, order);
}

static bool is_parameter(struct parameter_list parameters, const struct token *name)
{
	for (const struct token *token = parameters.open; token && token < parameters.close; token++)
		if (token_is_like(token, name) && token_is_among(token + 1, ", ) = ["))
			return true;
	return false;
}

static void note_word(struct member_dependencies *dependencies, uint32_t member, const struct token *token,
		      struct parameter_list parameters)
{
	const struct type_definition *definition = dependencies->definition;
	bool follows_arrow = token_is(token - 1, ">") && token_is(token - 2, "-");
	uint64_t hash = token_hash(token);
	const struct class_word *word = table_find(&dependencies->names, &hash);
	uint32_t named = definition->type->language == LANGUAGE_CXX
				 ? definition_member_called(definition, token)
				 : NO_INDEX;

	if (token_is(token, "this") && !token_is(token + 1, "-") &&
	    type_is_aggregate(type_element(definition->type->members[member].type)))
		dependencies->given_this = member;
	if ((!word && named == NO_INDEX) ||
	    (follows_arrow ? !token_is(token - 3, "this")
			   : token_is_among(token - 1, ". struct class union enum") ||
				     (token_is(token - 1, "::") &&
				      !token_is_like(token - 2, &dependencies->class_name)) ||
				     is_parameter(parameters, token)))
		return;
	if (named != NO_INDEX || word->member != NO_INDEX) {
		add_order(dependencies, named != NO_INDEX ? named : word->member, member);
		return;
	}
	/* A method may read any member. */
	for (uint32_t earlier = 0;
	     token_is(token + 1, "(") && earlier < member && dependencies->orders.count < MOST_ORDERS;
	     earlier++)
		add_order(dependencies, earlier, member);
}

static void note_words(struct member_dependencies *dependencies, uint32_t member, const struct token *first,
		       const struct token *end, struct parameter_list parameters)
{
	for (const struct token *token = first; token < end; token++)
		if (token->kind == TOKEN_WORD)
			note_word(dependencies, member, token, parameters);
}

static void read_declarator(struct member_dependencies *dependencies, const struct declarator *declarator)
{
	const struct statement *statement =
		&dependencies->definition->statements.items[declarator->statement];
	const struct parameter_list none = { 0 };

	note_words(dependencies, declarator->member, statement->first,
		   statement->open ? statement->open : statement->declarators, none);
	/* Before its initialiser, brackets hold parameters, or a macro's as in GUARDED_BY(lock). */
	for (const struct token *token = declarator->first; token <= declarator->last;
	     token = token_after(token))
		if (token_is(token, "[")) {
			note_words(dependencies, declarator->member, token, token_closing(token), none);
		} else if (token_is_among(token, "= { :")) {
			note_words(dependencies, declarator->member, token, declarator->last + 1, none);
			break;
		}
}

/* `name` is followed by the parameters. Returns whether this is its definition. */
static bool read_constructor(struct member_dependencies *dependencies, const struct token *name)
{
	struct parameter_list parameters = { name + 1, token_closing(name + 1) };
	const struct token *token = token_after(name + 1);
	unsigned count = 0;

	while (token->kind != TOKEN_END && !token_is_among(token, ": { ; = }"))
		token = token_after(token);
	if (!token_is(token, ":"))
		return token_is_among(token, "{ =");
	/* The body is the first brace that follows no name. */
	for (token++; token->kind != TOKEN_END && !token_is(token, ";"); token = token_after(token)) {
		if (token_is(token, "{") && token[-1].kind != TOKEN_WORD && !token_is(token - 1, ">"))
			break;
		uint32_t member = token_is_among(token, "( {")
					  ? definition_member_called(dependencies->definition, token - 1)
					  : NO_INDEX;

		if (member == NO_INDEX)
			continue;
		note_words(dependencies, member, token, token_closing(token), parameters);
		dependencies->has_initialiser_lists |= count++ > 0;
	}
	return true;
}

/* The name of the function that a statement declares, or NULL. */
static const struct token *function_name(const struct statement *statement)
{
	for (const struct token *token = statement->first; token < statement->last;
	     token = token_after(token)) {
		if (token_is_among(token, "static friend typedef using"))
			break;
		if (token_opens_parameters(token))
			return token[-1].kind == TOKEN_WORD && !token_is(token - 2, "~") ? token - 1 : NULL;
	}
	return NULL;
}

static void list_names(struct member_dependencies *dependencies)
{
	const struct type_definition *definition = dependencies->definition;

	vec_for_each (statement, &definition->statements) {
		const struct token *name =
			statement->kind == STATEMENT_OTHER ? function_name(statement) : NULL;

		if (name && !token_is_like(name, &dependencies->class_name))
			add_name(dependencies, name, NO_INDEX);
	}
	vec_for_each (declarator, &definition->declarators) {
		const struct statement *statement = &definition->statements.items[declarator->statement];

		if (!statement->open || declarator->first != statement->declarators ||
		    !(token_is(statement->open - 1, "enum") || token_is(statement->open - 2, "enum")))
			continue;
		for (const struct token *token = statement->open; token < statement->close; token++)
			if (token_is_among(token, "{ ,"))
				add_name(dependencies, token + 1, declarator->member);
	}
}

/* The last word of the type's name that is not among template arguments. */
static struct token own_name(const struct type *type)
{
	const char *end = type->name + strlen(type->name);
	struct token name = { TOKEN_END, end, end };
	int depth = 0;

	for (struct token token = token_next(type->name, end); token.kind != TOKEN_END;
	     token = token_next(token.end, end)) {
		depth += token_is(&token, "<") - token_is(&token, ">");
		name = !depth && token.kind == TOKEN_WORD ? token : name;
	}
	return name;
}

void dependencies_init(struct member_dependencies *dependencies, const struct type_definition *definition)
{
	*dependencies = (struct member_dependencies){ .given_this = NO_INDEX,
						      .definition = definition,
						      .class_name = own_name(definition->type),
						      .names = TABLE_OF(struct class_word, hash),
						      .seen_orders = TABLE_OF_KEYS(struct member_order) };
	list_names(dependencies);
	vec_for_each (declarator, &definition->declarators)
		read_declarator(dependencies, declarator);
	vec_for_each (statement, &definition->statements) {
		const struct token *name =
			statement->kind == STATEMENT_OTHER ? function_name(statement) : NULL;

		if (name && token_is_like(name, &dependencies->class_name))
			dependencies->unseen_constructors += !read_constructor(dependencies, name);
	}
}

void dependencies_deinit(struct member_dependencies *dependencies)
{
	vec_deinit(&dependencies->orders);
	table_deinit(&dependencies->names);
	table_deinit(&dependencies->seen_orders);
}

void dependencies_add_file(struct member_dependencies *dependencies, const char *start, const char *end)
{
	const struct token *name = &dependencies->class_name;
	struct token token = { TOKEN_END, start, start };
	VEC(struct token) tokens = { 0 };

	do {
		vec_push(&tokens, token);
		token = token_next(token.end, end);
	} while (token.kind != TOKEN_END && tokens.count < MOST_FILE_TOKENS);
	vec_push(&tokens, (struct token){ TOKEN_END, end, end });
	for (const struct token *at = tokens.items + 1; at->kind != TOKEN_END; at++) {
		if (!token_is_like(at, name) || !token_is(at - 1, "::") || !token_is(at + 1, "(") ||
		    !(token_is_like(at - 2, name) || token_is(at - 2, ">")))
			continue;
		if (read_constructor(dependencies, at) && dependencies->unseen_constructors)
			dependencies->unseen_constructors--;
		at = token_closing(at + 1) - 1;
	}
	vec_deinit(&tokens);
}

/* It is mangled as its class's name and "C1" or "C2". */
bool dependencies_is_constructor(const struct member_dependencies *dependencies, const char *raw_name)
{
	const struct token *name = &dependencies->class_name;
	size_t length = name->end - name->start;

	if (!text_starts_with(raw_name, "_ZN"))
		return false;
	for (const char *at = raw_name; (at = strchr(at + 1, 'C'));)
		if (isdigit((unsigned char)at[1]) && (size_t)(at - raw_name) > length &&
		    memcmp(at - length, name->start, length) == 0)
			return true;
	return false;
}
