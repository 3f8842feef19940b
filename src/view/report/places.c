/* Resolves where a report's hits and edges lie, and spells out each hit's chain with its inlined frames. */
#include "code/symbol_names.h"
#include "view/report/own_lines.h"
#include "view/report/steps.h"

static bool name_holds(const struct report_plan *plan, const struct code_location *location)
{
	const struct frame *frame =
		plan->traits & KEY_IS_WRITTEN_FUNCTION ? location->frame : location->inlined;

	if (frame && frame->name)
		return strstr(frame->name, plan->symbol_filter);
	return location->resolved.symbol &&
	       strstr(resolved_function_name(location->resolved), plan->symbol_filter);
}

bool report_admits(const struct report *report, const struct code_location *location)
{
	const struct code_store *code = report->code;

	if (!location->resolved.symbol && report->plan->hides_unresolved)
		return false;
	if (report->plan->symbol_filter && !name_holds(report->plan, location))
		return false;
	if (code->dsos.names.count + code->symbols.names.count == 0)
		return true;
	return report->plan->traits & KEY_AS_WRITTEN
		       ? code_admits_frame(code, location->resolved, location->frame)
		       : code_admits(code, location->resolved);
}

static void resolve_locations(struct report *report, struct report_places *places)
{
	const struct profile *profile = &report->attribution.profile;
	const struct report_plan *plan = report->plan;

	vec_reserve(&places->numbers, plan->of_branches ? 2 * profile->edge_count : profile->hit_count);
	for (size_t i = 0; plan->of_branches && i < profile->edge_count; i++) {
		vec_push(&places->numbers, locations_add(&report->locations, profile->edges[i].key.from));
		vec_push(&places->numbers, locations_add(&report->locations, profile->edges[i].key.to));
	}
	for (size_t i = 0; !plan->of_branches && i < profile->hit_count; i++) {
		const struct stack *stack = profile->hits[i].key.stack;

		vec_push(&places->numbers, locations_add(&report->locations, profile->hits[i].key.ip));
		for (uint32_t j = 0; stack && j < stack->depth; j++)
			vec_push(&places->numbers, locations_add(&report->locations, stack->frames[j]));
	}
	key_context_resolve(&report->keys, &report->locations, plan->needs, plan->traits);
}

/* A hit's stack, as locations. */
struct located_stack {
	const struct code_location *first; /* follows the hit where that was moved for skid */
	size_t start; /* in the places' numbers */
	uint32_t depth;
	uint32_t ignored; /* the innermost addresses, which --ignore-callees has cut off */
};

struct hit_placer {
	struct report *report;
	struct report_places *places;
	struct own_line_finder finder;
	struct function_matcher parent, ignored_callees;
};

static const struct code_location *address_in(const struct hit_placer *placer, struct located_stack stack,
					      uint32_t index)
{
	return index ? location_numbered(placer->report, placer->places, stack.start + index) : stack.first;
}

/* The frames of its addresses before `end`. */
static uint32_t count_frames(const struct hit_placer *placer, struct located_stack stack, uint32_t end)
{
	uint32_t count = 0;

	for (uint32_t i = stack.ignored; i < end; i++)
		count += address_in(placer, stack, i)->frame_count;
	return count;
}

/* The innermost address that matches, or the outermost; NO_INDEX if none does. */
static uint32_t find_match(const struct hit_placer *placer, struct located_stack stack,
			   struct function_matcher *matcher, bool is_outermost)
{
	for (uint32_t step = stack.ignored; matcher->pattern->regex && step < stack.depth; step++) {
		uint32_t index = is_outermost ? stack.depth - 1 - (step - stack.ignored) : step;

		if (function_matches(matcher, address_in(placer, stack, index)))
			return index;
	}
	return NO_INDEX;
}

static struct chain *add_chain(struct hit_placer *placer, const struct hit *hit, struct located_stack stack)
{
	struct chain *chain = vec_add(&placer->report->chains);

	*chain = (struct chain){ .hit = hit, .depth = count_frames(placer, stack, stack.depth) };
	const struct code_location **frame = chain->frames =
		arena_array(&placer->report->arena, const struct code_location *, chain->depth);
	for (uint32_t i = stack.ignored; i < stack.depth; i++) {
		const struct code_location *location = address_in(placer, stack, i);

		for (uint32_t j = 0; j < location->frame_count; j++)
			*frame++ = &location->frames[j];
	}
	return chain;
}

