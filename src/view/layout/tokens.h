/* C and C++ source cut into tokens, finely enough to tell where declarations begin and end. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "base/vec.h"

enum token_kind {
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_LITERAL,
	TOKEN_MARK, /* one character of punctuation, or "::" */
	TOKEN_DIRECTIVE, /* a whole line for the preprocessor */
};

struct token {
	enum token_kind kind;
	const char *start, *end;
};

/* The first token from `at` on, past blanks and comments. */
struct token token_next(const char *at, const char *end);

/* Where a comment that starts at `at` ends; `at` if none does. */
const char *after_comment(const char *at, const char *end);

/* Where the comments that follow `at` on its line end; `at` if there are none. */
const char *token_trail(const char *at, const char *end);

static inline bool token_is(const struct token *token, const char *text)
{
	return (size_t)(token->end - token->start) == strlen(text) &&
	       memcmp(token->start, text, strlen(text)) == 0;
}

/* `words` has a space between any two. */
static inline bool token_is_among(const struct token *token, const char *words)
{
	return text_word_number(words, token->start, token->end - token->start) >= 0;
}

static inline bool token_is_like(const struct token *a, const struct token *b)
{
	return a->end - a->start == b->end - b->start && memcmp(a->start, b->start, a->end - a->start) == 0;
}

static inline uint64_t token_hash(const struct token *token)
{
	return hash_bytes(token->start, token->end - token->start);
}

/* 1 for a bracket that opens, and -1 for one that closes. */
static inline int token_nesting(const struct token *token)
{
	return token_is_among(token, "{ ( [") - token_is_among(token, "} ) ]");
}

/* The rest are for an array of tokens with a TOKEN_END at either end. */

/* The bracket that closes the one at `open`, or the end of the tokens. Any other token is its own. */
const struct token *token_closing(const struct token *open);

/* The next token past that. */
const struct token *token_after(const struct token *token);

bool token_opens_parameters(const struct token *token);
