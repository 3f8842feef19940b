#include "view/report/order.h"

#include "base/sort.h"

/*
 * Every criterion becomes a number for each row. The numbers are packed into words, the least significant
 * first, and the rows are sorted by each word in turn, so no two rows are ever compared.
 */
struct sorter {
	const struct report *report;
	const struct report_table *table;
	uint64_t *numbers; /* of one criterion, by row */
	uint64_t *words; /* by row */
	unsigned bits; /* that the words have so far */
	struct ordered {
		uint64_t word;
		size_t row;
	} * order;
};

static void sort_by_words(struct sorter *sorter)
{
	size_t count = sorter->table->rows.count;

	for (size_t i = 0; i < count; i++)
		sorter->order[i].word = sorter->words[sorter->order[i].row];
	sort_by_key(sorter->order, count, sizeof *sorter->order);
	memset(sorter->words, 0, count * sizeof *sorter->words);
	sorter->bits = 0;
}

/* Makes `numbers` outrank every criterion before. */
static void add_numbers(struct sorter *sorter, bool largest_first)
{
	size_t count = sorter->table->rows.count;
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = 0; i < count; i++) {
		low = MIN(low, sorter->numbers[i]);
		high = MAX(high, sorter->numbers[i]);
	}
	if (high <= low)
		return;
	unsigned bits = 64 - __builtin_clzll(high - low);
	if (sorter->bits + bits > 64)
		sort_by_words(sorter);
	for (size_t i = 0; i < count; i++)
		sorter->words[i] |= (largest_first ? high - sorter->numbers[i] : sorter->numbers[i] - low)
				    << (sorter->bits % 64);
	sorter->bits += bits;
}

static int by_text(const void *left, const void *right)
{
	return strcmp((*(struct table_value *const *)left)->text,
		      (*(struct table_value *const *)right)->text);
}

static int by_number(const void *left, const void *right)
{
	return COMPARE((*(struct table_value *const *)left)->value.words[0],
		       (*(struct table_value *const *)right)->value.words[0]);
}

static void add_key(struct sorter *sorter, uint32_t key)
{
	int (*compare)(const void *, const void *) =
		sorter->report->plan->keys[key]->traits & KEY_IS_NUMBER ? by_number : by_text;
	const struct table *values = &sorter->table->values[key];
	VEC(struct table_value *) shown = { 0 };

	table_for_each (struct table_value, value, values)
		if (value->text)
			vec_push(&shown, value);
	vec_sort(&shown, compare);
	for (size_t i = 1; i < shown.count; i++)
		shown.items[i]->rank =
			shown.items[i - 1]->rank + (compare(&shown.items[i - 1], &shown.items[i]) != 0);
	vec_deinit(&shown);
	for (size_t i = 0; i < sorter->table->rows.count; i++)
		sorter->numbers[i] = ((const struct table_value *)table_at(
					      values, sorter->table->rows.items[i]->values[key]))
					     ->rank;
	add_numbers(sorter, false);
}

static uint64_t amount(const struct report *report, const struct row_sums *sums, enum column_kind kind)
{
	enum { FRACTIONS = 16 };

	switch (kind) {
	case COLUMN_CHILDREN:
		return sums->with_children;
	case COLUMN_SAMPLES:
		return sums->self.samples;
	case COLUMN_WEIGHT:
		return sums->self.samples ? FRACTIONS * sums->weight / sums->self.samples : 0;
	default:
		return kind == COLUMN_OVERHEAD && report->plan->by_weight && sums->weight ? sums->weight
											  : sums->self.period;
	}
}

/* Measures go from the largest down, and the first event's counts most. */
static void add_measure(struct sorter *sorter, enum column_kind kind)
{
	for (uint32_t event = sorter->table->events.count; event--;) {
		for (size_t i = 0; i < sorter->table->rows.count; i++)
			sorter->numbers[i] =
				amount(sorter->report, &sorter->table->rows.items[i]->sums[event], kind);
		add_numbers(sorter, true);
	}
}

/* For rows that read alike, such as one name in two binaries. */
static void add_tie_breakers(struct sorter *sorter)
{
	const struct report_plan *plan = sorter->report->plan;

	for (size_t i = 0; !plan->of_branches && i < sorter->table->rows.count; i++) {
		const struct site *site = sorter->table->rows.items[i]->item.site;

		sorter->numbers[i] =
			plan->traits & (KEY_SHOWS_SYMBOL | KEY_SHOWS_FILE) ? site->spot.image->index : 0;
	}
	add_numbers(sorter, false);
	if (plan->order.items[0].kind != COLUMN_OVERHEAD) {
		add_measure(sorter, COLUMN_CHILDREN);
		add_measure(sorter, COLUMN_OVERHEAD);
	}
	if (!plan->of_branches)
		add_measure(sorter, COLUMN_SAMPLES);
}

void report_order_rows(const struct report *report, struct report_table *table)
{
	const struct columns *columns = &report->plan->order;
	size_t count = table->rows.count;
	struct sorter sorter = { report,
				 table,
				 xcalloc(count, sizeof(uint64_t)),
				 xcalloc(count, sizeof(uint64_t)),
				 0,
				 xcalloc(count, sizeof *sorter.order) };
	struct report_row **rows = xcalloc(count, sizeof *rows);

	for (size_t i = 0; i < count; i++)
		sorter.order[i].row = i;
	add_tie_breakers(&sorter);
	for (uint32_t i = columns->count; i--;) {
		if (columns->items[i].kind == COLUMN_KEY)
			add_key(&sorter, columns->items[i].key);
		else
			add_measure(&sorter, columns->items[i].kind);
	}
	sort_by_words(&sorter);
	for (size_t i = 0; i < count; i++)
		rows[i] = table->rows.items[sorter.order[i].row];
	free(table->rows.items);
	table->rows.items = rows;
	table->rows.capacity = count;
	free(sorter.numbers);
	free(sorter.words);
	free(sorter.order);
}
