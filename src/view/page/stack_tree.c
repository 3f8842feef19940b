#include "view/page/stack_tree.h"

/* `frames` are those of one address, the innermost first. */
static uint32_t place_number(struct stack_tree *tree, struct report *report,
			     const struct code_location *const *frames, uint32_t count, uint32_t event)
{
	bool is_new;
	struct stack_place *place =
		table_insert(&tree->places, &((struct stack_place_key){ *frames, event }), &is_new);

	if (is_new) {
		place->first_frame = tree->frames_of_places.count;
		place->frame_count = count;
	}
	while (is_new && count--) {
		struct key_value value = location_function_value(&report->keys, frames[count]);
		struct stack_frame *frame = table_insert(&tree->frames, &value, NULL);

		frame->location = frame->location ? frame->location : frames[count];
		vec_push(&tree->frames_of_places, table_index(&tree->frames, frame));
	}
	return table_index(&tree->places, place);
}

static struct chain_end add_chain(struct stack_tree *tree, struct report *report, const struct chain *chain)
{
	uint32_t node = 0;

	for (uint32_t end = chain->depth, start;; end = start) {
		for (start = end - 1; start && chain->frames[start - 1]->inlined;)
			start--;
		uint32_t place = place_number(tree, report, chain->frames + start, end - start,
					      chain->hit->key.context.event);
		if (!start)
			return (struct chain_end){ place, chain->hit->key.stack ? node : NO_INDEX };
		node = table_number(&tree->nodes, &((struct stack_node){ node, place }));
	}
}

void stack_tree_build(struct stack_tree *tree, struct report *report)
{
	*tree = (struct stack_tree){ xcalloc(report->chains.count, sizeof *tree->chains),
				     TABLE_OF_KEYS(struct stack_node), TABLE_OF(struct stack_place, key),
				     .frames = TABLE_OF(struct stack_frame, value) };
	table_add(&tree->nodes, &((struct stack_node){ NO_INDEX, NO_INDEX }));
	for (size_t i = 0; i < report->chains.count; i++)
		tree->chains[i] = add_chain(tree, report, &report->chains.items[i]);
}

void stack_tree_deinit(struct stack_tree *tree)
{
	free(tree->chains);
	table_deinit(&tree->nodes);
	table_deinit(&tree->places);
	table_deinit(&tree->frames);
	vec_deinit(&tree->frames_of_places);
}
