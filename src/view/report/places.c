/* Resolves where a report's hits and edges lie, and spells out each hit's chain with its inlined frames. */
#include "view/report/own_lines.h"
#include "view/report/steps.h"

bool report_admits(const struct report *report, const struct code_location *location)
{
	const struct code_store *code = report->code;

	if (!location->resolved.symbol && report->plan->hides_unresolved)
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

/* The frames of the first `depth` addresses of a stack, whose locations begin at `next`. */
static uint32_t count_frames(const struct report *report, const struct report_places *places,
			     const struct code_location *first, size_t next, uint32_t depth)
{
	uint32_t count = first->frame_count;

	for (uint32_t i = 1; i < depth; i++)
		count += location_numbered(report, places, next + i)->frame_count;
	return count;
}

static struct chain *add_chain(struct report *report, const struct report_places *places,
			       const struct hit *hit, const struct code_location *own, size_t next)
{
	const struct stack *stack = hit->key.stack;
	struct chain *chain = vec_add(&report->chains);
	uint32_t depth = stack ? stack->depth : 1;

	/* The first frame follows the hit where that was moved for skid. */
	const struct code_location *first =
		stack && stack->history ? location_numbered(report, places, next) : own;
	*chain = (struct chain){ .hit = hit, .depth = count_frames(report, places, first, next, depth) };
	const struct code_location **frame = chain->frames =
		arena_array(&report->arena, const struct code_location *, chain->depth);
	for (uint32_t i = 0; i < depth; i++) {
		const struct code_location *location =
			i ? location_numbered(report, places, next + i) : first;

		for (uint32_t j = 0; j < location->frame_count; j++)
			*frame++ = &location->frames[j];
	}
	return chain;
}

static void place_hits(struct report *report, struct report_places *places)
{
	const struct profile *profile = &report->attribution.profile;
	const struct report_plan *plan = report->plan;
	struct own_line_finder finder;

	own_line_finder_init(&finder, report->code, &report->arena);
	places->hits = xreallocarray(NULL, profile->hit_count, sizeof *places->hits);
	for (size_t index = 0, next = 0; index < profile->hit_count; index++) {
		const struct hit *hit = &profile->hits[index];
		const struct stack *stack = hit->key.stack;
		const struct code_location *own = location_numbered(report, places, next++);
		bool has_chain = stack || plan->traits & KEY_AS_WRITTEN || plan->keeps_occurrences;

		places->hits[index] = (struct hit_places){ own, has_chain ? report->chains.count : NO_INDEX };
		struct chain *chain = has_chain ? add_chain(report, places, hit, own, next) : NULL;
		if (chain && plan->traits & KEY_IS_OWN_LINE) {
			uint32_t trusted = stack ? own_lines_trusted_depth(&finder, stack) : 1;

			chain->own_lines =
				own_lines_of(&finder, chain, count_frames(report, places, own, next, trusted),
					     plan->with_children ? chain->depth : 1);
			if (report_admits_with_line(report, own, chain->own_lines[0]))
				own_lines_count(&finder, chain);
		}
		next += stack ? stack->depth : 0;
	}
	report->own_line_hint = own_lines_hint(&finder, profile->recording.name);
	own_line_finder_deinit(&finder);
}

void report_find_places(struct report *report, struct report_places *places)
{
	*places = (struct report_places){ 0 };
	resolve_locations(report, places);
	progress_begin(report->code->progress, "making the report", 0);
	if (!report->plan->of_branches)
		place_hits(report, places);
}

void report_places_deinit(struct report_places *places)
{
	vec_deinit(&places->numbers);
	free(places->hits);
}
