#include "view/report/blocks.h"

enum { MOST_LETTERS = 3 };

/* A run with its ends resolved. */
struct placed_run {
	const struct code_location *first, *last;
	const struct run *run;
};

static struct code_address start_of(const struct run *run)
{
	struct code_address ip = run->key.last;

	ip.offset = run->key.first;
	return ip;
}

static uint64_t start_address(const struct placed_run *run)
{
	return run->first ? run->first->resolved.address : UINT64_MAX;
}

static int by_end(const struct placed_run *a, const struct placed_run *b)
{
	return resolved_compare(a->last->resolved, b->last->resolved);
}

static int by_both_ends(const void *left, const void *right)
{
	return by_end(left, right) ?: COMPARE(start_address(left), start_address(right));
}

static int costliest_first(const void *left, const void *right)
{
	const struct block_row *a = left, *b = right;

	return COMPARE(b->sums.cycles, a->sums.cycles)
		       ?: resolved_compare(a->last->resolved, b->last->resolved);
}

static void add_end(struct blocks *blocks, const struct code_location *location, bool has_lines,
		    struct buffer *out)
{
	if (!location)
		buffer_char(out, '?');
	else if (has_lines)
		location_line_text(&blocks->keys, location, out);
	else
		buffer_hex(out,
			   location->resolved.address -
				   (location->resolved.symbol ? location->resolved.symbol->start : 0),
			   7);
}

static const char *range_text(struct blocks *blocks, const struct code_location *first,
			      const struct code_location *last)
{
	struct buffer *text = &blocks->keys.scratch;
	bool has_lines = last->line.file && (!first || first->line.file);

	buffer_char(text, '[');
	add_end(blocks, first, has_lines, text);
	buffer_text(text, " -> ");
	add_end(blocks, last, has_lines, text);
	buffer_char(text, ']');
	return buffer_drain(text, &blocks->arena);
}

static void add_row(struct blocks *blocks, struct block_table *table, const struct placed_run *placed,
		    size_t count)
{
	struct block_run *runs = arena_array(&blocks->arena, struct block_run, count), *run = NULL;
	struct block_row *row = vec_add(&table->rows);
	uint32_t counter_count = table->counted->counters.count;

	*row = (struct block_row){ .last = placed->last,
				   .binary = placed->last->resolved.image->name,
				   .runs = runs };
	for (size_t i = 0; i < count; i++) {
		if (!run || start_address(&placed[i]) != start_address(&placed[i - 1])) {
			run = &runs[row->run_count++];
			*run = (struct block_run){ .first = placed[i].first,
						   .range = range_text(blocks, placed[i].first, row->last) };
		}
		run_add(&run->sums, placed[i].run, counter_count, &blocks->arena);
		run_add(&row->sums, placed[i].run, counter_count, &blocks->arena);
		run->percent = percent_of(run->sums.cycles, table->cycles);
	}
	row->range = runs->range;
	row->percent = percent_of(row->sums.cycles, table->cycles);
	row->average = row->sums.timed_count ? row->sums.cycles / row->sums.timed_count : 0;
	location_function_text(&blocks->keys, row->last, &blocks->keys.scratch);
	row->function = buffer_drain(&blocks->keys.scratch, &blocks->arena);
}

/* A start in another function, from a missing record or a fall into this one, is not this block's. */
static size_t place_runs(struct blocks *blocks, struct block_table *table, struct placed_run *placed)
{
	const struct profile *profile = blocks->keys.profile;
	size_t count = 0;

	array_for_each (run, profile->runs, profile->run_count) {
		if (run->key.event != table->event->index)
			continue;
		const struct code_location *last = locations_find(&blocks->locations, run->key.last);
		const struct code_location *first =
			run->key.first == RUN_START_UNKNOWN
				? NULL
				: locations_find(&blocks->locations, start_of(run));
		table->cycles += run->cycles;
		if (code_admits(blocks->keys.code, last->resolved))
			placed[count++] = (struct placed_run){
				first && first->resolved.symbol == last->resolved.symbol ? first : NULL, last,
				run
			};
	}
	qsort(placed, count, sizeof *placed, by_both_ends);
	return count;
}

