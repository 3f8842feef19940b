#include "view/report/thread_counts.h"

void thread_counts_init(struct thread_counts *counts, const struct recording_info *recording,
			struct warnings *warnings)
{
	struct table columns = TABLE_OF_KEYS(uint32_t);

	*counts = (struct thread_counts){ .threads = TABLE_OF(struct counted_thread, key) };
	vec_for_each (count, &recording->counts.of_threads)
		if (table_number(&columns, &count->event) == counts->events.count)
			vec_push(&counts->events, recording->header->events.items[count->event]);
	vec_for_each (count, &recording->counts.of_threads) {
		struct counted_task key = { count->pid, count->tid };
		struct counted_thread *thread = table_insert(&counts->threads, &key, NULL);

		if (!thread->values)
			thread->values = arena_array(&counts->arena, uint64_t, counts->events.count);
		thread->values[table_number(&columns, &count->event)] += count->value;
	}
	table_deinit(&columns);
	if (!counts->events.count)
		warnings_add(warnings,
			     "-T shows the counts of threads that ended, and %s has none. Record with `perf "
			     "record -s`.",
			     recording->name);
}

void thread_counts_deinit(struct thread_counts *counts)
{
	vec_deinit(&counts->events);
	table_deinit(&counts->threads);
	arena_deinit(&counts->arena);
}

static void add_number(struct cells *cells, const char *title, uint64_t number)
{
	buffer_decimal(cell_add(cells, CELL_NUMBER, .title = title), number, 0);
}

/* Returns its values, or NULL for the heading. */
static const uint64_t *add_thread(struct cells *cells, const struct thread_counts *counts, size_t index)
{
	const struct counted_thread *thread =
		index < counts->threads.count ? table_at(&counts->threads, index) : NULL;

	add_number(cells, "PID", thread ? thread->key.pid : 0);
	add_number(cells, "TID", thread ? thread->key.tid : 0);
	return thread ? thread->values : NULL;
}

static void fill_thread(struct cells *cells, const struct cell_table *table, size_t row)
{
	const struct thread_counts *counts = table->view;
	const uint64_t *values = add_thread(cells, counts, row);

	for (size_t i = 0; i < counts->events.count; i++)
		add_number(cells, counts->events.items[i]->name, values ? values[i] : 0);
}

static void fill_count(struct cells *cells, const struct cell_table *table, size_t row)
{
	const struct thread_counts *counts = table->view;
	size_t each = MAX(counts->events.count, 1);
	const uint64_t *values = add_thread(cells, counts, row / each);

	buffer_text(cell_add(cells, CELL_TEXT, .title = "Name"),
		    values ? counts->events.items[row % each]->name : "");
	add_number(cells, "Raw", values ? counts->events.items[row % each]->index : 0);
	add_number(cells, "Count", values ? values[row % each] : 0);
}

struct cell_table thread_count_cells(const struct thread_counts *counts, bool is_raw)
{
	return (struct cell_table){ is_raw ? fill_count : fill_thread,
				    counts->threads.count * (is_raw ? counts->events.count : 1),
				    .view = counts };
}
