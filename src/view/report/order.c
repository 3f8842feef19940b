#include "view/report/order.h"

struct ordering {
	const struct report *report;
	const struct report_table *table;
};

static uint64_t amount(const struct report *report, const struct row_sums *sums, enum column_kind kind)
{
	switch (kind) {
	case COLUMN_CHILDREN:
		return sums->with_children;
	case COLUMN_SAMPLES:
		return sums->self.samples;
	case COLUMN_WEIGHT:
		return sums->self.samples ? 16 * sums->weight / sums->self.samples : 0;
	default:
		return kind == COLUMN_OVERHEAD && report->plan->by_weight && sums->weight ? sums->weight
											  : sums->self.period;
	}
}

/* Measures go from the largest down, keys from the smallest up. */
static int by_column(const struct ordering *ordering, const struct report_row *a, const struct report_row *b,
		     struct column column)
{
	if (column.kind == COLUMN_KEY && ordering->report->plan->keys[column.key]->traits & KEY_IS_NUMBER)
		return COMPARE(a->values[column.key].words[0], b->values[column.key].words[0]);
	if (column.kind == COLUMN_KEY)
		return strcmp(a->cells[column.key], b->cells[column.key]);
	for (uint32_t i = 0; i < ordering->table->events.count; i++) {
		uint64_t first = amount(ordering->report, &a->sums[i], column.kind),
			 second = amount(ordering->report, &b->sums[i], column.kind);

		if (first != second)
			return COMPARE(second, first);
	}
	return 0;
}

static int by_plan(const void *left, const void *right, void *context)
{
	const struct report_row *a = *(struct report_row *const *)left,
				*b = *(struct report_row *const *)right;
	const struct ordering *ordering = context;
	const struct columns *order = &ordering->report->plan->order;
	int result = 0;

	for (uint32_t i = 0; i < order->count && !result; i++)
		result = by_column(ordering, a, b, order->items[i]);
	/* Rows that read alike, such as one name in two binaries. */
	for (enum column_kind kind = COLUMN_OVERHEAD; kind <= COLUMN_SAMPLES && !result; kind++)
		result = by_column(ordering, a, b, (struct column){ .kind = kind });
	return result ? result : COMPARE(a->item.site->spot.image->index, b->item.site->spot.image->index);
}

void report_order_rows(const struct report *report, struct report_table *table)
{
	struct ordering ordering = { report, table };

	if (table->rows.count)
		qsort_r(table->rows.items, table->rows.count, sizeof *table->rows.items, by_plan, &ordering);
}
