#include "view/report/call_tree.h"

#include <inttypes.h>

/* A chain on its way through the tree. */
struct chain_walker {
	struct key_value value; /* of the frame that it stands on */
	const struct chain *chain;
	int64_t position; /* outside the chain when it is through */
};

/* A node whose children are yet to be made. */
struct pending {
	struct call_node *node;
	struct chain_walker *walkers;
	size_t count;
};

struct grower {
	struct key_context keys; /* the report's labels, with names and scratch of its own */
	const struct chain_options *options;
	double total;
	struct arena *arena;
	VEC(struct pending) pending, made;
};

static struct key_value value_of(struct grower *grower, const struct code_location *location)
{
	struct key_value value = location_function_value(&grower->keys, location);

	if (grower->options->key == CHAIN_BY_ADDRESS)
		value.words[2] = hash_mix(value.words[2], location->resolved.address);
	else if (grower->options->key == CHAIN_BY_LINE)
		value.words[2] =
			hash_mix(hash_mix(value.words[2], (uintptr_t)location->line.file),
				 location->line.file ? location->line.line : location->resolved.address);
	return value;
}

static bool same_value(struct key_value a, struct key_value b)
{
	return a.words[0] == b.words[0] && a.words[1] == b.words[1] && a.words[2] == b.words[2];
}

static int by_value(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct key_value));
}

static int largest_first(const void *left, const void *right)
{
	const struct call_node *a = ((const struct pending *)left)->node,
			       *b = ((const struct pending *)right)->node;

	int order = COMPARE(b->total.period, a->total.period) ?: strcmp(a->text, b->text);
	return order ?: resolved_compare(a->location->resolved, b->location->resolved);
}

static void add_figure(struct buffer *out, const char *name, uint64_t sum, uint64_t count)
{
	if (count && sum / count)
		buffer_printf(out, "%s%s:%" PRIu64, out->size ? " " : "", name, sum / count);
}

static void add_share(struct buffer *out, const char *name, double percent)
{
	buffer_printf(out, "%s%s:%.1f%%", out->size ? " " : "", name, percent);
}

static const char *history_text(struct grower *grower, const struct chain_walker *walkers, size_t count)
{
	struct buffer *text = &grower->keys.scratch;
	struct history_sums sums = { 0 };

	array_for_each (walker, walkers, count)
		if (walker->chain->hit->key.stack->history)
			history_sums_add(&sums, &walker->chain->hit->key.stack->history[walker->position]);
	if (!sums.count)
		return "calltrace";
	uint64_t as_target = sums.count - sums.as_source;
	if (sums.predicted < as_target)
		add_share(text, "predicted", percent_of(sums.predicted, as_target));
	if (sums.aborted)
		add_share(text, "abort", percent_of(sums.aborted, as_target));
	add_figure(text, "cycles", sums.cycles, sums.as_source);
	add_figure(text, "iter", sums.iterations, sums.as_source);
	add_figure(text, "avg_cycles", sums.iteration_cycles, sums.iterations);
	return text->size ? buffer_drain(text, grower->arena) : NULL;
}

/* Makes a child for walkers that stand on one frame, if they reach the threshold. */
static void add_child(struct grower *grower, const struct call_node *parent, struct chain_walker *walkers,
		      size_t count)
{
	struct key_context *keys = &grower->keys;
	struct call_node child = { .location = walkers->chain->frames[walkers->position] };

	for (size_t i = 0; i < count; i++)
		tally_add(&child.total, walkers[i].chain->hit->tally);
	child.percent = percent_of(child.total.period, grower->options->style == CHAIN_FRACTAL
							       ? (double)parent->total.period
							       : grower->total);
	if (child.percent < grower->options->threshold)
		return;
	location_function_text(keys, child.location, &keys->scratch);
	if (grower->options->key != CHAIN_BY_FUNCTION) {
		buffer_char(&keys->scratch, ' ');
		location_line_text(keys, child.location, &keys->scratch);
	}
	child.text = buffer_drain(&keys->scratch, grower->arena);
	if (grower->options->with_history)
		child.history = history_text(grower, walkers, count);
	for (size_t i = 0; i < count; i++)
		walkers[i].position += grower->options->callers_first ? -1 : 1;
	vec_push(&grower->made,
		 (struct pending){ arena_copy(grower->arena, &child, sizeof child), walkers, count });
}

/* Puts walkers of one value together. Most go the same way, and those need no sorting. */
static void group_walkers(struct chain_walker *walkers, size_t count)
{
	struct key_value common = walkers[count / 2].value;
	size_t same = 0;

	for (size_t i = 0; i < count; i++) {
		struct chain_walker walker = walkers[i];

		if (!same_value(walker.value, common))
			continue;
		walkers[i] = walkers[same];
		walkers[same++] = walker;
	}
	qsort(walkers + same, count - same, sizeof *walkers, by_value);
}

