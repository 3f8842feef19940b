#include "view/listing/rows.h"

#include "view/cell.h"

enum {
	CONTEXT_LINES = 3, /* shown on both sides of a hot one */
	SHORTEST_FOLD = 3,
	DEEPEST_OUTER_LOOP = 4, /* that has rows of its own */
	LONGEST_FILLED_GAP = 20, /* of source lines without code */
};

struct row_maker {
	const struct listing_costs *costs;
	const struct listing *listing;
	struct row_options options;
	struct arena *arena;
	VEC(struct listing_row) rows;
	VEC(size_t) open; /* the ROW_SOURCE rows that the next line would be under, outermost first */
};

static struct listing_rows finish(struct row_maker *maker)
{
	vec_deinit(&maker->open);
	return (struct listing_rows){ vec_move_to_arena(&maker->rows, maker->arena), maker->rows.count };
}

/* `to` came from costs_new(). */
static void add_line_cost(const struct row_maker *maker, const struct tally *to, uint32_t line)
{
	for (uint32_t column = 0; column < maker->costs->events.count; column++)
		tally_add((struct tally *)&to[column],
			  costs_at(maker->costs, maker->costs->of_lines, line)[column]);
}

static bool is_hot(const struct listing_costs *costs, uint32_t line)
{
	return costs_heat(costs, costs_at(costs, costs->of_lines, line)) >= WARM_PERCENT ||
	       (costs->of_calls && costs_inclusive_percent(costs, line) >= WARM_PERCENT);
}

/* NULL if all are. */
static bool *shown_lines(const struct row_maker *maker)
{
	uint32_t count = maker->listing->function.insn_count;

	if (!maker->options.folds_cold && !maker->costs->only_inlined && !maker->options.choices)
		return NULL;
	bool *is_shown = arena_array(maker->arena, bool, count);
	memset(is_shown, !maker->options.folds_cold, count);
	for (uint32_t i = 0; maker->options.folds_cold && i < count; i++)
		for (uint32_t near = i - MIN(i, CONTEXT_LINES);
		     is_hot(maker->costs, i) && near < MIN(count, i + CONTEXT_LINES + 1); near++)
			is_shown[near] = true;
	for (uint32_t i = 0; i < count; i++)
		is_shown[i] &= costs_cover(maker->costs, i);
	for (uint32_t i = 0; maker->options.choices && i < count; i++)
		is_shown[i] = choice_or(maker->options.choices[i], is_shown[i]);
	return is_shown;
}

/* Opens rows for the source line, and for its callers that are not open. No deeper than frames are. */
static void open_source(struct row_maker *maker, const struct listing_source *source, uint32_t line,
			bool is_innermost)
{
	bool is_open = source->depth < maker->open.count &&
		       maker->rows.items[maker->open.items[source->depth]].source == source;

	/* After inlined code, the caller's own instructions get their line again. */
	if (is_open && (!is_innermost || source->depth + 1 == maker->open.count))
		return;
	if (source->caller)
		open_source(maker, source->caller, line, false);
	maker->open.count = source->depth;
	vec_push(&maker->open, maker->rows.count);
	vec_push(&maker->rows, (struct listing_row){ ROW_SOURCE, line, 0, source,
						     costs_new(maker->costs, 1, maker->arena) });
}

static void add_line(struct row_maker *maker, uint32_t index)
{
	const struct listing_line *line = &maker->listing->lines[index];
	const struct tally *tallies = costs_at(maker->costs, maker->costs->of_lines, index);

	if (line->source && !maker->options.without_source)
		open_source(maker, line->source, index, true);
	vec_for_each (open, &maker->open)
		add_line_cost(maker, maker->rows.items[*open].tallies, index);
	if (!line->text.mnemonic || *line->text.mnemonic || costs_heat(maker->costs, tallies) > 0)
		vec_push(&maker->rows, (struct listing_row){ ROW_LINE, index, 1, NULL, tallies });
}

