/*
 * A struct's definition as it stands in the source, cut into statements, with the one that declares each
 * member. This is no parser of C++: debug data says which members there are, and a definition in which they
 * are not all found, in their order, is given up.
 */
#pragma once

#include "base/table.h"
#include "debuginfo/types/type.h"
#include "view/layout/tokens.h"

enum { DEEPEST_GUARD = 16 };

/* The conditional directives that lead to a statement. */
struct guard {
	const char *directives; /* each after a newline; "" if there are none */
	unsigned depth;
};

enum statement_kind {
	STATEMENT_OTHER,
	STATEMENT_MEMBERS,
	STATEMENT_FILLER, /* a bit-field without a name */
	STATEMENT_LABEL, /* of access */
	STATEMENT_IF,
	STATEMENT_ELSE, /* or #elif */
	STATEMENT_ENDIF,
};

struct statement {
	enum statement_kind kind;
	const struct token *first, *last;
	const char *lead; /* where the blanks and comments before it start */
	const char *comment; /* where its own among those start; at its first token if it has none */
	const char *trail_end; /* of the comments after it */
	struct guard guard; /* after a directive or a label, these two are what that sets */
	const char *access; /* "public", "protected" or "private" */
	const struct token *open, *close; /* the braces of a type that it defines; may be NULL */
	const struct token *declarators; /* the first token of the first */
	uint32_t declarator_count;
	bool is_type_shared; /* it defines a named type that several members use, or later statements */
};

struct declarator {
	uint32_t member; /* of the type */
	uint32_t statement;
	const struct token *first, *last;
};

struct type_definition {
	const struct type *type;
	const char *start, *body; /* the head lies between these */
	const char *tail, *end; /* from after the last statement to the semicolon */
	const char *access; /* at the start of the body */
	VEC(struct token) tokens;
	VEC(struct statement) statements;
	VEC(struct declarator) declarators; /* a member has several if conditionals choose between them */
	struct table members; /* private */
};

/* Reads the first definition of `type` that begins on the line at `start`. Deinit it in any case. */
bool definition_read(struct type_definition *definition, const struct type *type, const char *start,
		     const char *end, struct arena *arena);
void definition_deinit(struct type_definition *definition);

/* The member that a word names, or NO_INDEX. */
uint32_t definition_member_called(const struct type_definition *definition, const struct token *token);

/* The keyword before the tag of the type that a statement defines; NULL if there is no tag. */
const struct token *statement_defining_keyword(const struct statement *statement);

static inline bool member_is_in_body(const struct member *member)
{
	return !member->is_base && !member->is_artificial;
}
