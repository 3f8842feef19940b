/* The tree that d3-flame-graph reads, in the form of perf's stacks.json: names, kinds and own values. */
#include "base/names.h"
#include "render/export/formats.h"
#include "render/json/json.h"

struct d3_node {
	struct d3_key {
		const char *name; /* interned */
		uint32_t parent, is_kernel;
	} key;
	uint64_t value;
	uint32_t first_child, last_child, next_sibling; /* 0 for none, which is the root's number */
};

struct d3_tree {
	struct table nodes;
	struct names names;
};

static uint32_t child_of(struct d3_tree *tree, uint32_t parent, const char *name, bool is_kernel)
{
	const struct d3_key key = { names_intern(&tree->names, name), parent, is_kernel };
	bool is_new;
	uint32_t number = table_index(&tree->nodes, table_insert(&tree->nodes, &key, &is_new));
	struct d3_node *nodes = table_at(&tree->nodes, 0), *above = &nodes[parent];

	if (is_new) {
		*(above->last_child ? &nodes[above->last_child].next_sibling : &above->first_child) = number;
		above->last_child = number;
	}
	return number;
}

static void add_sample(struct d3_tree *tree, const struct export_sample *sample, uint64_t value,
		       struct buffer *name)
{
	uint32_t node = child_of(tree, 0, sample->comm, false);

	for (uint32_t i = sample->depth; i--;) {
		const struct code_location *location = sample->locations[i];

		for (uint32_t j = location->frame_count; j--; name->size = 0) {
			export_frame_name(name, &location->frames[j]);
			node = child_of(tree, node, buffer_string(name), location->ip.mode == MODE_KERNEL);
		}
	}
	((struct d3_node *)table_at(&tree->nodes, node))->value += value;
}

/* Without recursion: chains may be thousands of frames deep. */
static void write_tree(struct json *json, const struct d3_node *nodes)
{
	for (uint32_t number = 0;;) {
		const struct d3_node *node = &nodes[number];

		json_begin_inline_object(json);
		json_string(json, "n", node->key.name);
		json_string(json, "l", !number ? "root" : node->key.is_kernel ? "kernel" : "");
		json_count(json, "v", node->value);
		json_begin_array(json, "c");
		for (number = node->first_child; !number; node = &nodes[node->key.parent]) {
			json_end_array(json);
			json_end_object(json);
			if (node == nodes)
				return;
			number = node->next_sibling;
		}
	}
}

void export_d3(struct buffer *out, const struct export_view *export)
{
	struct d3_tree tree = { .nodes = TABLE_OF(struct d3_node, key) };
	struct buffer name = { 0 };

	table_insert(&tree.nodes, &(struct d3_key){ .name = "all" }, NULL);
	vec_for_each (sample, &export->samples)
		add_sample(&tree, sample,
			   export->counts_samples ? sample->tally.samples : sample->tally.period, &name);
	write_tree(&(struct json){ .out = out }, table_at(&tree.nodes, 0));
	buffer_char(out, '\n');
	buffer_deinit(&name);
	names_deinit(&tree.names);
	table_deinit(&tree.nodes);
}
