#include "analysis/layout/advice.h"

#include "analysis/layout/gain.h"
#include "analysis/layout/search.h"
#include "debuginfo/types/locks.h"

enum { FEWEST_SAMPLES = 30 };

/* A change is worth making if it saves so many percent of the lines, or of the size. */
#define WORTHWHILE_LINES 10.0
#define WORTHWHILE_SIZE 5.0

/* A gain depends on alignment if objects that lie anywhere keep less than this part of it. */
#define KEPT_UNALIGNED 0.8

/* A split changes code, so it must divide the lines by this much; twice that for what fits in one already. */
#define WORTHWHILE_SPLIT 2.0

static struct line_count lines_saved(const struct advice *advice)
{
	const struct access_pattern *pattern = &advice->pattern;
	struct line_count saved = { 0 };

	array_for_each (region, pattern->regions, pattern->region_count) {
		struct line_count before = pattern_lines(pattern, region, &advice->before),
				  after = pattern_lines(pattern, region, &advice->after);
		double share = percent_of(region->region->heat, pattern->heat);

		saved.aligned += share * (1 - after.aligned / before.aligned);
		saved.average += share * (1 - after.average / before.average);
	}
	return saved;
}

static void reorder(struct advice *advice, struct arena *arena)
{
	advice->after = search_best_order(&advice->pattern, arena);

	struct line_count saved = lines_saved(advice);
	double shrunk = 100 - percent_of(advice->after.size, advice->before.size);
	bool saves_lines = saved.aligned >= WORTHWHILE_LINES;

	if (!saves_lines && !(shrunk >= WORTHWHILE_SIZE && saved.aligned >= 0)) {
		advice->after = advice->before;
		return;
	}
	advice->verdict = VERDICT_REORDER;
	advice->saved = saved;
	advice->depends_on_alignment = saves_lines && saved.average < KEPT_UNALIGNED * saved.aligned;
}

/* The size of a struct of those pieces, the most aligned first. */
static uint64_t packed_size(const struct shape *shape, const bool *is_chosen)
{
	uint64_t size = 0, alignment = 1;

	for (uint32_t i = 0; i < shape->count; i++) {
		size += is_chosen[i] ? shape->pieces[i].size : 0;
		alignment = MAX(alignment, is_chosen[i] ? shape->pieces[i].alignment : 1);
	}
	return align_up(size, alignment);
}

static double scanned_lines(const struct access_pattern *pattern, const struct region_pattern *region,
			    const struct arrangement *arrangement)
{
	struct line_count lines = pattern_lines(pattern, region, arrangement);

	return MIN((double)arrangement->size / pattern->cache_line,
		   arrangement->size % pattern->cache_line ? lines.average : lines.aligned);
}

/* A region counts for a split if it has one part in so many of the struct's cost. */
enum { SPLIT_REGION_RATIO = 20 };

static void consider_split(struct advice *advice, struct arena *arena)
{
	const struct access_pattern *pattern = &advice->pattern;
	const struct shape *shape = &advice->shape;
	struct split split = { .is_hot = arena_array(arena, bool, shape->count) };
	double scanning = 0, array_lines = 0;

	for (uint32_t i = 0; i < shape->count; i++)
		split.is_hot[i] = shape->pieces[i].pin != PIN_NONE;
	array_for_each (region, pattern->regions, pattern->region_count) {
		double heat = region->region->heat;

		if (heat * SPLIT_REGION_RATIO < pattern->heat)
			break;
		for (uint32_t i = 0; i < region->piece_count; i++)
			split.is_hot[region->pieces[i]] = true;
		if (!region->region->scans)
			continue;
		scanning += heat;
		split.lines_today += heat * scanned_lines(pattern, region, &advice->before);
		split.lines_reordered += heat * scanned_lines(pattern, region, &advice->after);
		for (uint32_t i = 0; i < region->piece_count; i++)
			array_lines +=
				heat * (double)shape->pieces[region->pieces[i]].size / pattern->cache_line;
	}
	if (2 * scanning <= pattern->heat)
		return;
	split.lines_today /= scanning;
	split.lines_reordered /= scanning;
	split.hot_size = packed_size(shape, split.is_hot);

	double factor = WORTHWHILE_SPLIT * (shape->type->size > pattern->cache_line ? 1 : 2);
	double hot_lines = (double)split.hot_size / pattern->cache_line;
	if (array_lines / scanning * factor <= MIN(hot_lines, split.lines_reordered))
		split.kind = SPLIT_ARRAYS;
	else if (hot_lines * factor <= split.lines_reordered)
		split.kind = SPLIT_HOT_COLD;
	split.lines_split = split.kind == SPLIT_ARRAYS ? array_lines / scanning : hot_lines;
	advice->split = split;
}