static void grow(struct grower *grower, struct pending at)
{
	const struct code_location *last_site = NULL;
	size_t going_on = 0;

	array_for_each (walker, at.walkers, at.count) {
		if (walker->position < 0 || walker->position >= walker->chain->depth) {
			tally_add(&at.node->ending, walker->chain->hit->tally);
			continue;
		}
		const struct code_location *location = walker->chain->frames[walker->position];
		walker->value =
			location == last_site ? at.walkers[going_on - 1].value : value_of(grower, location);
		last_site = location;
		at.walkers[going_on++] = *walker;
	}
	if (going_on)
		group_walkers(at.walkers, going_on);
	grower->made.count = 0;
	for (size_t first = 0, end; first < going_on; first = end) {
		for (end = first + 1;
		     end < going_on && same_value(at.walkers[first].value, at.walkers[end].value);)
			end++;
		add_child(grower, at.node, at.walkers + first, end - first);
	}
	vec_sort(&grower->made, largest_first);
	at.node->children = arena_array(grower->arena, struct call_node, grower->made.count);
	vec_for_each (made, &grower->made) {
		struct call_node *child = &at.node->children[at.node->child_count++];

		*child = *made->node;
		vec_push(&grower->pending, (struct pending){ child, made->walkers, made->count });
	}
}

/* As in perf: a row's own samples show their whole chain, and its callees' the part from the row on. */
static int64_t start_of(const struct grower *grower, const struct occurrence *occurrence,
			const struct chain *chain)
{
	if (!occurrence->is_self)
		return occurrence->position;
	return grower->options->callers_first ? chain->depth - 1 : 0;
}

struct call_node *call_tree_build(struct report *report, const struct report_table *table,
				  const struct report_row *row, const struct chain_options *options,
				  struct arena *arena)
{
	struct grower grower = { .keys = key_context_for_thread(&report->keys),
				 .options = options,
				 .total = (double)report_graph_total(report, table, row),
				 .arena = arena };
	struct chain_walker *walkers = xreallocarray(NULL, row->occurrences.count, sizeof *walkers),
			    *walker = walkers;
	struct call_node *root = arena_new(arena, struct call_node);

	vec_for_each (occurrence, &row->occurrences) {
		const struct chain *chain = &report->chains.items[occurrence->chain];

		*walker++ = (struct chain_walker){ .chain = chain,
						   .position = start_of(&grower, occurrence, chain) };
		tally_add(&root->total, chain->hit->tally);
	}
	root->percent = percent_of(root->total.period, grower.total);
	if (root->percent >= options->threshold || options->style == CHAIN_FRACTAL)
		vec_push(&grower.pending, (struct pending){ root, walkers, row->occurrences.count });
	while (grower.pending.count)
		grow(&grower, grower.pending.items[--grower.pending.count]);
	vec_deinit(&grower.pending);
	vec_deinit(&grower.made);
	key_context_deinit_for_thread(&grower.keys);
	free(walkers);
	return root;
}

const struct call_node *call_tree_start(const struct report *report, const struct report_row *row,
					const struct call_node *root)
{
	const struct call_node *first = call_node_sole_child(root);
	const struct code_location *own = row->item.location;

	return first && report->plan->graphs_follow_symbol && report->plan->chains.key == CHAIN_BY_FUNCTION &&
			       !first->history && first->location->resolved.symbol == own->resolved.symbol &&
			       location_function_hash(first->location) == location_function_hash(own)
		       ? first
		       : root;
}

struct path_finder {
	double total, threshold;
	VEC(const struct call_node *) above;
	VEC(struct call_path) paths;
	struct arena *arena;
};

/* No deeper than a stack with its inlined frames. */
static void find_paths(struct path_finder *finder, const struct call_node *node)
{
	array_for_each (child, node->children, node->child_count) {
		double percent = percent_of(child->ending.period, finder->total);

		vec_push(&finder->above, child);
		if (child->ending.samples && percent >= finder->threshold)
			vec_push(&finder->paths,
				 (struct call_path){ ~child->ending.period,
						     arena_copy(finder->arena, finder->above.items,
								finder->above.count * sizeof child),
						     finder->above.count, child->ending, percent });
		find_paths(finder, child);
		finder->above.count--;
	}
}

size_t call_tree_paths(const struct call_node *root, uint64_t total_period,
		       const struct chain_options *options, struct call_path **paths, struct arena *arena)
{
	struct path_finder finder = { .total = (double)total_period,
				      .threshold = options->threshold,
				      .arena = arena };

	find_paths(&finder, root);
	vec_sort_by_key(&finder.paths);
	*paths = vec_move_to_arena(&finder.paths, arena);
	vec_deinit(&finder.above);
	return chains_shown(options, finder.paths.count);
}
