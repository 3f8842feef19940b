/* Which types, and whose samples, the user asked for by name. */
#pragma once

#include "analysis/attribution/attribution.h"
#include "code/symbol_names.h"

static inline bool type_answers_to(const struct data_type *type, const char *typed)
{
	return type_name_answers_to(type->full_name, typed);
}

/* An order that is the same in every run. */
int data_type_compare(const struct data_type *a, const struct data_type *b);

/* An error with the nearest names, unless some type that has samples answers to `typed`. */
MUST_USE struct error *choice_require_type(const struct attribution *attribution, const char *typed);

/* Drops the hits that lie in none of these functions, inlined or not. A name that has none is an error. */
MUST_USE struct error *choice_keep_functions(struct attribution *attribution, struct code_store *code,
					     const char *const *names, size_t count);
