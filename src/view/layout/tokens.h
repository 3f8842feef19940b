/* C and C++ source cut into tokens, finely enough to tell where declarations begin and end. */
#pragma once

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
