#include "view/diff/listings.h"

#include "analysis/diff/code_pair.h"
#include "analysis/diff/pace.h"
#include "view/listing/selection.h"

struct function_pair {
	struct function_key sides[SIDES];
	const char *only_inlined[SIDES]; /* as in struct chosen */
};

static struct function_pair pair_of(struct comparison *comparison, int side, const struct chosen *chosen)
{
	struct function_pair found = { .only_inlined = { chosen->only_inlined, chosen->only_inlined } };
	const struct image_pairs *pairs = &comparison->sides[NEW].matching.images;
	struct image_pair of_new = image_pairs_of_new(pairs, chosen->image);

	found.sides[side] = function_key_of(chosen->image, chosen->symbol);
	for (const struct image_pair *pair = side == NEW ? &of_new
							 : image_pairs_of_old(pairs, chosen->image).pairs;
	     pair && pair->old; pair = side == OLD ? pair->next_of_old : NULL) {
		struct image *images[SIDES] = { pair->old, pair->new };

		const struct symbol *other =
			pair->is_same_build ? binary_symbol_at(images[!side]->binary, chosen->symbol->start)
					    : symbol_matcher_find(&comparison->matcher, chosen->image,
								  chosen->symbol, images[!side]);
		if (other && function_has_code(images[!side], other))
			found.sides[!side] = function_key_of(images[!side], other);
	}
	return found;
}

static void add_line(struct paired_listing *paired, uint32_t old, uint32_t new, enum line_fate fate)
{
	old = old != NO_INDEX && costs_cover(&paired->costs[OLD], old) ? old : NO_INDEX;
	new = new != NO_INDEX &&costs_cover(&paired->costs[NEW], new) ? new : NO_INDEX;
	fate = old == NO_INDEX ? LINE_ADDED : new == NO_INDEX ? LINE_REMOVED : fate;
	paired->side_counts[OLD] += old != NO_INDEX;
	paired->side_counts[NEW] += new != NO_INDEX;
	if (old != NO_INDEX || new != NO_INDEX)
		paired->lines[paired->line_count++] = (struct paired_line){ { old, new }, fate };
}

static void pair_lines(struct paired_listing *paired, const struct listing *listings, struct arena *arena)
{
	struct code_pair pair;
	uint32_t old = 0;

	code_pair_align(&pair, &listings[OLD].function, &listings[NEW].function, arena);
	paired->lines = arena_array(arena, struct paired_line, (size_t)pair.old.count + pair.new.count);
	for (uint32_t listed = 0, next = 0; next <= pair.new.count; next++) {
		if (next < pair.new.count && pair.partners[next] == UNALIGNED)
			continue;
		for (; old < (next < pair.new.count ? pair.partners[next] : pair.old.count); old++)
			add_line(paired, old, NO_INDEX, LINE_REMOVED);
		for (; listed < next; listed++)
			add_line(paired, NO_INDEX, listed, LINE_ADDED);
		if (next < pair.new.count)
			add_line(paired, old++, listed++,
				 code_pair_is_equal(&pair, next) ? LINE_SAME : LINE_CHANGED);
	}
}

static struct run_costs costs_by_run(const struct listing_costs *costs, const struct side *side,
				     struct arena *arena)
{
	struct run_cost_list list = { 0 };

	for (uint32_t run = 0; costs->listing && run < side_run_count(side); run++)
		run_cost_add(&list, 0, run, costs->of_recordings[run]);
	return *run_costs_take(&list, 1, arena);
}

static void add_function(struct listing_diff *diff, const struct function_pair *pair,
			 const struct event_match *match)
{
	struct listing *listings = arena_array(&diff->arena, struct listing, SIDES);
	struct paired_listing paired = { .match = match };
	struct conditions conditions = comparison_conditions(diff->comparison, match, NEW, FALSE_ALARMS);
	struct run_costs by_run[SIDES];

	for (int i = OLD; i < SIDES; i++) {
		if (pair->sides[i].symbol) {
			listing_decode(&listings[i], &diff->listers[i], pair->sides[i].image,
				       pair->sides[i].symbol, 0, &diff->arena);
			listings_add_text(&listings[i], 1, 0, &diff->arena);
			listing_count(&paired.costs[i], &listings[i],
				      (struct event_set){ &match->events[i], 1 }, pair->only_inlined[i],
				      &diff->arena);
			paired.totals[i] = *paired.costs[i].of_function;
		}
		by_run[i] = costs_by_run(&paired.costs[i], &diff->comparison->sides[i], &diff->arena);
	}
	conditions.of_shares = diff->normalizes;
	paired.change = change_of_costs((const struct side_runs *[]){ &match->runs[OLD], &match->runs[NEW] },
					by_run, conditions);
	pair_lines(&paired, listings, &diff->arena);
	vec_push(&diff->functions, paired);
}

