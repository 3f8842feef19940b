#include "view/report/unoptimised_note.h"

#include "analysis/causes/unoptimised.h"
#include "analysis/ownership.h"
#include "code/symbol_names.h"
#include "view/cell.h"

/* In percent: of a row that is looked at, and of all the functions that are worth a note. */
#define LEAST_OF_ROW 0.5
#define LEAST_TOLD 5.0

struct function_share {
	struct function_key key;
	double percent;
	enum optimisation optimisation;
};

/* Otherwise a row stands for the samples of many functions. */
static bool rows_are_of_functions(const struct report_plan *plan)
{
	vec_for_each (key, &plan->keys)
		if ((*key)->traits & KEY_IS_FUNCTION || (*key)->subject == OF_INSTRUCTION ||
		    (*key)->subject == OF_LINE)
			return !plan->of_branches && !(plan->traits & KEY_IS_OWN_LINE);
	return false;
}

static void gather(struct table *functions, const struct report_table *table)
{
	uint64_t total = table->totals[table->main_column].self.period;

	vec_for_each (row, &table->rows) {
		double percent = percent_of((*row)->sums[table->main_column].self.period, total);

		if (percent < LEAST_OF_ROW || !report_row_is_leaf(table, *row))
			continue;
		struct resolved_address resolved = (*row)->item.location->resolved;
		if (!resolved.symbol || source_rank(resolved.image, NULL) < RANK_PROGRAM)
			continue;
		/* Only optimised functions have cold parts, and finding whose they are reads every name. */
		struct function_key key = { resolved.image, resolved.symbol };

		((struct function_share *)table_insert(functions, &key, NULL))->percent += percent;
	}
}

bool report_word_unoptimised(struct buffer *out, const struct report *report,
			     const struct report_table *table)
{
	struct table functions = TABLE_OF(struct function_share, key);
	const struct function_share *hottest = NULL;
	double sure = 0, percent = 0;
	unsigned count = 0;

	if (rows_are_of_functions(report->plan))
		gather(&functions, table);
	table_for_each (struct function_share, function, &functions) {
		function->optimisation = optimisation_at(report->code, function->key);
		if (function->optimisation != UNOPTIMISED)
			continue;
		sure += function->percent;
		hottest = hottest && hottest->percent >= function->percent ? hottest : function;
	}
	/* Those that are too short to tell go with the sure ones of their binary. */
	table_for_each (const struct function_share, function, &functions) {
		if (function->optimisation == UNOPTIMISED ||
		    (function->optimisation == MAYBE_UNOPTIMISED && hottest &&
		     function->key.image == hottest->key.image)) {
			percent += function->percent;
			count++;
		}
	}
	bool is_told = hottest && percent >= LEAST_TOLD && sure >= LEAST_TOLD / 2;
	if (is_told) {
		word_name(out, symbol_shown_name(hottest->key.image, hottest->key.symbol));
		if (count > 1)
			buffer_printf(out, " and %u more", count - 1);
		buffer_printf(out, ", with %.0f%% of the samples", percent);
	}
	table_deinit(&functions);
	return is_told;
}
