#include "view/layout/tokens.h"

#include <ctype.h>

static bool starts(const char *at, const char *end, const char *two)
{
	return end - at >= 2 && at[0] == two[0] && at[1] == two[1];
}

static bool is_word_char(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

const char *after_comment(const char *at, const char *end)
{
	bool is_block = starts(at, end, "/*");

	if (!is_block && !starts(at, end, "//"))
		return at;
	const char *close = is_block ? memmem(at + 2, end - at - 2, "*/", 2) : memchr(at, '\n', end - at);
	return !close ? end : is_block ? close + 2 : close;
}

static const char *after_quoted(const char *at, const char *end)
{
	char quote = *at++;

	for (; at < end && *at != '\n'; at++) {
		if (*at == quote)
			return at + 1;
		at += *at == '\\' && at + 1 < end;
	}
	return at;
}

static const char *after_directive(const char *at, const char *end)
{
	while (at < end && *at != '\n') {
		const char *next = *at == '"' ? after_quoted(at, end) : after_comment(at, end);

		at = next > at ? next : at + 1 + starts(at, end, "\\\n");
	}
	return at;
}

struct token token_next(const char *at, const char *end)
{
	while (at < end && (isspace((unsigned char)*at) || after_comment(at, end) > at))
		at = isspace((unsigned char)*at) ? at + 1 : after_comment(at, end);
	if (at == end)
		return (struct token){ TOKEN_END, at, at };
	if (*at == '#')
		return (struct token){ TOKEN_DIRECTIVE, at, after_directive(at, end) };
	if (*at == '"' || *at == '\'')
		return (struct token){ TOKEN_LITERAL, at, after_quoted(at, end) };
	if (!is_word_char(*at))
		return (struct token){ TOKEN_MARK, at, at + 1 + starts(at, end, "::") };

	struct token token = { isdigit((unsigned char)*at) ? TOKEN_LITERAL : TOKEN_WORD, at, at };
	while (token.end < end &&
	       (is_word_char(*token.end) || (token.kind == TOKEN_LITERAL && *token.end == '\'')))
		token.end++;
	return token;
}

const char *token_trail(const char *at, const char *end)
{
	for (;;) {
		const char *start = at;

		while (start < end && (*start == ' ' || *start == '\t'))
			start++;
		if (after_comment(start, end) == start)
			return at;
		at = after_comment(start, end);
	}
}

const struct token *token_closing(const struct token *open)
{
	for (int depth = 0; open->kind != TOKEN_END; open++)
		if ((depth += token_nesting(open)) <= 0)
			break;
	return open;
}

const struct token *token_after(const struct token *token)
{
	token = token_closing(token);
	return token + (token->kind != TOKEN_END);
}

bool token_opens_parameters(const struct token *token)
{
	return token_is(token, "(") &&
	       !token_is_among(token - 1, "__attribute__ __attribute alignas _Alignas __declspec decltype "
					  "typeof __typeof__ _Atomic");
}