static uint32_t count_hidden(const bool *is_shown, uint32_t first, uint32_t end)
{
	uint32_t count = 0;

	while (is_shown && first + count < end && !is_shown[first + count])
		count++;
	return count;
}

/* A fold would save no room there. */
static void show_short_stretches(const struct function *function, bool *is_shown)
{
	for (uint32_t part = 0; part < function->part_count; part++) {
		uint32_t end = function->parts[part].first + function->parts[part].count;

		for (uint32_t i = function->parts[part].first, count; i < end; i += count + 1)
			if ((count = count_hidden(is_shown, i, end)) < SHORTEST_FOLD)
				memset(is_shown + i, true, count);
	}
}

/* Returns how many lines it took. */
static uint32_t add_fold(struct row_maker *maker, const bool *is_shown, uint32_t first, uint32_t end)
{
	uint32_t count = count_hidden(is_shown, first, end);

	if (!count)
		return 0;
	vec_push(&maker->rows, (struct listing_row){ ROW_FOLD, first, count, NULL,
						     costs_new(maker->costs, 1, maker->arena) });
	for (uint32_t i = first; i < first + count; i++)
		add_line_cost(maker, vec_last(&maker->rows)->tallies, i);
	maker->open.count = 0;
	return count;
}

static void widen(struct range *extent, struct range more)
{
	*extent = extent->end ? (struct range){ MIN(extent->start, more.start), MAX(extent->end, more.end) }
			      : more;
}

/* The first and last shown line of each loop. Its blocks need not lie together. */
static struct range *loop_extents(const struct row_maker *maker, const bool *is_shown)
{
	const struct listing *listing = maker->listing;
	struct range *extents = arena_array(maker->arena, struct range, listing->graph.loop_count);

	for (uint32_t i = 0; i < listing->function.insn_count; i++)
		if ((!is_shown || is_shown[i]) && listing->lines[i].loop != NO_INDEX)
			widen(&extents[listing->lines[i].loop], (struct range){ i, i + 1 });
	for (uint32_t loop = listing->graph.loop_count; loop--;)
		if (extents[loop].end && listing->graph.loops[loop].parent != NO_INDEX)
			widen(&extents[listing->graph.loops[loop].parent], extents[loop]);
	/* An interpreter's jumps nest dozens of loops. Of the deep ones, the innermost will do. */
	array_for_each (loop, listing->graph.loops, listing->graph.loop_count)
		if (loop->depth > DEEPEST_OUTER_LOOP + 1)
			extents[loop->parent] = (struct range){ 0 };
	return extents;
}

/* For each line, the loops that begin with it, outermost first, or that end with it, innermost first. */
struct loop_borders {
	uint32_t *first, *next; /* by line and by loop: one more than a loop, or 0 */
};

static struct loop_borders find_borders(const struct row_maker *maker, const struct range *extents,
					enum row_kind kind)
{
	uint32_t count = maker->listing->graph.loop_count;
	struct loop_borders borders = { arena_array(maker->arena, uint32_t,
						    maker->listing->function.insn_count),
					arena_array(maker->arena, uint32_t, count) };

	for (uint32_t i = 0; i < count; i++) {
		uint32_t loop = kind == ROW_LOOP ? count - 1 - i : i;

		if (!extents[loop].end)
			continue;
		uint32_t *first =
			&borders.first[kind == ROW_LOOP ? extents[loop].start : extents[loop].end - 1];
		borders.next[loop] = *first;
		*first = loop + 1;
	}
	return borders;
}

static void add_loop_rows(struct row_maker *maker, struct loop_borders borders, uint32_t line,
			  enum row_kind kind)
{
	const struct listing_costs *costs = maker->costs;

	for (uint32_t link = borders.first[line]; link; link = borders.next[link - 1]) {
		vec_push(&maker->rows,
			 (struct listing_row){ kind, link - 1, 0, NULL,
					       kind == ROW_LOOP ? costs_at(costs, costs->of_loops, link - 1)
								: NULL });
		maker->open.count = 0;
	}
}

