/*
 * A struct's definition as it stands in the source, cut into statements, with the one that declares each
 * member. This is no parser of C++: debug data says which members there are, and a definition in which they
 * are not all found, in their order, is given up.
 */
#pragma once

#include "debuginfo/types/type.h"
#include "view/layout/tokens.h"

/* The conditional directives that lead to a statement. */
struct guard {
	const char *directives; /* each after a newline; "" if there are none */
	unsigned depth;
};

enum statement_kind {
	STATEMENT_OTHER,
	STATEMENT_MEMBERS,
	STATEMENT_FILLER, /* a bit-field without a name */
};

struct statement {
	enum statement_kind kind;
	const struct token *first, *last;
	const char *lead; /* the blanks and comments before it */
	const char *trail_end; /* of the comments after it */
	struct guard guard;
	const char *access; /* "public", "protected" or "private" */
	const struct token *open, *close; /* the braces of a type that it defines; may be NULL */
	const struct token *declarators; /* the first token of the first */
	uint32_t declarator_count;
};

struct declarator {
	uint32_t member; /* of the type */
	uint32_t statement;
	const struct token *first, *last;
};

struct type_definition {
	const char *start, *body; /* the head lies between these */
	const char *tail, *end; /* from after the last statement to the semicolon */
	const char *access; /* at the start of the body */
	VEC(struct token) tokens;
	VEC(struct statement) statements;
	VEC(struct declarator) declarators; /* a member has several if conditionals choose between them */
};

/* Reads the first definition of `type` that begins on the line at `start`. Deinit it in any case. */
bool definition_read(struct type_definition *definition, const struct type *type, const char *start,
		     const char *end, struct arena *arena);
void definition_deinit(struct type_definition *definition);
