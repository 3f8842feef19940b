/* How a user may name a type: in full, or without its keyword, its namespaces or its template arguments. */
#pragma once

#include "analysis/charges.h"

bool type_answers_to(const struct data_type *type, const char *typed);

/* An error with the nearest names, unless some type that has samples answers to `typed`. */
MUST_USE struct error *type_require_sampled(const struct charges *charges, const char *typed);
