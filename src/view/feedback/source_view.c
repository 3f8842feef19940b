#include "view/feedback/source_view.h"

static int compare_positions(struct body_position a, struct body_position b)
{
	return COMPARE(a.line, b.line) ?: COMPARE(a.discriminator, b.discriminator);
}

static int compare_callees(const void *left, const void *right)
{
	const struct source_callee *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: strcmp(a->name, b->name);
}

static int compare_lines(const void *left, const void *right)
{
	const struct source_line *a = left, *b = right;

	return compare_positions(a->position, b->position);
}

static int compare_inlined(const void *left, const void *right)
{
	const struct source_body *const *a = left, *const *b = right;

	return compare_positions((*a)->call, (*b)->call) ?: strcmp((*a)->name, (*b)->name);
}

static int compare_functions(const void *left, const void *right)
{
	const struct source_body *const *a = left, *const *b = right;

	return COMPARE((*b)->total, (*a)->total) ?: strcmp((*a)->name, (*b)->name);
}

static void add_lines(struct source_view *view)
{
	const struct source_profile *profile = &view->profile;
	struct source_line *lines = xcalloc(profile->lines.count, sizeof *lines);

	table_for_each (const struct callee_counts, callee, &profile->callees)
		vec_push(&lines[callee->key.line].callees,
			 (struct source_callee){ callee->key.name, callee->count });
	table_for_each (const struct line_counts, counts, &profile->lines) {
		struct source_line *line = &lines[table_index(&profile->lines, counts)];

		line->position = counts->key.position;
		line->count = counts->count;
		vec_sort(&line->callees, compare_callees);
		vec_push(&view->bodies[counts->key.body].lines, *line);
	}
	free(lines);
}

struct error *source_view_build(struct source_view *view, const struct executions *executions,
				enum compiler reader)
{
	*view = (struct source_view){ 0 };
	struct error *error = source_profile_build(&view->profile, executions, reader);
	const struct table *bodies = &view->profile.bodies;

	view->bodies = xcalloc(bodies->count, sizeof *view->bodies);
	table_for_each (const struct body_counts, counts, bodies) {
		struct source_body *body = &view->bodies[table_index(bodies, counts)];
		uint32_t caller = counts->key.caller;
		source_body_list *list =
			caller == NO_INDEX ? &view->functions : &view->bodies[caller].inlined;

		*body = (struct source_body){ counts->key.name, counts->key.call, counts->entries,
					      .total = counts->total };
		vec_push(list, body);
	}
	add_lines(view);
	array_for_each (body, view->bodies, bodies->count) {
		vec_sort(&body->lines, compare_lines);
		vec_sort(&body->inlined, compare_inlined);
	}
	vec_sort(&view->functions, compare_functions);
	return error;
}

void source_view_deinit(struct source_view *view)
{
	array_for_each (body, view->bodies, view->profile.bodies.count) {
		vec_for_each (line, &body->lines)
			vec_deinit(&line->callees);
		vec_deinit(&body->lines);
		vec_deinit(&body->inlined);
	}
	free(view->bodies);
	vec_deinit(&view->functions);
	source_profile_deinit(&view->profile);
}
