#include "view/report/patterns.h"

#include "code/symbol_names.h"

struct pattern_verdict {
	const struct symbol *symbol;
	enum choice matches;
};

struct error *function_pattern_init(struct function_pattern *pattern, const char *option, const char *text)
{
	regex_t *regex = xmalloc(sizeof *regex);
	int code = regcomp(regex, text, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	*pattern = (struct function_pattern){ option, text, code ? NULL : regex };
	if (!code)
		return NULL;
	regerror(code, regex, reason, sizeof reason);
	free(regex);
	return error_usage("%s %s: %s. Write an extended regular expression, such as '^parse_|^main$'",
			   option, text, reason);
}

void function_pattern_deinit(struct function_pattern *pattern)
{
	if (pattern->regex)
		regfree(pattern->regex);
	free(pattern->regex);
}

struct function_matcher function_matcher_of(const struct function_pattern *pattern)
{
	return (struct function_matcher){ pattern, TABLE_OF(struct pattern_verdict, symbol), false };
}

void function_matcher_deinit(struct function_matcher *matcher)
{
	table_deinit(&matcher->verdicts);
}

bool function_matches(struct function_matcher *matcher, const struct code_location *location)
{
	if (!matcher->pattern->regex || !location->resolved.symbol)
		return false;
	struct pattern_verdict *verdict = table_insert(&matcher->verdicts, &location->resolved.symbol, NULL);
	if (verdict->matches == CHOICE_UNMADE)
		verdict->matches = regexec(matcher->pattern->regex,
					   resolved_function_name(location->resolved), 0, NULL, 0)
					   ? CHOICE_NO
					   : CHOICE_YES;
	matcher->has_matched |= verdict->matches == CHOICE_YES;
	return verdict->matches == CHOICE_YES;
}