/* NULL unless just one function was chosen for the event. */
static const struct chosen *only_chosen(const struct selection *selection, const struct event *event)
{
	const struct chosen *found = NULL;

	vec_for_each (chosen, &selection->functions) {
		if (chosen->events.events[0] != event)
			continue;
		if (found)
			return NULL;
		found = chosen;
	}
	return found;
}

/* Pairs a function that one build inlined, in one place, with its body in the other. */
static bool add_moved(struct listing_diff *diff, const struct selection *selections,
		      const struct event_match *match)
{
	const struct chosen *old = only_chosen(&selections[OLD], match->events[OLD]),
			    *new = only_chosen(&selections[NEW], match->events[NEW]);

	if (!old || !new || !old->only_inlined == !new->only_inlined)
		return false;
	add_function(diff,
		     &(struct function_pair){ { function_key_of(old->image, old->symbol),
						function_key_of(new->image, new->symbol) },
					      { old->only_inlined, new->only_inlined } },
		     match);
	return true;
}

static void add_functions(struct listing_diff *diff, const struct selection *selections,
			  const struct event_match *match)
{
	struct table listed = TABLE_OF_KEYS(struct function_key);

	if (add_moved(diff, selections, match))
		return;
	for (int side = NEW; side >= OLD; side--) {
		vec_for_each (chosen, &selections[side].functions) {
			struct function_pair pair = pair_of(diff->comparison, side, chosen);

			if (chosen->events.events[0] != match->events[side] ||
			    table_find(&listed, &pair.sides[side]))
				continue;
			table_insert(&listed, &pair.sides[OLD], NULL);
			table_insert(&listed, &pair.sides[NEW], NULL);
			add_function(diff, &pair, match);
		}
	}
	table_deinit(&listed);
}

/* It is enough that one side knows the name. */
static struct error *select_functions(struct listing_diff *diff, const char *name,
				      struct selection *selections)
{
	struct error *errors[SIDES];

	for (int i = OLD; i < SIDES; i++) {
		lister_take_profile(&diff->listers[i], diff->comparison->sides[i].profile);
		errors[i] = selection_make(&selections[i], &diff->listers[i], &name, 1, 0);
	}
	bool is_unknown = errors[OLD] && errors[NEW];
	error_destroy(errors[OLD]);
	error_destroy(is_unknown ? NULL : errors[NEW]);
	return is_unknown ? errors[NEW] : NULL;
}

struct error *listing_diff_init(struct listing_diff *diff, struct comparison *comparison,
				const struct listing_options *options, bool normalizes,
				struct profile_spec *spec)
{
	struct error *error;

	*diff = (struct listing_diff){ .comparison = comparison, .normalizes = normalizes };
	for (int i = OLD; i < SIDES; i++) {
		struct listing_options own = *options;

		own.groups = CHOICE_NO;
		own.without_branches = own.without_calls = own.tells_recordings = true;
		own.without_source |= i == OLD;
		if ((error = lister_init(&diff->listers[diff->lister_count++], comparison->sides[i].code,
					 comparison->sides[i].recording->header, &own)))
			return error;
		lister_ask(&diff->listers[i], comparison->sides[i].recording->header, spec);
	}
	return NULL;
}

struct error *listing_diff_build(struct listing_diff *diff, const char *name)
{
	struct comparison *comparison = diff->comparison;
	struct selection selections[SIDES];
	struct error *error = select_functions(diff, name, selections);

	if (!error) {
		comparison_match(comparison, MATCH_FUNCTIONS);
		comparison_find_paces(comparison);
		vec_for_each (match, &comparison->events)
			add_functions(diff, selections, match);
	}
	for (int i = OLD; i < SIDES; i++) {
		lister_warn(&diff->listers[i]);
		vec_deinit(&selections[i].functions);
	}
	return error;
}

void listing_diff_deinit(struct listing_diff *diff)
{
	for (uint32_t i = 0; i < diff->lister_count; i++)
		lister_deinit(&diff->listers[i]);
	vec_deinit(&diff->functions);
	arena_deinit(&diff->arena);
}