struct listing_rows listing_rows(const struct listing_costs *costs, struct row_options options,
				 struct arena *arena)
{
	struct row_maker maker = { costs, costs->listing, options, arena, { 0 }, { 0 } };
	const struct function *function = &costs->listing->function;
	bool *is_shown = shown_lines(&maker);

	if (is_shown && !costs->only_inlined)
		show_short_stretches(function, is_shown);
	const struct range *extents = loop_extents(&maker, is_shown);
	struct loop_borders starts = find_borders(&maker, extents, ROW_LOOP),
			    ends = find_borders(&maker, extents, ROW_LOOP_END);

	for (uint32_t part = 0; part < function->part_count; part++) {
		uint32_t end = function->parts[part].first + function->parts[part].count;

		vec_push(&maker.rows, (struct listing_row){ ROW_PART, part, 0, NULL,
							    costs_at(costs, costs->of_parts, part) });
		maker.open.count = 0;
		for (uint32_t i = function->parts[part].first; i < end; i++) {
			if ((i += add_fold(&maker, is_shown, i, end)) == end)
				break;
			add_loop_rows(&maker, starts, i, ROW_LOOP);
			add_line(&maker, i);
			add_loop_rows(&maker, ends, i, ROW_LOOP_END);
		}
	}
	return finish(&maker);
}

static int by_own_place(const struct listing_source *a, const struct listing_source *b)
{
	int order = a->inlined && b->inlined ? strcmp(a->inlined, b->inlined) : 0;

	if (!order && a->place.file != b->place.file)
		order = a->place.file && b->place.file ? strcmp(a->place.file->path, b->place.file->path)
						       : COMPARE(!a->place.file, !b->place.file);
	return order ? order : COMPARE(a->place.line, b->place.line);
}

/* Callers before what is inlined at them, and siblings in the order of the source. */
static int in_source_order(const void *left, const void *right)
{
	const struct listing_source *a = *(const struct listing_source *const *)left,
				    *b = *(const struct listing_source *const *)right;
	int by_depth = COMPARE(a->depth, b->depth);

	while (a->depth > b->depth)
		a = a->caller;
	while (b->depth > a->depth)
		b = b->caller;
	while (a->caller != b->caller) {
		a = a->caller;
		b = b->caller;
	}
	return a == b ? by_depth : by_own_place(a, b);
}

static void fill_gap(struct row_maker *maker, struct source_location after, const struct listing_source *next)
{
	const struct source_text *text = listing_source_text(maker->listing, next->place);

	if (!text || after.file != next->place.file || next->place.line - after.line > LONGEST_FILLED_GAP)
		return;
	while (++after.line < next->place.line) {
		struct listing_source filler = { .place = after,
						 .file_label = next->file_label,
						 .label_length = next->label_length,
						 .text = source_text_line(text, after.line),
						 .index = NO_INDEX };

		vec_push(&maker->rows, (struct listing_row){ ROW_SOURCE, NO_INDEX, 0,
							     arena_copy(maker->arena, &filler, sizeof filler),
							     costs_new(maker->costs, 1, maker->arena) });
	}
}

/* For --by-source with an inlined function: its lines and those that lead to them. */
static bool *sources_on_the_way(const struct listing_costs *costs, struct arena *arena)
{
	const struct listing *listing = costs->listing;
	bool *is_shown = arena_array(arena, bool, listing->source_count);

	for (uint32_t i = 0; i < listing->function.insn_count; i++)
		if (listing->lines[i].source && costs_cover(costs, i))
			is_shown[listing->lines[i].source->index] = true;
	for (uint32_t i = listing->source_count; i--;)
		if (is_shown[i] && listing->sources[i]->caller)
			is_shown[listing->sources[i]->caller->index] = true;
	return is_shown;
}

