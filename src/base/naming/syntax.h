/* Cuts a function's name, in any language, into tokens. That tells a bracket from the `<` of an operator. */
#pragma once

#include "base/util.h"

struct name_token {
	enum name_token_kind {
		NAME_WORD,
		NAME_OPERATOR, /* "operator<<" or "operator()" in C++, ">>=" after a module's dot in OCaml */
		NAME_OPENING,
		NAME_CLOSING,
		NAME_SIGN, /* any other */
	} kind;
	size_t length; /* at least 1 */
};

/* The token that starts at `text[at]`, which is not the end. */
struct name_token name_token_at(const char *text, size_t at);

bool brackets_match(char opening, char closing);
