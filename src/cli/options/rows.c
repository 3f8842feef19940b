#include "cli/options/rows.h"

#include "cli/options/shared.h"
#include "view/report/columns.h"

#define AT(member) offsetof(struct report_options, member)

const struct option table_options[] = {
	{ 'H', "hierarchy", OPTION_FLAG, AT(is_hierarchy), NULL,
	  "a tree, with a level for each key or {group,of,keys}" },
	SAMPLES_OPTION(AT(shows_samples), " too"),
	PERIOD_OPTION(AT(shows_period), " too"),
	PERCENT_LIMIT_OPTION(AT(percent_limit), "smaller rows"),
	PERCENTAGE_OPTION(AT(percentage)),
	{ 0, "group-sort-idx", OPTION_COUNT, AT(sorting_event), "N", "order by this event of a group (0)" },
	{ 0, "raw-trace", OPTION_FLAG, AT(is_trace_raw), NULL,
	  "a tracepoint's fields, without its print format" },
	CHILDREN_OPTION(AT(children)),
	MAX_STACK_OPTION(AT(max_stack)),
	{ 0, "ignore-callees", OPTION_TEXT, AT(ignore_callees), "REGEX",
	  "charge these functions with all that they call" },
	{ 0, "branch-history", OPTION_FLAG, AT(with_history), NULL, "the branches that led to each sample" },
	{ 0 },
};

void columns_list(struct buffer *out)
{
	measures_list(out);
	sort_keys_list(out);
}
