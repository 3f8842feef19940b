#include "view/report/chain_options.h"

#include "base/text.h"

enum chain_setting { SETS_STYLE, SETS_ORDER, SETS_KEY, SETS_HISTORY, SETS_VALUE };

/* As in perf, a start stands for the first word that has it. */
static const struct chain_word {
	const char *word;
	enum chain_setting setting;
	unsigned value;
} words[] = {
	{ "graph", SETS_STYLE, CHAIN_GRAPH },	   { "flat", SETS_STYLE, CHAIN_FLAT },
	{ "fractal", SETS_STYLE, CHAIN_FRACTAL },  { "folded", SETS_STYLE, CHAIN_FOLDED },
	{ "none", SETS_STYLE, CHAIN_NONE },	   { "caller", SETS_ORDER, true },
	{ "callee", SETS_ORDER, false },	   { "function", SETS_KEY, CHAIN_BY_FUNCTION },
	{ "address", SETS_KEY, CHAIN_BY_ADDRESS }, { "srcline", SETS_KEY, CHAIN_BY_LINE },
	{ "branch", SETS_HISTORY, true },	   { "percent", SETS_VALUE, CHAIN_PERCENT },
	{ "period", SETS_VALUE, CHAIN_PERIOD },	   { "count", SETS_VALUE, CHAIN_COUNT },
};

static bool set_by_word(struct chain_options *chains, const char *typed)
{
	array_for_each (known, words, ARRAY_SIZE(words)) {
		if (!text_starts_with(known->word, typed))
			continue;
		if (known->setting == SETS_STYLE)
			chains->style = known->value;
		else if (known->setting == SETS_ORDER)
			chains->callers_first = known->value;
		else if (known->setting == SETS_KEY)
			chains->key = known->value;
		else if (known->setting == SETS_VALUE)
			chains->value = known->value;
		else
			chains->with_history = true;
		return true;
	}
	return false;
}

struct error *chain_options_parse(struct chain_options *chains, const char *text)
{
	char *copy = xstrdup(text), *rest;
	struct error *error = NULL;
	unsigned numbers = 0;
	double number;

	for (char *word = strtok_r(copy, ",", &rest); word && !error; word = strtok_r(NULL, ",", &rest)) {
		if (set_by_word(chains, word))
			continue;
		if (!text_to_double(word, &number) || number < 0 || number > UINT16_MAX || numbers == 2)
			error = error_usage("-g has no setting \"%s\". Write graph, fractal, flat, folded or "
					    "none; a threshold; caller or callee; function, address or "
					    "srcline; percent, period or count",
					    word);
		else if (numbers++)
			chains->print_limit = (unsigned)number;
		else
			chains->threshold = number;
	}
	free(copy);
	return error;
}
