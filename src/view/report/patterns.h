/* Regular expressions on the names of functions, as --parent and --ignore-callees take them. */
#pragma once

#include <regex.h>

#include "code/locations.h"

/* Zeroed, it matches nothing. */
struct function_pattern {
	const char *option, *text;
	regex_t *regex;
};

MUST_USE struct error *function_pattern_init(struct function_pattern *pattern, const char *option,
					     const char *text);
void function_pattern_deinit(struct function_pattern *pattern);

/* Tries a pattern once on each function. For one thread. */
struct function_matcher {
	const struct function_pattern *pattern;
	struct table verdicts;
	bool has_matched;
};

struct function_matcher function_matcher_of(const struct function_pattern *pattern);
void function_matcher_deinit(struct function_matcher *matcher);

/* As in perf, it goes by the symbol, and not by what is inlined there. */
bool function_matches(struct function_matcher *matcher, const struct code_location *location);
