#include "base/naming/syntax.h"

#include <ctype.h>

#include "base/text.h"

static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

/* The length of the sign that follows the word "operator" in C++; 0 if none does. */
static size_t operator_length(const char *text)
{
	static const char *const longer[] = { "<=>", "<<=", ">>=", "->*", "->", "<<", ">>", "<=",
					      ">=",  "()",  "[]",  "++",  "--", "&&", "||" };

	/* In `operator<<int>` the second sign opens template arguments. */
	if (text_starts_with(text, "<<") && (is_in_word(text[2]) || text[2] == '\''))
		return 1;
	/* In `f<&A::operator>>` the second one closes them, but nothing tells. */
	for (size_t i = 0; i < ARRAY_SIZE(longer); i++)
		if (text_starts_with(text, longer[i]))
			return strlen(longer[i]);
	/* A comma before a word separates it from a function that is called "operator". */
	if (*text == ',')
		return !is_in_word(text[1]);
	return *text && strchr("<>+-*/%^&|~!=", *text) ? 1 + (text[1] == '=') : 0;
}

static struct name_token word_at(const char *text)
{
	size_t length = 1;

	while (is_in_word(text[length]))
		length++;
	size_t sign = length == strlen("operator") && text_starts_with(text, "operator")
			      ? operator_length(text + length)
			      : 0;
	return (struct name_token){ sign ? NAME_OPERATOR : NAME_WORD, length + sign };
}

struct name_token name_token_at(const char *text, size_t at)
{
	const char *start = text + at;
	size_t signs;

	assert(*start);
	if (is_in_word(*start))
		return word_at(start);
	if (at > 1 && start[-1] == '.' && is_in_word(start[-2]) && *start != '.' &&
	    (signs = strspn(start, "!%&*+-./:<=>?@^|~#")))
		return (struct name_token){ NAME_OPERATOR, signs };
	/* Rust's `fn() -> T`, and Go's channels. */
	if (text_starts_with(start, "->") || text_starts_with(start, "<- ") ||
	    text_starts_with(start, "<-chan"))
		return (struct name_token){ NAME_SIGN, 2 };
	if (strchr("<([{", *start))
		return (struct name_token){ NAME_OPENING, 1 };
	return (struct name_token){ strchr(">)]}", *start) ? NAME_CLOSING : NAME_SIGN, 1 };
}

bool brackets_match(char opening, char closing)
{
	static const char pairs[] = "<>()[]{}";
	const char *pair = strchr(pairs, opening);

	return opening && pair && pair[1] == closing;
}