static void find_own_lines(struct hit_placer *placer, struct chain *chain, struct located_stack stack)
{
	const struct stack *counted = chain->hit->key.stack;
	uint32_t trusted = counted ? own_lines_trusted_depth(&placer->finder, counted) : 1;

	chain->own_lines = own_lines_of(&placer->finder, chain, count_frames(placer, stack, trusted),
					placer->report->plan->with_children ? chain->depth : 1);
	if (report_admits_with_line(placer->report, address_in(placer, stack, stack.ignored),
				    chain->own_lines[0]))
		own_lines_count(&placer->finder, chain);
}

/* `next` is where its numbers begin. */
static struct hit_places place_hit(struct hit_placer *placer, const struct hit *hit, size_t next)
{
	struct report *report = placer->report;
	const struct report_plan *plan = report->plan;
	const struct stack *counted = hit->key.stack;
	struct hit_places found = { location_numbered(report, placer->places, next), .chain = NO_INDEX };
	struct located_stack stack = { counted && counted->history
					       ? location_numbered(report, placer->places, next + 1)
					       : found.own,
				       next + 1, .depth = counted ? counted->depth : 1 };
	uint32_t match;

	if ((match = find_match(placer, stack, &placer->ignored_callees, true)) != NO_INDEX) {
		stack.ignored = match;
		found.own = address_in(placer, stack, match);
	}
	/* As in perf, the search goes the way that the chains are shown. */
	if ((match = find_match(placer, stack, &placer->parent, plan->chains.callers_first)) != NO_INDEX)
		found.parent = address_in(placer, stack, match);
	if (!counted && !(plan->traits & KEY_AS_WRITTEN) && !plan->keeps_occurrences)
		return found;
	found.chain = report->chains.count;
	struct chain *chain = add_chain(placer, hit, stack);
	if (plan->traits & KEY_IS_OWN_LINE)
		find_own_lines(placer, chain, stack);
	return found;
}

/* It may be a recording's name, typed without -i. */
static void check_symbol_filter(const struct report *report)
{
	table_for_each (const struct code_location, location, &report->locations.table)
		array_for_each (frame, location->frames, location->frame_count)
			if (name_holds(report->plan, frame))
				return;
	warnings_add(report->code->warnings,
		     "no function in %s has \"%s\" in its name. A recording is named with -i.",
		     report->profile->recording.name, report->plan->symbol_filter);
}

static void finish_matching(const struct report *report, struct function_matcher *matcher)
{
	if (matcher->pattern->regex && !matcher->has_matched && !report->plan->holds_hint_back)
		warnings_add(report->code->warnings, "%s %s matches no function in the samples of %s.",
			     matcher->pattern->option, matcher->pattern->text,
			     report->profile->recording.name);
	function_matcher_deinit(matcher);
}

static void place_hits(struct report *report, struct report_places *places)
{
	const struct profile *profile = &report->attribution.profile;
	struct hit_placer placer = { report, places, .parent = function_matcher_of(&report->plan->parent),
				     .ignored_callees = function_matcher_of(&report->plan->ignored_callees) };

	own_line_finder_init(&placer.finder, report->code, &report->arena);
	places->hits = xreallocarray(NULL, profile->hit_count, sizeof *places->hits);
	for (size_t index = 0, next = 0; index < profile->hit_count; index++) {
		const struct hit *hit = &profile->hits[index];

		places->hits[index] = place_hit(&placer, hit, next);
		next += 1 + (hit->key.stack ? hit->key.stack->depth : 0);
	}
	report->own_line_hint = own_lines_hint(&placer.finder, profile->recording.name);
	own_line_finder_deinit(&placer.finder);
	finish_matching(report, &placer.parent);
	finish_matching(report, &placer.ignored_callees);
}

void report_find_places(struct report *report, struct report_places *places)
{
	*places = (struct report_places){ 0 };
	resolve_locations(report, places);
	if (report->plan->symbol_filter)
		check_symbol_filter(report);
	progress_begin(report->code->progress, "making the report", 0);
	if (!report->plan->of_branches)
		place_hits(report, places);
}

void report_places_deinit(struct report_places *places)
{
	vec_deinit(&places->numbers);
	free(places->hits);
}
