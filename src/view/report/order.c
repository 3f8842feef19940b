#include "view/report/steps.h"

enum { ROWS_IN_A_JOB = 8192 };

/* One thing that rows are ordered by. */
struct criterion {
	enum column_kind kind; /* COLUMN_IPC, which orders nothing, stands for the row's binary */
	uint32_t which; /* the key, or the event of a measure */
	uint64_t *numbers; /* by row; the smallest comes first */
};

/*
 * Every criterion becomes a number for each row. The numbers are packed into words, the least significant
 * first, and the rows are sorted by each word in turn, so no two rows are ever compared.
 */
struct row_sorter {
	const struct report *report;
	const struct report_table *table;
	VEC(struct criterion) criteria; /* the least significant first */
	uint64_t *words; /* by row */
	unsigned bits; /* that the words have so far */
	struct ordered *order;
};

static void sort_by_words(struct row_sorter *sorter)
{
	size_t count = sorter->table->rows.count;

	for (size_t i = 0; i < count; i++)
		sorter->order[i].key = sorter->words[sorter->order[i].index];
	sort_ordered(sorter->order, count);
	memset(sorter->words, 0, count * sizeof *sorter->words);
	sorter->bits = 0;
}

/* Makes `numbers` outrank every criterion before. */
static void add_numbers(struct row_sorter *sorter, const uint64_t *numbers)
{
	size_t count = sorter->table->rows.count;
	uint64_t low = UINT64_MAX, high = 0;

	for (size_t i = 0; i < count; i++) {
		low = MIN(low, numbers[i]);
		high = MAX(high, numbers[i]);
	}
	if (high <= low)
		return;
	unsigned bits = 64 - __builtin_clzll(high - low);
	if (sorter->bits + bits > 64)
		sort_by_words(sorter);
	for (size_t i = 0; i < count; i++)
		sorter->words[i] |= (numbers[i] - low) << (sorter->bits % 64);
	sorter->bits += bits;
}

static void rank_values(void *context, size_t key, UNUSED unsigned worker)
{
	const struct row_sorter *sorter = context;
	bool is_number = sorter->report->plan->keys.items[key]->traits & KEY_IS_NUMBER;
	struct shown_value **values = sorter->table->values[key].items;
	size_t count = sorter->table->values[key].count;
	struct ordered *order = xreallocarray(NULL, count, sizeof *order);
	const char **texts = xreallocarray(NULL, count, sizeof *texts);

	for (size_t i = 0; i < count; i++) {
		order[i] = (struct ordered){ values[i]->number, i };
		texts[i] = values[i]->text;
	}
	if (is_number)
		sort_ordered(order, count);
	else
		sort_by_text(order, count, texts);
	for (size_t i = 1, rank = 0; i < count; i++) {
		rank += is_number ? order[i - 1].key != order[i].key
				  : strcmp(texts[order[i - 1].index], texts[order[i].index]) != 0;
		values[order[i].index]->rank = rank;
	}
	free(order);
	free(texts);
}

/* A row that no call chain passes through goes by its own samples, on the scale of those that have chains. */
static uint64_t children_amount(uint64_t self, uint64_t with_children, uint64_t total, uint64_t with_chains)
{
	if (with_children || !self)
		return with_children;
	return with_chains && with_chains < total
		       ? (uint64_t)((double)self / (double)total * (double)with_chains)
		       : self;
}

static uint64_t amount(const struct row_sorter *sorter, const struct report_row *row, enum column_kind kind,
		       uint32_t event)
{
	enum { FRACTIONS = 16 };
	const struct row_sums *sums = &row->sums[event], *total = &sorter->table->totals[event];

	if (column_is_of_mode(kind))
		return report_row_sum(row, kind, event);
	if (column_is_mean(kind))
		return sums->self.samples ? FRACTIONS * report_row_sum(row, kind, event) / sums->self.samples
					  : 0;
	switch (kind) {
	case COLUMN_CHILDREN:
		return children_amount(sums->self.period, sums->with_children, total->self.period,
				       total->with_children);
	case COLUMN_LATENCY:
		return sums->latency;
	case COLUMN_LATENCY_CHILDREN:
		return children_amount(sums->latency, sums->latency_with_children, total->latency,
				       total->latency_with_children);
	case COLUMN_SAMPLES:
		return sums->self.samples;
	default:
		return kind == COLUMN_OVERHEAD && sorter->report->plan->by_weight && sums->weight
			       ? sums->weight
			       : sums->self.period;
	}
}

static uint64_t number_of(const struct row_sorter *sorter, const struct report_row *row,
			  const struct criterion *by)
{
	if (by->kind == COLUMN_KEY && sorter->report->plan->keys.items[by->which]->traits & KEY_IS_PARENT &&
	    !row->item.parent && sorter->table->key_levels[by->which] <= row->level)
		return sorter->table->values[by->which].count;
	if (by->kind == COLUMN_KEY)
		return row->values[by->which].shown->rank;
	return by->kind == COLUMN_IPC ? row->item.location->resolved.image->index
				      : ~amount(sorter, row, by->kind, by->which);
}

