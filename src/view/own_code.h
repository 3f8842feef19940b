/* How a line of the user's is shown beside a finding or a lock. */
#pragma once

#include "analysis/causes/owners.h"
#include "debuginfo/sources/sources.h"

/* The line's text without its indent; NULL if it was not found, or if `sources` is NULL. */
const char *own_code_source(struct sources *sources, struct own_code own, struct arena *arena);

/* Without parameters, and without what a compiler adds to its copies. */
const char *plain_function_name(struct resolved_address at, struct arena *arena);

static inline bool own_code_is_inlined(struct own_code own)
{
	return own.line.file && own.frame && own.frame->caller && own.frame->name;
}

/* The function that has the line, inlined or not. */
const char *own_code_function(struct own_code own, struct arena *arena);

/* "bank.c:17" or, without a line, the binary's name. */
void word_own_place(struct buffer *out, struct own_code own);
