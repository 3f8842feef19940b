#include "analysis/layout/search.h"

#include <math.h>

/* What counts in a score, beside today's lines of aligned objects, which are 1. */
#define UNALIGNED_WEIGHT 0.25
#define OCCASIONAL_WEIGHT 0.25
#define SIZE_WEIGHT 0.1
#define PADDING_WEIGHT 0.01 /* for each member that has to be made up */
#define FRONT_WEIGHT 0.001 /* other things equal, hot members come first */
#define CONFLICT_WEIGHT 10 /* no gain in lines is worth new false sharing */
#define LEAST_GAIN 1e-6

enum { MOST_WORK = 3000000, MOST_SPACERS = 16 };

struct order_search {
	const struct access_pattern *pattern;
	const struct shape *shape;
	struct arrangement today, best, trial;
	struct line_count *lines_today; /* for each region */
	double score; /* of `best` */
	uint32_t *wanted;
	uint64_t work;
};

static double score_of(struct order_search *search, const struct arrangement *arrangement)
{
	const struct access_pattern *pattern = search->pattern;
	double score = SIZE_WEIGHT * (double)arrangement->size / (double)MAX(search->today.size, 1);

	for (uint32_t i = 0; i < pattern->region_count; i++) {
		const struct region_pattern *region = &pattern->regions[i];
		struct line_count lines = pattern_lines(pattern, region, arrangement),
				  today = search->lines_today[i];
		double aligned = lines.aligned +
				 OCCASIONAL_WEIGHT * pattern_occasional_lines(pattern, region, arrangement);

		score += region->region->heat / pattern->heat *
			 (aligned / today.aligned + UNALIGNED_WEIGHT * lines.average / today.average);
		search->work += region->use_count;
	}
	for (uint32_t i = 0; i < pattern->conflict_count; i++)
		if (conflict_shares_line(pattern, pattern->conflicts[i], arrangement) &&
		    !conflict_shares_line(pattern, pattern->conflicts[i], &search->today))
			score += CONFLICT_WEIGHT;
	for (uint32_t i = 0; i < search->shape->count; i++) {
		uint64_t line = arrangement_offset(arrangement, search->shape, &search->shape->pieces[i]) /
				pattern->cache_line;

		score += arrangement->padding[i] ? PADDING_WEIGHT : 0;
		score += FRONT_WEIGHT * pattern->piece_heat[i] / pattern->heat * (double)line /
			 (double)(line + 1);
	}
	return score;
}

/* Keeps the order in `wanted` if it is the best so far. */
static bool try_order(struct order_search *search)
{
	double score = shape_arrange(search->shape, search->wanted, true, &search->trial)
			       ? score_of(search, &search->trial)
			       : INFINITY;

	search->work += search->shape->count;
	if (!(score < search->score - LEAST_GAIN))
		return false;
	search->score = score;
	arrangement_copy(&search->best, &search->trial, search->shape);
	return true;
}

static void move_piece(uint32_t *order, uint32_t from, uint32_t to)
{
	uint32_t piece = order[from];

	if (from < to)
		memmove(order + from, order + from + 1, (to - from) * sizeof *order);
	else
		memmove(order + to + 1, order + to, (from - to) * sizeof *order);
	order[to] = piece;
}

/* Stable, so that members keep their order where it costs nothing. */
static void sort_by_alignment(const struct shape *shape, uint32_t *order, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++) {
		uint32_t to = i;

		while (to && shape->pieces[order[to - 1]].alignment < shape->pieces[order[i]].alignment)
			to--;
		move_piece(order, i, to);
	}
}

/* Each region's pieces together, the hottest region first, and then the rest. Returns how many are hot. */
static uint32_t cluster(const struct order_search *search, uint32_t *order, struct arena *arena)
{
	const struct access_pattern *pattern = search->pattern;
	bool *is_placed = arena_array(arena, bool, search->shape->count);
	uint32_t count = 0;

	array_for_each (region, pattern->regions, pattern->region_count) {
		for (int with_occasional = 0; with_occasional < 2; with_occasional++) {
			uint32_t first = count;

			array_for_each (use, region->uses, region->use_count) {
				if (is_placed[use->piece] || use->is_occasional > with_occasional ||
				    search->shape->pieces[use->piece].size > pattern->cache_line)
					continue;
				is_placed[use->piece] = true;
				order[count++] = use->piece;
			}
			sort_by_alignment(search->shape, order + first, count - first);
		}
	}
	uint32_t hot = count;
	for (uint32_t i = 0; i < search->shape->count; i++)
		if (!is_placed[i])
			order[count++] = i;
	return hot;
}

static void try_rules(struct order_search *search, struct arena *arena)
{
	uint32_t count = search->shape->count, *clustered = arena_array(arena, uint32_t, count);
	uint32_t hot = cluster(search, clustered, arena);

	for (int is_sorted = 0; is_sorted < 2; is_sorted++) {
		if (is_sorted)
			sort_by_alignment(search->shape, clustered + hot, count - hot);
		memcpy(search->wanted, clustered, count * sizeof *clustered);
		try_order(search);
		/* After a base class, cold pieces may have to go first for the hot ones to start a line. */
		for (uint32_t spacers = 0; spacers < MIN(count - hot, MOST_SPACERS); spacers++) {
			move_piece(search->wanted, hot + spacers, spacers);
			try_order(search);
		}
	}
	memcpy(search->wanted, search->today.order, count * sizeof *clustered);
	try_order(search);
	sort_by_alignment(search->shape, search->wanted, count);
	try_order(search);
}

static bool is_hot_at(const struct order_search *search, uint32_t at)
{
	return search->pattern->piece_heat[search->best.order[at]] > 0;
}

static bool try_moves(struct order_search *search)
{
	uint32_t count = search->shape->count;
	bool has_improved = false;

	for (uint32_t from = 0; from < count; from++) {
		if (search->shape->pieces[search->best.order[from]].pin != PIN_NONE)
			continue;
		for (uint32_t to = 0; to < count && search->work < MOST_WORK; to++) {
			if (to == from || !(is_hot_at(search, to) || to + 1 == count))
				continue;
			memcpy(search->wanted, search->best.order, count * sizeof *search->wanted);
			move_piece(search->wanted, from, to);
			has_improved |= try_order(search);
		}
	}
	return has_improved;
}

struct arrangement search_best_order(const struct access_pattern *pattern, struct arena *arena)
{
	const struct shape *shape = pattern->shape;
	struct order_search search = {
		.pattern = pattern,
		.shape = shape,
		.today = arrangement_of(shape, arena),
		.best = arrangement_of(shape, arena),
		.trial = arrangement_of(shape, arena),
		.lines_today = arena_array(arena, struct line_count, pattern->region_count),
		.wanted = arena_array(arena, uint32_t, shape->count),
	};

	for (uint32_t i = 0; i < pattern->region_count; i++)
		search.lines_today[i] = pattern_lines(pattern, &pattern->regions[i], &search.today);
	search.score = score_of(&search, &search.today);
	try_rules(&search, arena);
	while (try_moves(&search))
		;
	return search.best;
}