static void fill_table(struct blocks *blocks, struct block_table *table, double percent_limit)
{
	struct placed_run *placed = xcalloc(blocks->keys.profile->run_count, sizeof *placed);
	size_t count = place_runs(blocks, table, placed);
	uint64_t averages = 0;

	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && by_end(&placed[first], &placed[end]) == 0;)
			end++;
		add_row(blocks, table, placed + first, end - first);
		averages += vec_last(&table->rows)->average;
	}
	vec_for_each (row, &table->rows)
		row->average_percent = percent_of(row->average, averages);
	vec_sort(&table->rows, costliest_first);
	while (table->rows.count &&
	       (vec_last(&table->rows)->percent < percent_limit || !vec_last(&table->rows)->sums.cycles))
		table->rows.count--;
	free(placed);
}

struct error *blocks_build(struct blocks *blocks, struct code_store *code, const struct profile *profile,
			   double percent_limit, bool full_paths)
{
	bool has_cycles = false;

	for (size_t i = 0; i < profile->run_count; i++)
		has_cycles |= profile->runs[i].cycles != 0;
	if (!has_cycles)
		return error_create("the branch records in %s have no cycle counts. Record with `perf record "
				    "-b` on a processor that times its branches",
				    profile->recording.name);
	*blocks = (struct blocks){ 0 };
	key_context_init(&blocks->keys, code, profile, full_paths);
	locations_init(&blocks->locations);
	for (size_t i = 0; i < profile->run_count; i++) {
		locations_add(&blocks->locations, profile->runs[i].key.last);
		if (profile->runs[i].key.first != RUN_START_UNKNOWN)
			locations_add(&blocks->locations, start_of(&profile->runs[i]));
	}
	key_context_resolve(&blocks->keys, &blocks->locations, DEBUG_LINES,
			    KEY_SHOWS_SYMBOL | KEY_SHOWS_FILE);
	for (size_t i = 0; i < profile->event_count; i++) {
		if (!profile->events[i].branches)
			continue;
		if (branches_are_traced(&profile->events[i])) {
			warnings_add(code->warnings,
				     "the branches of %s are from traced bursts, which " BURSTS_HAVE_NO_CYCLES
				     ", and are left out.",
				     profile->recording.header->events.items[i]->name);
			continue;
		}
		vec_push(&blocks->tables,
			 (struct block_table){
				 profile->recording.header->events.items[i], &profile->events[i], 0, { 0 } });
		fill_table(blocks, vec_last(&blocks->tables), percent_limit);
	}
	return NULL;
}

void blocks_deinit(struct blocks *blocks)
{
	vec_for_each (table, &blocks->tables)
		vec_deinit(&table->rows);
	vec_deinit(&blocks->tables);
	key_context_deinit(&blocks->keys);
	locations_deinit(&blocks->locations);
	arena_deinit(&blocks->arena);
}

/* The average is rounded to the nearest; a dot stands for one that is above zero and rounds to none. */
static void add_histogram_cell(struct buffer *out, const char *letter, struct counter_sum counter,
			       uint64_t runs)
{
	uint64_t average = (counter.sum + runs / 2) / runs;
	size_t start = out->size;

	if (!average)
		buffer_char(out, counter.sum ? '.' : '-');
	for (uint64_t i = 0; i < MIN(average, MOST_LETTERS); i++)
		buffer_text(out, letter);
	if (counter.is_saturated || average > MOST_LETTERS)
		buffer_char(out, '+');
	buffer_repeat(out, ' ', (ptrdiff_t)(MOST_LETTERS * strlen(letter) + 1 - (out->size - start)));
	buffer_char(out, '|');
}

void branch_counters_text(struct buffer *out, const struct profile *profile, uint32_t event,
			  const struct run *sums, bool as_numbers)
{
	struct counter_layout layout = profile->events[event].counters;

	for (uint32_t i = 0; sums->counters && i < layout.count; i++) {
		const char *letter = profile->counters.items[layout.first + i].letter;
		struct counter_sum counter = sums->counters[i];

		buffer_text(out, as_numbers ? (i ? "," : "") : (i ? "" : "|"));
		if (!as_numbers)
			add_histogram_cell(out, letter, counter, sums->count);
		else if (counter.sum)
			buffer_printf(out, "%s=%.3g%c", letter, (double)counter.sum / (double)sums->count,
				      counter.is_saturated ? '+' : ' ');
		else
			buffer_printf(out, "%s=- ", letter);
	}
}
