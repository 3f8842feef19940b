#include "view/page/row_paths.h"

void row_paths_init(struct row_paths *paths, const struct report *report)
{
	*paths = (struct row_paths){ xcalloc(report->chains.count, sizeof *paths->chains), .report = report };
	array_for_each (chain, paths->chains, report->chains.count)
		chain->own = NO_INDEX;
	vec_push(&paths->nodes, (struct row_node){ 0 });
}

void row_paths_deinit(struct row_paths *paths)
{
	free(paths->chains);
	vec_deinit(&paths->nodes);
}

void row_paths_add(struct row_paths *paths, const struct report_row *const *rows, size_t count)
{
	const struct report *report = paths->report;

	for (uint32_t row = 0; row < count; row++) {
		size_t first_node = paths->nodes.count; /* of this row's */

		vec_for_each (occurrence, &rows[row]->occurrences) {
			struct chain_rows *chain = &paths->chains[occurrence->chain];

			if (occurrence->is_self)
				chain->own = row;
			if (!report->plan->with_children ||
			    !report_counts_for_children(report, report->chains.items[occurrence->chain].hit))
				continue;
			if (paths->nodes.items[chain->node].last_child < first_node) {
				paths->nodes.items[chain->node].last_child = paths->nodes.count;
				vec_push(&paths->nodes, (struct row_node){ chain->node, .row = row });
			}
			chain->node = paths->nodes.items[chain->node].last_child;
		}
	}
}