static void number_rows(void *context, size_t job, UNUSED unsigned worker)
{
	const struct row_sorter *sorter = context;

	for (size_t i = job * ROWS_IN_A_JOB; i < MIN((job + 1) * ROWS_IN_A_JOB, sorter->table->rows.count);
	     i++)
		vec_for_each (criterion, &sorter->criteria)
			criterion->numbers[i] = number_of(sorter, sorter->table->rows.items[i], criterion);
}

/*
 * The first event's measure counts most, or only that of --group-sort-idx. One that is there already is
 * outranked by itself, and can go.
 */
static void add_criterion(struct row_sorter *sorter, enum column_kind kind, uint32_t key)
{
	bool is_measure = kind != COLUMN_KEY && kind != COLUMN_IPC;
	uint32_t chosen = sorter->table->sorting_column;
	size_t kept = 0;

	vec_for_each (earlier, &sorter->criteria)
		if (!is_measure || earlier->kind != kind)
			sorter->criteria.items[kept++] = *earlier;
	sorter->criteria.count = kept;
	if (!is_measure || chosen != NO_INDEX)
		vec_push(&sorter->criteria, (struct criterion){ kind, is_measure ? chosen : key, NULL });
	else
		for (uint32_t event = sorter->table->events.count; event--;)
			vec_push(&sorter->criteria, (struct criterion){ kind, event, NULL });
}

/* Those before the plan's are for rows that read alike, such as one name in two binaries. */
static void choose_criteria(struct row_sorter *sorter)
{
	const struct report_plan *plan = sorter->report->plan;

	if (!plan->of_branches && plan->traits & (KEY_SHOWS_SYMBOL | KEY_SHOWS_FILE | KEY_AS_WRITTEN))
		add_criterion(sorter, COLUMN_IPC, 0);
	if (plan->order.items[0].kind != COLUMN_OVERHEAD) {
		add_criterion(sorter, COLUMN_CHILDREN, 0);
		add_criterion(sorter, COLUMN_OVERHEAD, 0);
	}
	if (!plan->of_branches)
		add_criterion(sorter, COLUMN_SAMPLES, 0);
	for (uint32_t i = plan->order.count; i--;)
		add_criterion(sorter, plan->order.items[i].kind, plan->order.items[i].key);
}

/* Such a row is what is left over, and no line to work on. */
static bool is_unowned(const struct row_sorter *sorter, const struct report_row *row)
{
	return !row->item.own_line && report_row_traits(sorter->report, sorter->table, row) & KEY_IS_OWN_LINE;
}

static bool is_idle(UNUSED const struct row_sorter *sorter, const struct report_row *row)
{
	return row->is_idle;
}

static void put_last(struct row_sorter *sorter,
		     bool (*is_last)(const struct row_sorter *sorter, const struct report_row *row))
{
	size_t count = sorter->table->rows.count;
	uint64_t *numbers = xreallocarray(NULL, count, sizeof *numbers);

	for (size_t i = 0; i < count; i++)
		numbers[i] = is_last(sorter, sorter->table->rows.items[i]);
	add_numbers(sorter, numbers);
	free(numbers);
}

/* Only where rows go by their cost. */
static void mark_idle_rows(const struct report_plan *plan, struct report_table *table)
{
	vec_for_each (row, &table->rows) {
		const struct row_sums *sums = &(*row)->sums[table->main_column];

		(*row)->is_idle = plan->order.items[0].kind != COLUMN_KEY &&
				  (plan->with_children && sums->with_children
					   ? sums->idle_with_children > sums->with_children / 2
					   : sums->idle > sums->self.period / 2);
	}
}

void report_order_rows(const struct report *report, struct report_table *table)
{
	size_t count = table->rows.count, jobs = (count + ROWS_IN_A_JOB - 1) / ROWS_IN_A_JOB;
	unsigned threads = jobs > 1 ? report->code->threads : 1;
	struct row_sorter sorter = { report, table, .words = xcalloc(count, sizeof(uint64_t)),
				     .order = xreallocarray(NULL, count, sizeof *sorter.order) };

	choose_criteria(&sorter);
	vec_for_each (criterion, &sorter.criteria)
		criterion->numbers = xreallocarray(NULL, count, sizeof *criterion->numbers);
	parallel_for(threads, report->plan->keys.count, rank_values, &sorter);
	parallel_for(threads, jobs, number_rows, &sorter);
	for (size_t i = 0; i < count; i++)
		sorter.order[i].index = i;
	vec_for_each (criterion, &sorter.criteria) {
		add_numbers(&sorter, criterion->numbers);
		free(criterion->numbers);
	}
	if (report->plan->traits & KEY_IS_OWN_LINE)
		put_last(&sorter, is_unowned);
	if (report->idle) {
		mark_idle_rows(report->plan, table);
		put_last(&sorter, is_idle);
	}
	sort_by_words(&sorter);

	struct report_row **unsorted = table->rows.items;
	table->rows.items = items_in_order(unsorted, sizeof *unsorted, sorter.order, count);
	table->rows.capacity = count;
	free(unsorted);
	vec_deinit(&sorter.criteria);
	free(sorter.words);
	free(sorter.order);
}
