/* The call chains under a row of a report. */
#include "render/text/views.h"

#define MARGIN "            "
#define OPEN_BRANCH "|          "
#define CLOSED_BRANCH "           "

struct graph_printer {
	struct buffer *out;
	const struct chain_options *options;
	struct buffer margin; /* what stands before each line at this depth */
	struct cells cells;
	bool uses_colour;
};

static void begin_line(const struct graph_printer *printer, const char *text)
{
	buffer_add(printer->out, printer->margin.data, printer->margin.size);
	buffer_text(printer->out, text);
}

static void write_branches(struct graph_printer *printer, const struct call_node *node);

/* A frame, those that always follow it, and then where the chains part. */
static void write_stem(struct graph_printer *printer, const char *lead, const struct call_node *node,
		       const char *indent)
{
	size_t outer = printer->margin.size;

	buffer_text(&printer->margin, indent);
	for (;; node = node->children, lead = "") {
		call_frame_cells(&printer->cells, lead, node);
		print_cell_line(printer->out, &printer->cells, printer->uses_colour);
		if (!call_node_sole_child(node))
			break;
		begin_line(printer, "");
	}
	write_branches(printer, node);
	printer->margin.size = outer;
}

static void write_branches(struct graph_printer *printer, const struct call_node *node)
{
	size_t count = chains_shown(printer->options, node->child_count);

	for (uint32_t i = 0; i < count; i++) {
		const struct call_node *child = &node->children[i];

		begin_line(printer, "|\n");
		begin_line(printer, i + 1 < count ? "|--" : " --");
		call_cost_cell(&printer->cells, printer->options, child->total, child->percent);
		write_stem(printer, "--", child, i + 1 < count ? OPEN_BRANCH : CLOSED_BRANCH);
	}
}

static void write_graph(struct graph_printer *printer, const struct call_node *root)
{
	buffer_text(&printer->margin, MARGIN);
	if (call_node_sole_child(root)) {
		begin_line(printer, "|\n");
		begin_line(printer, "---");
		write_stem(printer, "", root->children, "   ");
	} else {
		write_branches(printer, root);
	}
	buffer_char(printer->out, '\n');
}

static void write_path(struct graph_printer *printer, const struct call_path *path)
{
	bool is_folded = printer->options->style == CHAIN_FOLDED;

	buffer_text(printer->out, is_folded ? "" : "           ");
	call_cost_cell(&printer->cells, printer->options, path->tally, path->percent);
	for (uint32_t i = 0; i < path->depth; i++) {
		if (!is_folded)
			print_cell_line(printer->out, &printer->cells, printer->uses_colour);
		call_frame_cells(&printer->cells,
				 !is_folded ? "                "
				 : i	    ? ";"
					    : " ",
				 path->nodes[i]);
	}
	print_cells(printer->out, &printer->cells, printer->uses_colour);
	buffer_text(printer->out, is_folded ? "\n" : "\n\n");
}

void render_call_graph(struct buffer *out, struct report *report, const struct report_table *table,
		       const struct report_row *row, bool uses_colour)
{
	const struct chain_options *options = &report->plan->chains;
	struct graph_printer printer = { out, options, .uses_colour = uses_colour };
	struct arena arena = { 0 };
	const struct call_node *root = call_tree_build(report, table, row, options, &arena);

	if (root->child_count && row->graph_column != table->main_column)
		print_line(out, "# Call graph of %s", table->events.events[row->graph_column]->name);
	if (chains_are_paths(options)) {
		struct call_path *paths;
		size_t count = call_tree_paths(root, report_graph_total(report, table, row), options, &paths,
					       &arena);

		for (size_t i = 0; i < count; i++)
			write_path(&printer, &paths[i]);
	} else if (root->child_count) {
		write_graph(&printer, call_tree_start(report, row, root));
	}
	buffer_deinit(&printer.margin);
	cells_deinit(&printer.cells);
	arena_deinit(&arena);
}