/* Threads take the bits in turn, since their ids may agree in any digits. The last says "truly shared". */
enum { THREAD_BITS = 63 };

static uint64_t sharer_bits(struct table *tids, const struct sharer *sharer)
{
	size_t number = table_number(tids, &sharer->tid);

	return BIT(number % THREAD_BITS) | (sharer->is_truly_shared ? BIT(THREAD_BITS) : 0);
}

/* For each piece, the set of the threads that use it in a falsely shared line. */
static uint64_t *find_sharers(const struct advice *advice, const struct sharing *sharing, uint64_t identity,
			      bool *has_neighbours, struct arena *arena)
{
	uint64_t *threads = arena_array(arena, uint64_t, advice->shape.count);
	struct table tids = TABLE_OF_KEYS(uint32_t);

	vec_for_each (line, &sharing->lines) {
		vec_for_each (sharer, &line->sharers) {
			if (line->kind == SHARING_TRUE || line->in_foreign ||
			    sharer->access.class != CLASS_TYPED ||
			    type_identity(typer_layout(sharer->access.type)->bare) != identity)
				continue;
			const struct piece *piece = shape_piece_at(&advice->shape, sharer->access.offset);

			*has_neighbours |= line->neighbours == NEIGHBOURS_OBJECTS;
			if (piece && line->neighbours == NEIGHBOURS_MEMBERS)
				threads[piece - advice->shape.pieces] |= sharer_bits(&tids, sharer);
		}
	}
	table_deinit(&tids);
	return threads;
}

/* Starts a new line wherever the threads change, and at the head if the neighbours are the trouble. */
static bool pad(struct advice *advice, const struct struct_usage *usage, const struct sharing *sharing,
		struct arena *arena)
{
	struct shape *shape = &advice->shape;
	bool has_neighbours = false;
	uint64_t *threads = find_sharers(advice, sharing, usage->identity, &has_neighbours, arena), last = 0;
	uint32_t raised = 0;

	for (uint32_t i = shape->inherited; i < shape->count; i++) {
		if (!threads[i] || threads[i] == last || shape->pieces[i].members->bit_size)
			continue;
		shape->pieces[i].raised_alignment = advice->pattern.cache_line;
		last = threads[i];
		raised++;
	}
	if (has_neighbours && shape->inherited < shape->count &&
	    !shape->pieces[shape->inherited].members->bit_size)
		shape->pieces[shape->inherited].raised_alignment = advice->pattern.cache_line;
	else
		has_neighbours = false;

	struct arrangement padded = arrangement_of(shape, arena);
	if ((raised > 1 || has_neighbours) && shape_arrange(shape, advice->before.order, false, &padded)) {
		advice->after = padded;
		return true;
	}
	for (uint32_t i = 0; i < shape->count; i++)
		shape->pieces[i].raised_alignment = 0;
	return false;
}

static void apply_pins(struct shape *shape, const struct advice_options *options)
{
	for (size_t i = 0; i < options->pin_count; i++) {
		struct piece *piece = shape_piece_named(shape, options->pins[i]);

		if (piece && piece->pin == PIN_NONE)
			piece->pin = PIN_OFFSET;
	}
}