struct listing_rows listing_source_rows(const struct listing_costs *costs, struct row_options options,
					struct arena *arena)
{
	const struct listing *listing = costs->listing;
	struct row_maker maker = { costs, listing, options, arena, { 0 }, { 0 } };
	const struct listing_source **sorted =
		arena_copy(arena, listing->sources, listing->source_count * sizeof *sorted);
	const bool *is_shown = costs->only_inlined ? sources_on_the_way(costs, arena) : NULL;
	struct source_location last = { listing->declared.file, listing->declared.line - 1 };

	qsort(sorted, listing->source_count, sizeof *sorted, in_source_order);
	for (uint32_t i = 0; i < listing->source_count; i++) {
		const struct listing_source *source = sorted[i];
		const struct tally *tallies = costs_at(costs, costs->of_sources, source->index);
		double heat = costs_heat(costs, tallies);

		if ((is_shown && !is_shown[source->index]) || (options.folds_cold && heat < WARM_PERCENT) ||
		    (heat == 0 && !is_shown && (source->caller || !source->place.line)))
			continue;
		if (!source->caller && source->place.line && !is_shown && !options.folds_cold) {
			fill_gap(&maker, last, source);
			last = source->place;
		}
		vec_push(&maker.rows, (struct listing_row){ ROW_SOURCE, NO_INDEX, 0, source, tallies });
	}
	return finish(&maker);
}

struct place_row {
	struct place_key {
		const struct source_file *file;
		uintptr_t line;
	} key;
	struct listing_row row;
};

static int hottest_first(const void *left, const void *right)
{
	const struct listing_row *a = left, *b = right;

	return COMPARE(b->tallies->period, a->tallies->period) ?: COMPARE(a->index, b->index);
}

struct listing_rows listing_hot_lines(const struct listing_costs *costs, struct arena *arena)
{
	struct row_maker maker = { .costs = costs, .listing = costs->listing, .arena = arena };
	struct table places = TABLE_OF(struct place_row, key);

	for (uint32_t i = 0; i < costs->listing->function.insn_count; i++) {
		const struct listing_source *source = costs->listing->lines[i].source;

		if (!source || !source->place.file)
			continue;
		struct place_row *place = table_insert(
			&places, &((struct place_key){ source->place.file, source->place.line }), NULL);
		if (!place->row.source)
			place->row =
				(struct listing_row){ ROW_SOURCE, i, 0, source, costs_new(costs, 1, arena) };
		add_line_cost(&maker, place->row.tallies, i);
	}
	table_for_each (const struct place_row, place, &places)
		if (costs_heat(costs, place->row.tallies) > WARM_PERCENT)
			vec_push(&maker.rows, place->row);
	table_deinit(&places);
	vec_sort(&maker.rows, hottest_first);
	return finish(&maker);
}

bool line_comes_from(const struct listing_line *line, const struct listing_source *source)
{
	for (const struct listing_source *own = line->source; own; own = own->caller)
		if (own == source)
			return true;
	return false;
}

static bool is_in_loop(const struct listing *listing, const struct listing_line *line, uint32_t wanted)
{
	uint32_t loop = line->loop;

	while (loop != NO_INDEX && loop != wanted)
		loop = listing->graph.loops[loop].parent;
	return loop == wanted;
}

bool row_folds_line(const struct listing *listing, const struct listing_row *row,
		    const struct listing_line *line)
{
	if (row->kind == ROW_PART)
		return line->part == row->index;
	if (row->kind == ROW_LOOP || row->kind == ROW_LOOP_END)
		return is_in_loop(listing, line, row->index);
	const struct listing_source *source =
		row->kind == ROW_SOURCE ? row->source : listing->lines[row->index].source;
	if (!source || !source->caller)
		return row->kind == ROW_SOURCE && line_comes_from(line, source);
	return line->source != source->caller && line_comes_from(line, source->caller);
}