/* Such tables are few and stay in the cache, are filled in by position, and are shared with other code. */
static bool is_function_table(const struct type *type)
{
	uint32_t functions = 0;

	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct type *bare = type->members[i].type->bare;

		functions += bare->kind == TYPE_POINTER && type_target(bare)->bare->kind == TYPE_FUNCTION;
	}
	return 3 * functions > 2 * type->member_count;
}

static void withdraw(struct advice *advice, const struct struct_usage *usage)
{
	if (!verdict_changes_layout(advice->verdict) && !advice->split.kind)
		return;
	for (uint32_t i = 0; i < advice->shape.count; i++)
		advice->shape.pieces[i].raised_alignment = 0;
	*advice = (struct advice){ VERDICT_NO_STALLS,
				   advice->shape,
				   advice->pattern,
				   advice->before,
				   advice->before,
				   .other_cause = struct_other_cause(usage),
				   .is_judged = struct_is_judged(usage) };
}

/* Where objects lie side by side, the lines fall as the size does. */
static void bound_gains(struct advice *advice, double time)
{
	struct split *split = &advice->split;
	double shrunk = 100 - percent_of(advice->after.size, advice->before.size);

	if (advice->verdict == VERDICT_REORDER)
		advice->most_gain =
			most_gain(time, MAX(shrunk, MAX(advice->saved.aligned, advice->saved.average)));
	if (split->kind)
		split->most_gain = most_gain(time, 100 - percent_of(split->lines_split, split->lines_today));
}

static void apply_orders(struct shape *shape, const struct advice_options *options, struct arena *arena)
{
	array_for_each (order, options->orders, options->order_count) {
		struct piece *earlier = shape_piece_of(shape, order->earlier),
			     *later = shape_piece_of(shape, order->later);
		struct piece_link need = { earlier - shape->pieces, later->needs };

		if (earlier != later)
			later->needs = arena_copy(arena, &need, sizeof need);
	}
}

void advice_make(struct advice *advice, const struct struct_usage *usage, const struct sharing *sharing,
		 const struct advice_options *options, struct arena *arena)
{
	*advice = (struct advice){ .verdict = VERDICT_NOTHING_TO_GAIN };
	bool is_understood =
		shape_init(&advice->shape, usage->type, arena) && advice->shape.count <= MOST_PIECES;

	pattern_init(&advice->pattern, &advice->shape, usage, options->cache_line, arena);
	apply_pins(&advice->shape, options);
	apply_orders(&advice->shape, options, arena);
	advice->before = advice->after = arrangement_of(&advice->shape, arena);
	if (type_as_lock(usage->type)) {
		advice->verdict = VERDICT_LOCK;
	} else if (options->is_foreign) {
		advice->verdict = VERDICT_FOREIGN;
	} else if (!is_understood) {
		advice->verdict = VERDICT_FIXED;
	} else if (is_function_table(usage->type)) {
		advice->verdict = VERDICT_INTERFACE;
	} else if (pad(advice, usage, sharing, arena)) {
		advice->verdict = VERDICT_PAD;
		advice->most_gain = struct_time_on_sharing(usage);
		if (usage->time.judged > 0 && advice->most_gain <= 0)
			withdraw(advice, usage);
	} else if (usage->samples < FEWEST_SAMPLES || advice->pattern.heat <= 0) {
		advice->verdict = VERDICT_TOO_FEW_SAMPLES;
	} else {
		reorder(advice, arena);
		/* Padding is no waste where it keeps threads apart. */
		if (!advice->pattern.has_many_writers)
			consider_split(advice, arena);
		bound_gains(advice, struct_time_on_misses(usage));
		if (!struct_stalls(usage))
			withdraw(advice, usage);
		for (uint32_t i = 0; !sharing->has_addresses && i < advice->pattern.conflict_count; i++)
			advice->has_conflict_in_line |= conflict_shares_line(
				&advice->pattern, advice->pattern.conflicts[i], &advice->after);
	}
}
